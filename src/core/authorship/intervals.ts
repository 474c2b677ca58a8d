import { changesAlong } from '../../data/git/trees/compare';
import type { Tree } from '../../data/git/trees/tree';
import type { Author, Change, Checkpoint, TreeState } from '../../domain/checkpoint';
import type { TimedChange } from './claims';

/** What happened to one tree between two checkpoints. */
export interface Interval {
  author: Author;
  turn: number | null;
  since: number;
  until: number;
  changes: TimedChange[];
  /** The tree at its end. */
  state: TreeState;
  stopHooksAt?: number;
}

export type Boundary = Pick<Checkpoint, 'author' | 'turn' | 'at' | 'written' | 'dropped' | 'stopHooksAt'> & {
  trees: (TreeState | undefined)[];
};

/** The clock that stamps files runs a little behind, and on some disks it counts in steps of two seconds. */
function latestMoment(stamp: number): number {
  return stamp + (stamp % 1000 ? 20 : 2000);
}

/** A time from before the interval says nothing: the file came there with a folder that was moved. */
function withTimes(changes: readonly Change[], { changedAt }: TreeState, since: number): TimedChange[] {
  const times = new Map(changedAt?.filter(([, stamp]) => stamp > since));
  return changes.map((change) => {
    const stamp = times.get(change.path);
    return stamp === undefined ? change : { ...change, madeBy: latestMoment(stamp) };
  });
}

/** The intervals from `start` through each of `later`, in the tree at `index`. */
export function intervalsAlong(
  tree: Tree,
  index: number,
  start: { at: number; state: TreeState },
  later: readonly Boundary[],
): Interval[] {
  const kept = later.flatMap((moment, at) => {
    const state = moment.trees[index];
    const isDropped = (other: Boundary | undefined): boolean => index > 0 && other?.dropped === true;
    if (!state || isDropped(moment)) return [];
    return [{ ...moment, state, author: isDropped(later[at - 1]) ? 'unclear' : moment.author }];
  });
  const differences = changesAlong(tree, [start.state, ...kept.map(({ state }) => state)]);
  return kept.map(({ author, turn, at, written, state, stopHooksAt }, position) => {
    const since = kept[position - 1]?.at ?? start.at;
    const changes = author === 'action' ? written?.[index] : withTimes(differences[position] ?? [], state, since);
    return { author, turn, since, until: at, changes: changes ?? [], state, stopHooksAt };
  });
}
