import { makeWritable } from '../os/files';
import { authorGit } from './commit';
import { anyExit, userGit } from './git';
import { listIndex } from './index-entries';
import { literalPattern } from './status';

/** Commands that overwrite the files of a worktree of ours, without a look at what they hold. */

const OWN_SETTINGS = ['-c', 'rebase.updateRefs=false', '-c', 'rebase.autoSquash=false', '-c', 'rerere.enabled=false'];
export const FORCE_CHECKOUT = ['checkout', '-q', '-f', '--detach', '--no-recurse-submodules'];

export function forceCheckOut(worktree: string, commit: string): void {
  userGit(worktree)([...FORCE_CHECKOUT, commit]);
}

/** Deletes the files that are not tracked. Given some to keep, it keeps the ignored ones too. */
export function cleanCheckout(worktree: string, kept?: readonly string[]): void {
  const git = userGit(worktree);
  const args = ['clean', '-ffdq', ...(kept?.map((path) => `--exclude=${literalPattern(path)}`) ?? ['-x'])];
  if (git(args, { allow: anyExit }).code === 0) return;
  // git cannot empty a read-only folder by itself.
  makeWritable(worktree);
  git(args);
}

/** Forgets an unfinished merge, rebase or the like. */
export function quitOperation(worktree: string, operation: string): void {
  userGit(worktree)([operation, '--quit']);
}

/** Makes the commits after `from` up to `to` again on `onto`. It fails at a conflict. */
export function rebase(worktree: string, from: string, to: string, onto: string): void {
  authorGit(worktree)([...OWN_SETTINGS, 'rebase', '-q', '--onto', onto, from, to]);
}

/** Stages all that `commit` adds to HEAD, with markers in the files that conflict. `failure` is any other error. */
export function squash(worktree: string, commit: string): { conflicts: string[]; failure?: string } {
  const git = authorGit(worktree);
  const merge = [...OWN_SETTINGS, 'merge', '--squash', '--ff', '--no-verify-signatures', commit];
  const { code, stderr } = git(merge, { allow: anyExit });
  const conflicts = [...new Set(listIndex(git, 'unmerged').map(({ path }) => path))];
  if (code && !conflicts.length) return { conflicts, failure: stderr };
  git(['add', '-u']);
  return { conflicts };
}

/** Overwrites the index and the files of a worktree of ours. It uses every core. With `commit`, its branch moves there. */
export function resetHard(worktree: string, commit?: string): void {
  userGit(worktree)([
    '-c',
    'checkout.workers=0',
    'reset',
    '-q',
    '--hard',
    '--no-recurse-submodules',
    ...(commit ? [commit] : []),
  ]);
}
