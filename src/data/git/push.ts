import { tryGit } from './git';
import type { Reach, RemoteResult } from './reach';
import { remoteGit } from './remote-git';

/**
 * The only code that pushes. It sends the commits that it is given, and no tag, submodule or other branch. The caller
 * has run the pre-push hook.
 */

export interface RefUpdate {
  commit: string;
  ref: string;
  /** The commit that the ref must be on, or null if it must not exist. Without it, the ref can only move forward. */
  from?: string | null;
}

export interface Push {
  repo: string;
  /** A remote's name, or a URL. */
  remote: string;
  updates: RefUpdate[];
}

const ALONE = ['push', '-q', '--no-follow-tags', '--no-recurse-submodules'];
const DONE: RemoteResult = { ok: true, status: 0, timedOut: false, stdout: '', output: '' };

/** Sends or brings the files of Git LFS that these commits need, where there are any. */
export async function transferLfs(
  way: 'push' | 'fetch',
  { repo, remote }: Pick<Push, 'repo' | 'remote'>,
  commits: readonly string[],
  reach: Reach,
): Promise<RemoteResult> {
  const answers = (...args: string[]): boolean => tryGit(repo, args).code === 0;
  const usesLfs =
    commits.length > 0 &&
    answers('config', '--get-regexp', '^filter\\.lfs\\.') &&
    answers('grep', '-qF', 'filter=lfs', ...commits, '--', ':(top,glob)**/.gitattributes');
  // Git LFS takes a path only as a URL.
  const place = remote.startsWith('/') ? `file://${remote}` : remote;
  return usesLfs ? remoteGit(repo, ['lfs', way, '--', place, ...commits], reach) : DONE;
}

export async function pushCommits(push: Push, reach: Reach): Promise<RemoteResult> {
  const { repo, remote, updates } = push;
  const commits = [...new Set(updates.map(({ commit }) => commit))];
  const lfs = await transferLfs('push', push, commits, reach);
  if (!lfs.ok) return lfs;
  const leases = updates.flatMap(({ ref, from }) =>
    from === undefined ? [] : `--force-with-lease=${ref}:${from ?? ''}`,
  );
  const refspecs = updates.map(({ commit, ref }) => `${commit}:${ref}`);
  return remoteGit(repo, [...ALONE, ...leases, '--', remote, ...refspecs], reach);
}

/** Deletes the remote's refs under `folder`, which must be one of our own. */
export function deleteRemoteRefs(repo: string, remote: string, folder: string, reach: Reach): Promise<RemoteResult> {
  return remoteGit(repo, [...ALONE, '--prune', '--', remote, `${folder}/*:${folder}/*`], reach);
}
