import { readConfig } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import { Refusal } from '../../domain/refusal';
import { plural } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import type { CheckContext } from '../checks/scratch-copy';
import { requireCommands, suiteOf } from '../checks/suite';
import { narrowDown } from './bisect';
import { checkCheckpoint, whileChecking } from './check-agent';
import { CheckHistory } from './check-history';
import { requireCheckpoints } from './points';

/** How many more turns are tried, newest first, once a bisection has met none that passes. */
const MOST_EXTRA_RUNS = 10;

/**
 * Finds a turn that passes the checks and whose next change fails them, no earlier than the last that is known to pass.
 * null is the start. Turns that changed no file count as one, and the newest stands for them.
 *
 *     turn     start 1  2  3  4  5  6  7  8
 *     known       ?  ✓  ?  ?  ?  ?  ?  ?  ?     It tries 8 ✗, then 4 ✓, 6 ✗ and 5 ✓, and gives 5.
 */
export function lastPassingTurn(agent: AgentPaths, context: CheckContext): Promise<number | null> {
  requireCheckpoints(agent);
  const suite = requireCommands(suiteOf(readConfig(agent.root), agent), agent);
  const history = new CheckHistory(agent);
  const points = history.line().filter((point, at, line) => {
    const next = line[at + 1];
    return !next || history.filesId(next) !== history.filesId(point);
  });
  const known = (at: number): boolean | undefined => points[at] && history.resultOf(points[at], suite)?.passed;
  const places = [...points.keys()];
  const last = points.length - 1;

  return whileChecking(agent, points[last]?.turn ?? null, context, async (within) => {
    const passes = async (at: number): Promise<boolean> => {
      const point = points[at];
      if (!point) return false;
      const progress = (text: string): void => context.progress(`${text} at ${pointName(point.turn)}`);
      return known(at) ?? (await checkCheckpoint(history, point, { suite }, { ...within, progress })).passed;
    };
    let found = (await passes(last)) ? last : await narrowDown(places.findLastIndex(known), last, passes);
    const untried = found < 0 ? places.filter((at) => known(at) === undefined).reverse() : [];
    for (const at of untried.slice(0, MOST_EXTRA_RUNS)) if (found < 0 && (await passes(at))) found = at;
    const point = points[found];
    if (point) return point.turn;
    const left = untried.length - MOST_EXTRA_RUNS;
    throw new Refusal(
      'none_passing',
      `The checks fail at the start of ${agent.name} and at each turn${left > 0 ? ` that was tried; ${plural(left, 'turn')} had no try` : ''}. Nothing was changed.`,
      `\`mission-control check ${agent.name} start\` shows why.${left > 0 ? ' Run this again to try more.' : ''}`,
    );
  });
}
