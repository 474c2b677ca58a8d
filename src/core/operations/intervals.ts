import { changesAlong } from '../../data/git/trees/compare';
import type { Tree } from '../../data/git/trees/tree';
import type { Author, Change, Checkpoint, TreeState } from '../../domain/checkpoint';

/** What happened to one tree between two checkpoints. */
export interface Interval {
  author: Author;
  turn: number | null;
  since: number;
  until: number;
  changes: Change[];
}

export type Moment = Pick<Checkpoint, 'author' | 'turn' | 'at' | 'written' | 'dropped'> & {
  trees: (TreeState | undefined)[];
};

/** The intervals from `start` through each of `later`, in the tree at `index`. */
export function intervalsAlong(
  tree: Tree,
  index: number,
  start: { at: number; state: TreeState },
  later: readonly Moment[],
): Interval[] {
  const kept = later.flatMap((moment, at) => {
    const state = moment.trees[index];
    const isDropped = (other: Moment | undefined): boolean => index > 0 && other?.dropped === true;
    if (!state || isDropped(moment)) return [];
    return [{ ...moment, state, author: isDropped(later[at - 1]) ? 'unclear' : moment.author }];
  });
  const differences = changesAlong(tree, [start.state, ...kept.map(({ state }) => state)]);
  return kept.map(({ author, turn, at, written }, position) => ({
    author,
    turn,
    since: kept[position - 1]?.at ?? start.at,
    until: at,
    changes: (author === 'action' ? written?.[index] : differences[position]) ?? [],
  }));
}
