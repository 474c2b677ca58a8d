import type { Change } from '../../domain/checkpoint';
import type { Interval } from './intervals';
import type { Judge } from './judge';

/** What happened to one path since the checkpoint that a restore goes back to. */
export interface PathHistory {
  /** The agent's changes and the unclear ones, oldest first. */
  changes: Change[];
  /** Why we cannot tell whose it is. */
  unclear?: string;
  /** Why it may be the user's own. */
  doubt?: 'changed outside its turns' | 'changed in its turn, but perhaps not by it';
  /** Someone else changed it in one of the agent's turns. */
  changedMeanwhile?: boolean;
  /** A restore of ours made it, so it was not there before, whatever the ignore rules said. */
  madeByUs: boolean;
}

/** Tells, for each path that changed, what is the agent's and what is not. All changes of `taken` count as the agent's. */
export function pathHistories(
  intervals: readonly Interval[],
  judge: Judge,
  taken: ReadonlySet<string> = new Set(),
): Map<string, PathHistory> {
  const histories = new Map<string, PathHistory>();
  for (const [at, interval] of intervals.entries()) {
    if (!interval.changes.length) continue;
    const verdictOn = judge.verdictsIn(interval, intervals[at + 1]);
    for (const change of interval.changes) {
      const history = histories.get(change.path) ?? {
        changes: [],
        madeByUs: interval.author === 'action' && !change.from,
      };
      histories.set(change.path, history);
      const verdict = verdictOn(change);
      const isOthers = verdict.owner === 'others';
      if (!isOthers || (verdict.inTurn && taken.has(change.path))) history.changes.push(change);
      else if (verdict.inTurn) history.changedMeanwhile = true;
      if (verdict.owner === 'unclear') history.unclear = verdict.why;
      if (isOthers && !verdict.inTurn) history.doubt = 'changed outside its turns';
      else if (verdict.owner !== 'agent' || !verdict.named || verdict.isGuess)
        history.doubt ??= 'changed in its turn, but perhaps not by it';
    }
  }
  return histories;
}
