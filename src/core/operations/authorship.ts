import type { Change } from '../../domain/checkpoint';
import type { Turn } from '../../domain/timeline';
import type { Interval } from './intervals';
import type { Activity } from './neighbours';

/** What happened to one path since the checkpoint that a restore goes back to. */
export interface PathHistory {
  /** The agent's changes and the unclear ones, oldest first. */
  changes: Change[];
  /** Why we cannot tell whose it is. */
  unclear?: string;
  /** Why it may be the user's own. */
  doubt?: 'changed outside its turns' | 'changed in its turn, but perhaps not by it';
  /** A restore of ours made it, so it was not there before, whatever the ignore rules said. */
  madeByUs: boolean;
}

function names(words: readonly string[], path: string): boolean {
  return words.some((word) => word === path || path.endsWith(`/${word}`) || word.endsWith(`/${path}`));
}

type Verdict = { owner: 'agent'; named: boolean } | { owner: 'others' } | { owner: 'unclear'; why: string };

function judge({ author }: Interval, path: string, named: boolean, neighbours: readonly Activity[]): Verdict {
  if (author === 'action') return { owner: 'agent', named: true };
  if (author === 'others' || (author === 'between' && !named)) return { owner: 'others' };
  const suspects = neighbours.filter(({ changed }) => changed?.includes(path) ?? true);
  const rival = suspects.find((activity) => names(activity.named, path));
  if (rival)
    return named ? { owner: 'unclear', why: `${rival.agent} edited it at the same time` } : { owner: 'others' };
  if (named) return { owner: 'agent', named };
  if (author === 'unclear') return { owner: 'unclear', why: 'it changed while nothing was recorded' };
  if (suspects[0])
    return {
      owner: 'unclear',
      why: `${suspects[0].agent} was mid-turn too, and neither agent's tool calls mention the file`,
    };
  return { owner: 'agent', named };
}

/** Tells, for each path that changed, what is the agent's and what is not. */
export function pathHistories(
  intervals: readonly Interval[],
  turns: readonly Turn[],
  neighbours: readonly Activity[],
): Map<string, PathHistory> {
  const histories = new Map<string, PathHistory>();
  for (const [at, interval] of intervals.entries()) {
    if (!interval.changes.length) continue;
    const { turn: number, since, until } = (interval.author === 'between' && intervals[at + 1]) || interval;
    const words = turns
      .filter(({ turn, startedAt }) => turn === number || (startedAt >= since && startedAt <= until))
      .flatMap(({ tools }) => tools.flatMap(({ named }) => named));
    const meanwhile = neighbours.filter(
      (activity) => activity.since < interval.until && activity.until > interval.since,
    );
    for (const change of interval.changes) {
      const history = histories.get(change.path) ?? {
        changes: [],
        madeByUs: interval.author === 'action' && !change.from,
      };
      histories.set(change.path, history);
      const verdict = judge(interval, change.path, names(words, change.path), meanwhile);
      if (verdict.owner === 'others') history.doubt = 'changed outside its turns';
      else history.changes.push(change);
      if (verdict.owner === 'unclear') history.unclear = verdict.why;
      if (verdict.owner === 'agent' && !verdict.named) history.doubt ??= 'changed in its turn, but perhaps not by it';
    }
  }
  return histories;
}
