import { existsSync } from 'node:fs';
import type { Tree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { makeFolder, realPath } from '../../data/os/files';
import { isLocked, withLock } from '../../data/os/lock';
import { slugOf, stateFolder } from '../../data/os/user-folders';
import type { Change } from '../../domain/checkpoint';
import { writeChanges } from './write';

/** The way to change the files that snapshots hold. It exists only while their locks are held. */
export interface LockedCheckouts {
  /** Refuses, with the code `changed_meanwhile`, if a path no longer holds its `from`. */
  write(tree: Tree, changes: readonly Change[]): void;
}

/** The lock lies in the user's state folder, so it also holds between workspaces that share a checkout. */
function lockPath(root: string): string {
  return stateFolder('locks', slugOf(root));
}

/** Runs `work` as the only writer of these folders. Take an agent's locks first; these are taken in path order. */
export function withCheckouts<T>(trees: readonly Tree[], work: (checkouts: LockedCheckouts) => T): T {
  const roots = [...new Set(trees.map(({ root }) => realPath(root)))].sort();
  const checkouts: LockedCheckouts = {
    write(tree, changes): void {
      if (!roots.includes(realPath(tree.root))) throw new Error(`${tree.root} is not locked`);
      writeChanges(tree, changes);
    },
  };
  const lockFrom = ([root, ...rest]: string[]): T =>
    root === undefined ? work(checkouts) : withLock(lockPath(root), () => lockFrom(rest));
  makeFolder(stateFolder('locks'), 0o700);
  return lockFrom(roots);
}

/**
 * Keeps a write that has no snapshot out of the middle of an operation. It makes no lock where no operation has, and
 * does without one that a sandbox denies it: an agent's edit must not be lost for that.
 */
export function betweenOperations<T>(root: string, work: () => T): T {
  const lock = lockPath(realPath(root));
  try {
    if (existsSync(lock)) isLocked(lock);
  } catch (error) {
    logError(`locking ${root}`, error);
    return work();
  }
  return existsSync(lock) ? withLock(lock, work) : work();
}
