import { join } from 'node:path';
import type { Tree } from '../../data/git/trees/tree';
import { makeFolder, realPath } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { slugOf, stateFolder } from '../../data/os/user-folders';
import type { Change } from '../../domain/checkpoint';
import { writeChanges } from './write';

/** The only way to change working files. It exists only while their locks are held. */
export interface LockedCheckouts {
  /** Refuses, with the code `changed_meanwhile`, if a path no longer holds its `from`. */
  write(tree: Tree, changes: readonly Change[]): void;
}

/** The lock lies in the user's state folder, so it also holds between workspaces that share a checkout. */
function lockPath(root: string): string {
  return join(makeFolder(stateFolder('locks'), 0o700), slugOf(root));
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
  return lockFrom(roots);
}
