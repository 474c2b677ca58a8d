import { entriesIn } from '../../data/git/trees/compare';
import type { Tree } from '../../data/git/trees/tree';
import { type Change, inverse, modesIn, type TreeState } from '../../domain/checkpoint';
import { mergeEntries } from './write-files';

/** A write that an action would like to make. It is checked against the disk before it becomes part of a plan. */
export interface ProposedChange extends Change {
  note?: string;
  /** Why it needs `--force`. */
  conflict?: string;
  /** Why it is left alone. */
  keep?: string;
}

export function isNoChange({ from, to, fromMode, toMode }: Change): boolean {
  return from === to && (fromMode === toMode || !fromMode || !toMode);
}

/** Joins changes that follow on from each other, so that a file made and then deleted is no change at all. */
function collapse(changes: readonly Change[]): Change[] {
  const runs: Change[] = [];
  for (const change of changes) {
    const last = runs.at(-1)?.to === change.from ? runs.pop() : undefined;
    const run = last ? { ...change, from: last.from, fromMode: last.fromMode } : change;
    if (!isNoChange(run)) runs.push(run);
  }
  return runs;
}

export function reversal(changes: readonly Change[]): Change[] {
  return collapse(changes).map(inverse).reverse();
}

/** Applies each path's changes on top of what is there now. Where they overlap others' edits, the wish is a conflict. */
export function replay(
  tree: Tree,
  present: TreeState,
  byPath: ReadonlyMap<string, Change[]>,
  overlap: string,
): ProposedChange[] {
  const entries = entriesIn(tree, present, [...byPath.keys()]);
  const modeOf = modesIn(present);
  return [...byPath].flatMap(([path, changes]): ProposedChange[] => {
    const from = entries.get(path) ?? null;
    const wish: ProposedChange = { path, from, to: from, fromMode: modeOf(path, from), toMode: modeOf(path, from) };
    for (const change of changes) {
      const merged = mergeEntries(tree, change.from, wish.to, change.to);
      if (merged === undefined) wish.conflict = overlap;
      if (merged === undefined || !wish.to || change.fromMode !== change.toMode) wish.toMode = change.toMode;
      wish.to = merged === undefined ? change.to : merged;
    }
    return changes.length ? [wish] : [];
  });
}
