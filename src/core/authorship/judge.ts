import type { Tree } from '../../data/git/trees/tree';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { EXTERNAL_HARNESS } from '../../domain/agent';
import type { Change } from '../../domain/checkpoint';
import type { ToolUse, Turn } from '../../domain/timeline';
import { Claim, type TimedChange, type Workplace, workplaceOf } from './claims';
import type { Interval } from './intervals';
import { type Activity, neighboursIn } from './neighbours';

export type Ownership =
  | { owner: 'agent'; named: boolean; isGuess?: boolean }
  | { owner: 'others'; inTurn: boolean }
  | { owner: 'unclear'; why: string };

type Stretch = Pick<Interval, 'turn' | 'since' | 'until'>;

/** Tells whose each change in one of an agent's trees is. */
export class Judge {
  private readonly place: Workplace;
  readonly turns: readonly Turn[];
  private readonly findNeighbours: () => Activity[];
  private neighbours: Activity[] | undefined;
  /** It reports through `record`, so it may report a step late, or no tools at all. */
  private readonly isExternal: boolean;
  private readonly claims = new Map<ToolUse, Claim>();
  readonly reportsTools: boolean;

  constructor(agent: LoadedAgent, { root, target }: Tree, turns: readonly Turn[]) {
    const [spec, isShared] = [agent.spec, target?.owned === false];
    this.place = workplaceOf(spec, root, !isShared);
    this.turns = turns;
    this.findNeighbours = (): Activity[] => (isShared ? neighboursIn(agent, root) : []);
    this.isExternal = spec.harness === EXTERNAL_HARNESS;
    this.reportsTools = !this.isExternal || turns.some(({ tools }) => tools.length > 0);
  }

  private turnsIn({ turn: number, since, until }: Stretch): Turn[] {
    return this.turns.filter(({ turn, startedAt }) => turn === number || (startedAt >= since && startedAt <= until));
  }

  private claimOf(use: ToolUse): Claim {
    const claim = this.claims.get(use) ?? new Claim(use, this.place);
    this.claims.set(use, claim);
    return claim;
  }

  /** The calls that left something running, in the prompt that `turn` belongs to and up to that turn. */
  private backgroundAt(turn: number | null): Claim[] {
    const before = this.turns.filter((each) => turn !== null && each.turn <= turn);
    const promptAt = before.findLastIndex(({ prompt }) => prompt !== null);
    const ofPrompt = before.slice(Math.max(0, promptAt));
    return ofPrompt.flatMap(({ tools }) => tools.filter(({ goesOn }) => goesOn).map((use) => this.claimOf(use)));
  }

  claimsIn(interval: Stretch): Claim[] {
    return this.turnsIn(interval).flatMap(({ tools }) => tools.map((use) => this.claimOf(use)));
  }

  /** `next` is the interval that follows it. */
  verdictsIn(interval: Interval, next: Interval | undefined): (change: TimedChange) => Ownership {
    const { author, since, until, stopHooksAt } = interval;
    if (author === 'action') return () => ({ owner: 'agent', named: true });
    const background = this.backgroundAt(interval.turn);
    const unclear = (why: string): Ownership => ({ owner: 'unclear', why });
    const outsideTurns = (change: TimedChange): Ownership =>
      background.some((claim) => claim.writes(change))
        ? unclear('a command that it left running names it')
        : { owner: 'others', inTurn: false };
    if (author === 'others' || (author === 'between' && !this.isExternal)) return outsideTurns;
    const stretch = (author === 'between' && next) || interval;
    const [turns, claims] = [this.turnsIn(stretch), this.claimsIn(stretch)];
    const isLogWhole = turns.length > 0 && !turns.some(({ hasUnseenTools }) => hasUnseenTools);
    this.neighbours ??= this.findNeighbours();
    const meanwhile = this.neighbours.filter((other) => other.since < until && other.until > since);
    return (change) => {
      const named = claims.some((claim) => claim.names(change));
      if (author === 'between' && !named) return outsideTurns(change);
      const suspects = meanwhile.filter(({ changed }) => changed?.includes(change.path) ?? true);
      const rival = suspects.find(({ names }) => names(change));
      if (rival)
        return named ? unclear(`${rival.agent} edited it at the same time`) : { owner: 'others', inTurn: false };
      if (named) return { owner: 'agent', named, isGuess: !claims.some((claim) => claim.writes(change)) };
      if (author === 'unclear' || !turns.length) return unclear('it changed while nothing was recorded');
      if (!this.reportsTools) {
        const why = `${suspects[0]?.agent} was mid-turn too, and neither agent's tool calls mention the file`;
        return suspects.length ? unclear(why) : { owner: 'agent', named };
      }
      const running = [...claims, ...background].find((claim) => claim.mayHaveMade(change));
      if (running) return unclear(`it changed while ${running.use.tool} ran, but no tool call names it`);
      if (stopHooksAt && change.to && (change.madeBy ?? until) >= stopHooksAt)
        return unclear('it changed while Stop hooks ran');
      return isLogWhole ? { owner: 'others', inTurn: true } : unclear('not every tool of that turn was recorded');
    };
  }
}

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
