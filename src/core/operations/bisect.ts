import { readConfig } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { Checkpoint } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import { type CheckContext, withScratchCopy } from '../checks/scratch-copy';
import { suiteOf } from '../checks/suite';
import { CheckHistory } from './check-history';
import { requireCheckpoint } from './points';

export interface BisectRequest {
  agent: AgentPaths;
  argv: string[];
  /** For each run of the command. One that takes longer has failed. 0 is no limit. */
  timeoutSeconds: number;
}

export interface FirstFailure {
  checkpoint: Checkpoint;
  /** The turn before it. null is the start. */
  lastGood: number | null;
  /** The command's last lines. */
  output: string[];
}

/**
 * Narrows down two places, a `good` one that passes and a later `bad` one that fails, until they are neighbours.
 * Returns the good one. Neither is tried itself, so `good` may be -1 for "none is known".
 */
export async function narrowDown(good: number, bad: number, passes: (at: number) => Promise<boolean>): Promise<number> {
  if (bad - good <= 1) return good;
  const middle = (good + bad) >> 1;
  return (await passes(middle)) ? narrowDown(middle, bad, passes) : narrowDown(good, middle, passes);
}

/** Finds the first turn after which a command fails, in the scratch copy. null if it passes after the last turn. */
export function bisectTurns(
  { agent, argv, timeoutSeconds }: BisectRequest,
  context: CheckContext,
): Promise<FirstFailure | null> {
  const history = new CheckHistory(agent);
  const start = requireCheckpoint(agent, history.ledger, null);
  const line = history.line();
  return withScratchCopy(history.source, suiteOf(readConfig(context.root), agent), context, async (copy) => {
    let remarks: string[] = [];
    let output: string[] = [];
    const passes = async (at: number): Promise<boolean> => {
      const checkpoint = line[at] ?? start;
      remarks = await copy.load(history.candidate(checkpoint));
      context.progress(`Trying ${pointName(checkpoint.turn)}`);
      const end = await copy.run({ argv, timeoutSeconds, foreground: true });
      context.stop?.throwIfAborted();
      // A script of the project's may be missing in some turns only, which is a failure like any other.
      if (end.notFound && !argv[0]?.includes('/')) {
        const hint = 'For a shell line, use: -- sh -c "…"';
        throw new Refusal('bad_command', `There is no program ${JSON.stringify(argv[0])}.`, hint);
      }
      if (end.exitCode === 0) return true;
      output = [...lastLines(end.output, 15), ...(end.exitCode === null ? [`The command ${end.outcome}.`] : [])];
      return false;
    };
    if (!(await passes(0))) {
      const headline = `The command already fails at the start, before any turn of ${agent.name}.`;
      const hint = remarks[0] ?? 'Choose a command that passed then.';
      throw new Refusal('fails_at_start', [headline, ...output].join('\n'), hint);
    }
    const last = line.length - 1;
    if (last === 0 || (await passes(last))) return null;
    const good = await narrowDown(0, last, passes);
    return { checkpoint: line[good + 1] ?? start, lastGood: line[good]?.turn ?? null, output };
  });
}
