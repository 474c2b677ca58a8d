import { setTimeout as delay } from 'node:timers/promises';
import { lackingCommits } from '../../../data/git/commits';
import { deleteRemoteRefs, pushCommits, transferLfs } from '../../../data/git/push';
import type { RemoteResult } from '../../../data/git/reach';
import { fetchRefs, urlsOf, withoutCredentials } from '../../../data/git/remotes';
import { Refusal } from '../../../domain/refusal';
import { lastLines } from '../../../domain/text';

/** Commits move between machines through a git remote. Each has a ref of its own name, so a step that runs twice overwrites nothing. */
export interface Exchange {
  /** A repo on this machine. */
  repo: string;
  url: string;
  uid: string;
}

const REACH = { timeoutMs: 30 * 60_000 };
const RETRY_MS = [1000, 5000];

export function remoteUrl(project: string, remote: string): string {
  const [url] = urlsOf(project, remote, 'push');
  if (url) return url;
  throw new Refusal(
    'no_remote',
    `${project} has no remote ${remote}, and workers get its commits through one.`,
    `Add one that every worker can push to, with \`git remote add ${remote} URL\`.`,
  );
}

function folderOf({ uid }: Exchange): string {
  return `refs/mission-control/${uid}`;
}

async function transfer(exchange: Exchange, attempt: () => Promise<RemoteResult>, waits = RETRY_MS): Promise<void> {
  const { ok, output } = await attempt();
  if (ok) return;
  if (waits.length) return delay(waits[0]).then(() => transfer(exchange, attempt, waits.slice(1)));
  throw new Refusal(
    'remote_failed',
    `git failed for ${withoutCredentials(exchange.url)}: ${lastLines(output, 6).join('\n')}`,
    'The machine that starts a run, and every worker, must be able to fetch from it and push to it.',
  );
}

/** This is private work in transit, so no hook runs. */
export function send(exchange: Exchange, commits: string[]): Promise<void> {
  const updates = [...new Set(commits)].map((commit) => ({ commit, ref: `${folderOf(exchange)}/${commit}` }));
  return transfer(exchange, () => pushCommits({ repo: exchange.repo, remote: exchange.url, updates }, REACH));
}

/** Fetches those that the repo lacks. The local ref `keep` gets the first of them, so a later fetch brings only what is new. */
export async function receive(exchange: Exchange, commits: string[], keep?: string): Promise<void> {
  const { repo, url } = exchange;
  const lacking = lackingCommits(repo, commits);
  if (!lacking.length) return;
  const refs = lacking.map((commit, at) => ({ ref: `${folderOf(exchange)}/${commit}`, into: at ? undefined : keep }));
  await transfer(exchange, () => fetchRefs(repo, url, refs, REACH));
  await transfer(exchange, () => transferLfs('fetch', { repo, remote: url }, lacking, REACH));
}

/** Removes the run's refs from the remote. */
export function withdraw(exchange: Exchange): Promise<void> {
  return transfer(exchange, () => deleteRemoteRefs(exchange.repo, exchange.url, folderOf(exchange), REACH), []);
}
