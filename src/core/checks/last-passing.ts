import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { failureText } from '../../domain/check';
import { Refusal } from '../../domain/refusal';
import { pointName } from '../../domain/timeline';
import { requireCheckpoints } from '../fleet/points';
import { checkCheckpoint, whileChecking } from './check-agent';
import type { Checked } from './check-candidate';
import { CheckHistory } from './check-history';
import type { CheckContext } from './copy-pool';
import { requireCommands, suiteOf } from './suite';

function nonePasses({ name }: AgentPaths, results: readonly Checked[]): Refusal {
  const [newest] = results;
  if (newest && results.every(({ isConclusive }) => !isConclusive)) {
    return new Refusal(
      'inconclusive',
      `The checks give no verdict on any turn of ${name}: ${failureText(newest)} Nothing was changed.`,
      `\`mission-control check ${name}\` shows why. Mend that, then try again.`,
    );
  }
  return new Refusal(
    'none_passing',
    `The checks pass neither at the start of ${name} nor at any turn. Nothing was changed.`,
    `\`mission-control check ${name} start\` shows why.`,
  );
}

/**
 * Finds the newest turn that passes the checks, by trying from the newest back. null is the start. Turns that changed
 * no file count as one, and the newest stands for them. A turn is passed over only on a failure that was seen just now.
 */
export function lastPassingTurn(agent: LoadedAgent, context: CheckContext): Promise<number | null> {
  requireCheckpoints(agent);
  const suite = requireCommands(suiteOf(agent.requireConfig(), agent), agent);
  const history = new CheckHistory(agent);
  const newestFirst = history.line().reverse();
  const points = newestFirst.filter((point, at) => {
    const later = newestFirst[at - 1];
    return !later || history.filesId(later) !== history.filesId(point);
  });
  return whileChecking(agent, points[0]?.turn ?? null, context, async (within) => {
    const results: Checked[] = [];
    for (const point of points) {
      const progress = (text: string): void => context.progress(`${text} at ${pointName(point.turn)}`);
      // A check that cannot run counts against a turn only if it runs, now, on an earlier one.
      const trust = results.every(({ isConclusive }) => isConclusive) ? 'passes' : 'none';
      const result = await checkCheckpoint(history, point, { suite, trust }, { ...within, progress });
      if (result.passed) return point.turn;
      results.push(result);
    }
    throw nonePasses(agent, results);
  });
}
