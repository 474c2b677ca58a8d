import { resolve } from 'node:path';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { lackingCommits } from './commits';
import { tryGit, userGit } from './git';
import { areNamesakes, hostedRepo } from './github';
import type { Reach, RemoteResult } from './reach';
import { deleteRef, idOf } from './refs';
import { remoteGit } from './remote-git';
import { Settings } from './settings';

/** Which remote is meant, and what it has. */

const ALONE = ['--no-tags', '--no-prune', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-gc'];

/** A path becomes absolute, so that it means the same from any folder. */
export function absoluteUrl(project: string, url: string): string {
  return /^([^/]*:|~)/.test(url) ? url : resolve(project, url);
}

export function withoutCredentials(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1');
}

/** Where git fetches from, or else each place that it pushes to, after `insteadOf`. Empty for an unknown remote. */
export function urlsOf(project: string, remote: string, way: 'fetch' | 'push'): string[] {
  const args = ['remote', 'get-url', ...(way === 'push' ? ['--push', '--all'] : []), '--', remote];
  return tryGit(project, args).lines.map((url) => absoluteUrl(project, url));
}

/** The remote that the user has told git to push `branch` to, beside the one that it pulls from. */
function chosenPushRemote(settings: Settings, branch: string | undefined): string | undefined {
  return settings.get(`branch.${branch}.pushremote`) ?? settings.get('remote.pushdefault');
}

/** The remote that `gh repo fork`, `gh repo clone` or `gh repo set-default` has marked. */
export function ghDefaultRemote(settings: Settings): string | undefined {
  return settings.remotes().find((remote) => settings.get(`remote.${remote}.gh-resolved`));
}

/**
 * Where a new branch goes that forks from `base`. git sends it to origin unless it is told otherwise. The remote that
 * `base` tracks comes before that, unless it is the repo that origin is a fork of.
 */
export function remoteForNewBranch(settings: Settings, base: string | undefined): string | undefined {
  const remotes = settings.remotes();
  const tracked = settings.get(`branch.${base}.remote`);
  const isParent = tracked === 'upstream' || tracked === ghDefaultRemote(settings);
  const usual = [isParent ? 'origin' : tracked, tracked, 'origin', remotes.length === 1 ? remotes[0] : undefined];
  return chosenPushRemote(settings, base) ?? usual.find((name) => name && remotes.includes(name));
}

function unreachable(url: string, { output }: RemoteResult): Refusal {
  return new Refusal(
    'remote_failed',
    [`git cannot reach ${withoutCredentials(url)}. Nothing was pushed.`, ...lastLines(output, 6)].join('\n  '),
    'Mend what it reports, then try again.',
  );
}

/** The tip of each branch that a remote has now, at any of its addresses. The first address counts most. */
export async function remoteBranches(
  repo: string,
  urls: readonly string[],
  reach: Reach,
): Promise<Map<string, string>> {
  const tips = new Map<string, string>();
  for (const url of urls) {
    const result = await remoteGit(repo, ['ls-remote', '--heads', '--', url], reach);
    if (!result.ok) throw unreachable(url, result);
    for (const [, tip = '', branch = ''] of result.stdout.matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm))
      if (!tips.has(branch)) tips.set(branch, tip);
  }
  return tips;
}

/** Brings the commits of these refs, and nothing else. The only local refs that change are those named as `into`. */
export function fetchRefs(
  repo: string,
  remote: string,
  refs: readonly { ref: string; into?: string }[],
  reach: Reach,
): Promise<RemoteResult> {
  const refspecs = refs.map(({ ref, into }) => (into ? `+${ref}:${into}` : ref));
  return remoteGit(repo, ['fetch', '-q', ...ALONE, '--', remote, ...refspecs], reach);
}

/** Brings the commits of those remote branches whose tips the repo lacks. It changes no ref. */
export async function fetchTips(
  repo: string,
  url: string,
  tips: ReadonlyMap<string, string>,
  reach: Reach,
): Promise<void> {
  const lacking = new Set(lackingCommits(repo, [...tips.values()]));
  const refs = [...tips].flatMap(([branch, tip]) => (lacking.has(tip) ? { ref: `refs/heads/${branch}` } : []));
  if (!refs.length) return;
  const result = await fetchRefs(repo, url, refs, reach);
  if (!result.ok) throw unreachable(url, result);
}

/** The branches of the repo that the one at `url` is a fork of, as they were last fetched. */
export function parentTips(repo: string, url: string): string[] {
  const isFork = (): boolean => areNamesakes(hostedRepo(url), hostedRepo(urlsOf(repo, 'upstream', 'fetch')[0] ?? ''));
  const parent = ghDefaultRemote(new Settings(repo)) ?? (isFork() ? 'upstream' : undefined);
  return parent ? userGit(repo)(['for-each-ref', '--format=%(objectname)', `refs/remotes/${parent}/`]).lines : [];
}

/** The remote that pushes to this address. */
export function remoteAt(repo: string, url: string): string | undefined {
  return new Settings(repo).remotes().find((name) => withoutCredentials(urlsOf(repo, name, 'push')[0] ?? '') === url);
}

/** The names of all remotes' branches, as they were last fetched. */
export function fetchedBranchNames(repo: string): string[] {
  return userGit(repo)(['for-each-ref', '--format=%(refname:lstrip=3)', 'refs/remotes']).text.split('\n');
}

/** Fetches the branch that a name such as `refs/remotes/origin/main` follows. Returns a warning if that fails. */
export async function refreshRemoteBranch(repo: string, into: string, reach: Reach): Promise<string[]> {
  const remotes = into.startsWith('refs/remotes/') ? new Settings(repo).remotes() : [];
  const remote = remotes.find((name) => into.startsWith(`refs/remotes/${name}/`));
  if (!remote) return [];
  const branch = into.slice(`refs/remotes/${remote}/`.length);
  const { ok, output } = await fetchRefs(repo, remote, [{ ref: `refs/heads/${branch}`, into }], reach);
  return ok ? [] : [`${remote}/${branch} is as it was last fetched, since a fetch failed: ${lastLines(output, 5)[0]}`];
}

/** Brings the commit that one ref of a remote is on, and returns its id. It changes no ref. */
export async function fetchCommit(repo: string, remote: string, ref: string, reach: Reach): Promise<string> {
  const into = `refs/mission-control/fetching/${crypto.randomUUID()}`;
  const result = await fetchRefs(repo, remote, [{ ref, into }], reach);
  const commit = result.ok && idOf(repo, into);
  if (!commit) {
    const message = [
      `git cannot fetch ${ref} from ${withoutCredentials(remote)}.`,
      ...lastLines(result.output, 6),
    ].join('\n  ');
    throw new Refusal('remote_failed', message, 'Mend what it reports, then try again.');
  }
  deleteRef(repo, into);
  return commit;
}
