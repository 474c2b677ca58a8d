import { entriesIn } from '../../data/git/trees/compare';
import { mergeEntries } from '../../data/git/trees/edit';
import type { IgnoredList } from '../../data/git/trees/ignored-list';
import type { Tree } from '../../data/git/trees/tree';
import { type Change, inverse, modesIn, type TreeState } from '../../domain/checkpoint';

/** A write that an operation would like to make. It is checked against the disk before it becomes part of a plan. */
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

/** The changes that take back those of one path, in the order to make them. */
export function reversal(changes: readonly Change[]): Change[] {
  return collapse(changes).map(inverse).reverse();
}

/**
 * Applies each path's changes on top of what is there now, in `present` or among the `ignored` files. Where they overlap
 * later edits, it is a conflict.
 */
export function replay(
  tree: Tree,
  present: TreeState,
  byPath: ReadonlyMap<string, Change[]>,
  overlap: string,
  ignored?: IgnoredList['files'],
): ProposedChange[] {
  const entries = entriesIn(tree, present, [...byPath.keys()]);
  const modeOf = modesIn(present);
  return [...byPath].flatMap(([path, changes]): ProposedChange[] => {
    const kept = ignored?.get(path);
    const from = kept?.entry ?? entries.get(path) ?? null;
    const mode = kept?.mode ?? modeOf(path, from);
    const result: ProposedChange = { path, from, to: from, fromMode: mode, toMode: mode };
    for (const change of changes) {
      const merged = mergeEntries(tree, change.from, result.to, change.to);
      if (merged === undefined) result.conflict = overlap;
      if (merged === undefined || !result.to || change.fromMode !== change.toMode) result.toMode = change.toMode;
      result.to = merged === undefined ? change.to : merged;
    }
    return changes.length ? [result] : [];
  });
}

/** Takes back what one operation wrote, and leaves what was changed since. */
export function takeBack(tree: Tree, present: TreeState, written: readonly Change[]): ProposedChange[] {
  const byPath = new Map(written.map((change) => [change.path, [inverse(change)]]));
  return replay(tree, present, byPath, 'edited since');
}
