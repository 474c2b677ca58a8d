import { changesBetween } from '../../data/git/trees/compare';
import { readIgnoredLists } from '../../data/git/trees/ignored-list';
import { snapshot } from '../../data/git/trees/snapshot';
import type { Tree } from '../../data/git/trees/tree';
import { FolderView } from '../../data/os/folder-view';
import { type Change, type TreeState, whySkipped } from '../../domain/checkpoint';
import { entryOnDisk, writeChanges } from './write';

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
