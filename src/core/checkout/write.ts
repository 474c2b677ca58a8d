import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { entryOfFile, objectId } from '../../data/git/loose-objects';
import { extractFiles } from '../../data/git/trees/edit';
import { STAGING, type Tree } from '../../data/git/trees/tree';
import { canAccess, linkStatOf, listFolder, makeFolder, remove } from '../../data/os/files';
import { FolderView, parentsOf } from '../../data/os/folder-view';
import { type Change, type Entry, isRegularFile } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';

const FULL_BELOW_BLOCKS = 16;

/** What `path` holds now, in the form that a snapshot would give it. */
export function entryOnDisk({ root, target }: Pick<Tree, 'root' | 'target'>, view: FolderView, path: string): Entry {
  const stats = view.stat(path);
  if (!stats || stats.isDirectory()) return null;
  if (!stats.isFile() && !stats.isSymbolicLink()) return 'special file';
  return entryOfFile(join(root, path), stats, (content) => objectId('blob', content, target?.objectFormat));
}

function changedMeanwhile({ root }: Tree, path: string): Refusal {
  return new Refusal('changed_meanwhile', `${join(root, path)} changed while we were at work.`, 'Try again.');
}

function requireUnchanged(tree: Tree, view: FolderView, { path, from }: Change): void {
  if (entryOnDisk(tree, view, path) !== from) throw changedMeanwhile(tree, path);
}

export function requireWritable(root: string, changes: readonly Change[]): void {
  const nearestFolder = (path: string): string =>
    parentsOf(path).findLast((parent) => linkStatOf(join(root, parent))?.isDirectory()) ?? '.';
  const folders = changes.flatMap(({ path }) => [root, join(root, nearestFolder(path))]);
  const readOnly = [...new Set(folders)].find((folder) => !canAccess(folder, fs.constants.W_OK));
  if (readOnly === undefined) return;
  throw new Refusal(
    'not_writable',
    `${readOnly} is read-only. Nothing was changed.`,
    'Make it writable, then try again.',
  );
}

/** Each file is named by its place in the list. */
function stage(tree: Tree, files: readonly Change[], staging: string): void {
  if (!files.length) return;
  fs.writeFileSync(join(makeFolder(staging, 0o700), '.gitignore'), '*\n');
  const numbered = files.map(({ to }, at) => ({ path: String(at), to }));
  try {
    extractFiles(tree, numbered, staging);
  } catch (error) {
    // git says only that it was unable to write.
    if (fs.statfsSync(staging).bavail > FULL_BELOW_BLOCKS) throw error;
    throw new Refusal('disk_full', `The disk that holds ${tree.root} is full.`, 'Free some space, then try again.');
  }
  for (const [at, { to, toMode }] of files.entries()) {
    if (toMode !== undefined && isRegularFile(to)) fs.chmodSync(join(staging, String(at)), toMode);
  }
}

function deleteFile(root: string, path: string): void {
  fs.unlinkSync(join(root, path));
  for (const parent of parentsOf(path).reverse()) {
    if (listFolder(join(root, parent)).length) return;
    fs.rmdirSync(join(root, parent));
  }
}

/** On a disk that ignores case, files that move from `src` to `Src` would land in what is left of `src`. */
function renameFolders(root: string, files: readonly Change[], deletions: readonly Change[]): void {
  const view = new FolderView(root);
  const emptied = new Set(deletions.flatMap(({ path }) => parentsOf(path)));
  for (const folder of new Set(files.flatMap(({ path }) => parentsOf(path)))) {
    const old = view.spelling(folder);
    if (old !== folder && emptied.has(old)) fs.renameSync(join(root, old), join(root, folder));
  }
}

function putInPlace(tree: Tree, view: FolderView, change: Change, staged: string): void {
  const destination = join(tree.root, change.path);
  if (change.from === null) {
    const [obstacle] = view.obstaclesTo(change.path);
    const stats = linkStatOf(destination);
    if (obstacle || stats?.isDirectory() === false) throw changedMeanwhile(tree, obstacle ?? change.path);
    // It holds empty folders at most.
    if (stats) remove(destination);
    makeFolder(dirname(destination));
  } else requireUnchanged(tree, view, change);
  fs.renameSync(staged, destination);
}

/**
 * Makes each path hold its `to`, and refuses as soon as one no longer holds its `from`. Editors ignore our lock, so
 * each file is compared once more just before it is replaced. A full disk shows before the first file changes.
 */
export function writeChanges(tree: Tree, changes: readonly Change[]): void {
  const { root } = tree;
  const staging = join(root, STAGING);
  const files = changes.filter(({ to }) => to !== null);
  // A killed writer may have left one.
  remove(staging);
  try {
    stage(tree, files, staging);
    const before = new FolderView(root);
    for (const change of changes) requireUnchanged(tree, before, change);
    const deletions = changes.filter(({ from, to }) => from && !to);
    for (const change of deletions) {
      requireUnchanged(tree, before, change);
      deleteFile(root, change.path);
    }
    renameFolders(root, files, deletions);
    const view = new FolderView(root);
    for (const [at, change] of files.entries()) putInPlace(tree, view, change, join(staging, String(at)));
  } finally {
    remove(staging);
  }
}

/**
 * For a write that was cut short: the changes that are still to be made, and the paths that someone has edited since.
 * Those hold neither side of their change, or have something new in their way.
 */
export function remainingChanges(tree: Tree, changes: readonly Change[]): { open: Change[]; edited: string[] } {
  const view = new FolderView(tree.root);
  const onDisk = new Map(changes.map(({ path }) => [path, entryOnDisk(tree, view, path)]));
  const unwritten = changes.filter(({ path, from }) => onDisk.get(path) === from);
  const deleted = new Set(unwritten.filter(({ to }) => !to).map(({ path }) => path));
  const isClear = ({ path, from }: Change): boolean =>
    from !== null || view.obstaclesTo(path).every((obstacle) => deleted.has(obstacle));
  const open = new Set(unwritten.filter(isClear));
  const edited = changes.filter((change) => !open.has(change) && onDisk.get(change.path) !== change.to);
  return { open: [...open], edited: edited.map(({ path }) => path) };
}
