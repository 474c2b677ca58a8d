import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { anyExit, userGit } from '../../../data/git/git';
import { remoteGit } from '../../../data/git/remote-git';
import { Refusal } from '../../../domain/refusal';
import { lastLines } from '../../../domain/text';

/** Commits move between machines through a git remote. Each has a ref of its own name, so a step that runs twice overwrites nothing. */
export interface Exchange {
  /** A repo on this machine. */
  repo: string;
  url: string;
  uid: string;
}

const TRANSFER_MS = 30 * 60_000;
const RETRY_MS = [1000, 5000];
const PUSH = ['push', '-q', '--no-follow-tags', '--no-recurse-submodules'];

export function remoteUrl(project: string, remote: string): string {
  const { code, text } = userGit(project)(['remote', 'get-url', '--push', '--', remote], { allow: anyExit });
  if (!code) return /^[^/]*:/.test(text) ? text : resolve(project, text);
  throw new Refusal(
    'no_remote',
    `${project} has no remote ${remote}, and workers get its commits through one.`,
    `Add one that every worker can push to, with \`git remote add ${remote} URL\`.`,
  );
}

/** Temporal stores the URL in its history, so it must hold no password. Workers have their own credentials. */
export function withoutCredentials(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1');
}

function refOf({ uid }: Exchange, name: string): string {
  return `refs/mission-control/${uid}/${name}`;
}

async function transfer(exchange: Exchange, args: string[], refspecs: string[], waits = RETRY_MS): Promise<void> {
  const { repo, url } = exchange;
  const { ok, output } = await remoteGit(repo, [...args, '--', url, ...refspecs], TRANSFER_MS);
  if (ok) return;
  if (waits.length) return delay(waits[0]).then(() => transfer(exchange, args, refspecs, waits.slice(1)));
  throw new Refusal(
    'remote_failed',
    `git ${args[0]} failed for ${withoutCredentials(url)}: ${lastLines(output, 6).join('\n')}`,
    'The machine that starts a run, and every worker, must be able to fetch from it and push to it.',
  );
}

export function send(exchange: Exchange, commits: string[]): Promise<void> {
  const refspecs = [...new Set(commits)].map((commit) => `${commit}:${refOf(exchange, commit)}`);
  return transfer(exchange, PUSH, refspecs);
}

/** Fetches those that the repo lacks. The local ref `keep` gets the first of them, so a later fetch brings only what is new. */
export async function receive(exchange: Exchange, commits: string[], keep?: string): Promise<void> {
  const { text } = userGit(exchange.repo)(['cat-file', '--batch-check'], { input: `${commits.join('\n')}\n` });
  const lacking = [...new Set(commits)].filter((commit) => text.includes(`${commit} missing`));
  const refspecs = lacking.map((commit, at) => `+${refOf(exchange, commit)}:${at || !keep ? '' : keep}`);
  const fetch = ['fetch', '-q', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-gc'];
  if (lacking.length) await transfer(exchange, fetch, refspecs);
}

/** Removes the run's refs from the remote. */
export function withdraw(exchange: Exchange): Promise<void> {
  const all = refOf(exchange, '*');
  return transfer(exchange, [...PUSH, '--prune'], [`${all}:${all}`], []);
}
