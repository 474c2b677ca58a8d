import { existsSync, symlinkSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { changesBetween } from '../../data/git/trees/compare';
import { readIgnoredLists } from '../../data/git/trees/ignored-list';
import { snapshot } from '../../data/git/trees/snapshot';
import type { Tree } from '../../data/git/trees/tree';
import { resetHard } from '../../data/git/worktree-edits';
import { orLog } from '../../data/os/debug-log';
import { type EditableText, writeEditable, writeSettings } from '../../data/os/editable-text';
import { linkStatOf, makeFolder, realPath } from '../../data/os/files';
import { FolderView } from '../../data/os/folder-view';
import { acquire, withLock } from '../../data/os/lock';
import { slugOf, stateFolder } from '../../data/os/user-folders';
import { type Change, type TreeState, whySkipped } from '../../domain/checkpoint';
import { entryOnDisk, writeChanges } from './write';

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

export interface Symlink {
  path: string;
  target: string;
  isRelative: boolean;
}

/** Changes to a few files of the user's, which need no snapshot. */
interface Edits {
  /** Each is refused if it has changed since it was read. */
  texts?: readonly EditableText[];
  /** The same, but each is first backed up, and a new one is private. */
  settings?: readonly EditableText[];
  /** Each is made only where nothing is. */
  links?: readonly Symlink[];
}

/**
 * Makes the edits in order, for the checkout `root`. Gives the paths of the backups. It lets an operation there end first.
 * But a hook must not hang or fail, so after two seconds, or in a sandbox, it does without the lock, as an editor does.
 */
export function editFiles(root: string, { texts = [], settings = [], links = [] }: Edits): string[] {
  const lock = lockPath(realPath(root));
  const release = existsSync(lock) ? orLog(`locking ${root}`, () => acquire(lock, 2000)) : null;
  try {
    for (const file of texts) writeEditable(file);
    const backups = settings.flatMap((file) => writeSettings(file) ?? []);
    for (const { path, target, isRelative } of links) {
      const folder = realPath(makeFolder(dirname(path)));
      if (!linkStatOf(path)) symlinkSync(isRelative ? relative(folder, target) : target, path);
    }
    return backups;
  } finally {
    release?.();
  }
}

/**
 * Makes a copy that we have just created hold `state`. It takes no lock and saves nothing first, so it is never for
 * a folder that has work in it or that anyone else knows of.
 */
export function matchState(tree: Tree, state: TreeState, maxFileBytes: number): void {
  const changesFrom = (present: TreeState): Change[] =>
    changesBetween(tree, present, state).filter(({ path }) => !whySkipped(path, state, present));
  const changes = changesFrom(snapshot(tree, { maxFileBytes }));
  // Ignored files are in no snapshot, and may stand where `state` has a file.
  const view = new FolderView(tree.root);
  const additions = changes.filter(({ from }) => !from);
  const include = additions.flatMap(({ path }) => (view.hasFile(path) ? [path] : view.obstaclesTo(path)));
  writeChanges(tree, include.length ? changesFrom(snapshot(tree, { maxFileBytes, include })) : changes);
}

/** The same for the ignored files that `state` kept. It deletes none. */
export function matchIgnored(tree: Tree, state: TreeState): void {
  const view = new FolderView(tree.root);
  const files = [...(readIgnoredLists(tree, [state])[0]?.files ?? [])].filter(
    ([path]) => !view.obstaclesTo(path).length,
  );
  writeChanges(
    tree,
    files.map(([path, { entry, mode }]) => ({ path, from: entryOnDisk(tree, view, path), to: entry, toMode: mode })),
  );
}

/** The same for a commit, to which its branch moves. */
export function matchCommit(worktree: string, commit: string): void {
  resetHard(worktree, commit);
}
