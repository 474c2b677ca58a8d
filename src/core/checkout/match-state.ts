import { changesBetween } from '../../data/git/trees/compare';
import { snapshot } from '../../data/git/trees/snapshot';
import type { Tree } from '../../data/git/trees/tree';
import { type TreeState, whySkipped } from '../../domain/checkpoint';
import { writeFiles } from './write-files';

/** Makes a copy that we have just created hold `state`. Nothing is saved first, so it is never for a folder with work in it. */
export function matchState(tree: Tree, state: TreeState, maxFileBytes: number): void {
  const changes = changesBetween(tree, snapshot(tree, { maxFileBytes }), state);
  writeFiles(
    tree,
    changes.filter(({ path }) => !whySkipped(path, state)),
  );
}
