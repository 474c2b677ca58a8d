import { tryGit, userGit } from './git';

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
