import { chmodSync, rmdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn } from '../../data/git/trees/compare';
import { indexEdits, restoreIndex } from '../../data/git/trees/index-edits';
import { requireObjects } from '../../data/git/trees/store';
import { ensureScanFolder, type Tree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { linkStatOf, listFolder, remove } from '../../data/os/files';
import { FolderView, parentsOf } from '../../data/os/folder-view';
import type { Slimming } from '../../data/store/trash';
import { blobOf, type Change, isGitlink, isRegularFile, modeOf, usualMode } from '../../domain/checkpoint';
import { entryOnDisk, writeChanges } from './write';

/** Takes out of a worktree in the trash what a snapshot holds, and writes it back. Each step can be run again. */

interface File {
  path: string;
  to: string;
}

function modeOnDisk(root: string, path = '.'): number {
  return (linkStatOf(join(root, path))?.mode ?? 0) & 0o7777;
}

/** Those whose bytes on disk are, right now, those of the snapshot. */
function heldAmong(tree: Tree, files: readonly File[]): File[] {
  const view = new FolderView(tree.root);
  return files.filter(({ path, to }) => {
    try {
      // Nothing could be written back into a read-only folder.
      const isOpen = ['.', ...parentsOf(path)].every((folder) => (modeOnDisk(tree.root, folder) & 0o700) === 0o700);
      return isOpen && !isGitlink(to) && entryOnDisk(tree, view, path) === to;
    } catch (error) {
      logError(`comparing ${path} with its checkpoint`, error);
      return false;
    }
  });
}

/** It only looks. `tree.root` is where the files lie, and `id` is their last snapshot. */
export function planSlimming(tree: Tree, id: string, gitDir: string): Omit<Slimming, 'remade'> {
  const files = filesIn(tree, id);
  const held = new Set(heldAmong(tree, files));
  const umask = ~modeOnDisk(tree.root) & 0o777;
  const modes = [...held].flatMap(({ path, to }): [string, number][] => {
    const mode = modeOnDisk(tree.root, path);
    return isRegularFile(to) && mode !== usualMode(modeOf(to) === '100755', umask) ? [[path, mode]] : [];
  });
  const left = files.flatMap((file) => (held.has(file) ? [] : file.path));
  return { version: 1, tree: id, left, umask, modes, index: indexEdits(tree, id, gitDir) };
}

function takenBy(tree: Tree, { tree: id, left }: Slimming): File[] {
  const stays = new Set(left);
  return filesIn(tree, id).filter(({ path }) => !stays.has(path));
}

/** Innermost first. */
function foldersOf(files: readonly { path: string }[]): string[] {
  return [...new Set(files.flatMap(({ path }) => parentsOf(path)))].sort().reverse();
}

/** The caller has saved `slimming`. */
export function slimWorktree(tree: Tree, slimming: Slimming, gitDir: string): void {
  const { root } = tree;
  for (const folder of slimming.remade) remove(join(root, folder));
  const taken = takenBy(tree, slimming);
  const held = heldAmong(tree, taken);
  requireObjects(tree, [...new Set(held.map(({ to }) => blobOf(to)))]);
  for (const { path } of held) unlinkSync(join(root, path));
  const usual = modeOnDisk(root);
  for (const folder of foldersOf(taken)) {
    const path = join(root, folder);
    if (modeOnDisk(path) === usual && linkStatOf(path)?.isDirectory() && !listFolder(path).length) rmdirSync(path);
  }
  if (slimming.index) remove(join(gitDir, 'index'));
}

export function refillWorktree(tree: Tree, slimming: Slimming, gitDir: string): void {
  const { root } = tree;
  const view = new FolderView(root);
  const modes = new Map(slimming.modes);
  const changes = takenBy(tree, slimming)
    .filter(({ path }) => !view.stat(path))
    .map(({ path, to }): Change => {
      return { path, from: null, to, toMode: modes.get(path) ?? usualMode(modeOf(to) === '100755', slimming.umask) };
    });
  const gone = foldersOf(changes).filter((folder) => !view.stat(folder));
  requireObjects(tree, [...new Set(changes.flatMap(({ to }) => (to ? blobOf(to) : [])))]);
  ensureScanFolder(tree);
  writeChanges(tree, changes);
  for (const folder of gone) chmodSync(join(root, folder), modeOnDisk(root));
  if (slimming.index) restoreIndex(tree, slimming.tree, slimming.index, gitDir);
}
