import { lineJoined, tryGit, userGit } from './git';

/** HEAD and other refs. Each operation takes any checkout of the repo, and a `reason` is for the reflog. */

function logged(reason: string | undefined): string[] {
  return reason ? ['-m', `mission-control: ${reason}`] : [];
}

/** The id that a name such as `refs/heads/main`, `HEAD^{tree}` or `:README` stands for. */
export function idOf(repo: string, name: string): string | undefined {
  return tryGit(repo, ['rev-parse', '-q', '--verify', name]).text || undefined;
}

/** The whole name of the branch that HEAD is on, even of one with no commit yet. */
export function headRef(repo: string): string | undefined {
  return tryGit(repo, ['symbolic-ref', '-q', 'HEAD']).text || undefined;
}

/** The index and the files stay as they are. */
export function attachHead(repo: string, branch: string): void {
  userGit(repo)(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
}

/** The index, the files and the branch stay as they are. */
export function detachHead(repo: string, commit: string, reason?: string): void {
  userGit(repo)(['update-ref', ...logged(reason), '--no-deref', 'HEAD', commit]);
}

/** With `from`, it fails unless the ref is there. An empty one means that the ref must not exist. */
export function setRef(repo: string, ref: string, to: string, reason?: string, from?: string): void {
  userGit(repo)(['update-ref', ...logged(reason), ref, to, ...(from === undefined ? [] : [from])]);
}

export function deleteRef(repo: string, ref: string): void {
  userGit(repo)(['update-ref', '-d', ref]);
}

/** Copies every ref to `packed-refs`, as far as git can. The loose ones stay. */
export function packRefs(repo: string): void {
  tryGit(repo, ['pack-refs', '--all', '--no-prune']);
}

/** How many refs hold a commit, counted no further than two. */
export function holdersOf(repo: string, commit: string): number {
  return tryGit(repo, ['for-each-ref', '--count=2', '--contains', commit]).lines.length;
}

export interface BaseTip {
  ref: string;
  tip: string;
}

/** Where each of these branches stands. For none, and for one that is gone, the checkout's HEAD stands in. */
export function baseTips(checkout: string, refs: readonly (string | undefined)[]): (BaseTip | undefined)[] {
  const names = [...new Set(['HEAD', ...refs.filter((ref) => ref !== undefined)])];
  const { lines } = userGit(checkout)(['cat-file', '--batch-check=%(objectname)'], { input: lineJoined(names) });
  const found = new Map(
    names.flatMap((ref, at) => (/^\w+$/.test(lines[at] ?? '') ? [[ref, { ref, tip: lines[at] ?? '' }]] : [])),
  );
  return refs.map((ref) => found.get(ref ?? 'HEAD') ?? found.get('HEAD'));
}

/** The commit that a user's name for it stands for, and its whole name if that is a branch's. */
export function resolveName(repo: string, name: string): { commit: string; branch?: string } | undefined {
  const ask = (...args: string[]): string => tryGit(repo, ['rev-parse', '-q', '--verify', ...args]).text;
  // git takes a tag before a branch of the same name, but the form lists branches.
  const own = !/[~^:@]/.test(name) && ask(`refs/heads/${name}`);
  if (own) return { commit: own, branch: `refs/heads/${name}` };
  const object = name.startsWith('-') ? '' : ask(name);
  const commit = /^\w+$/.test(object) && ask(`${object}^{commit}`);
  const ref = commit && ask('--symbolic-full-name', name);
  return commit ? { commit, branch: ref && /^refs\/(heads|remotes)\//.test(ref) ? ref : undefined } : undefined;
}
