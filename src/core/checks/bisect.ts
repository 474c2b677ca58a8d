import { quote } from 'shell-quote';
import which from 'which';
import { duringScratch } from '../../data/os/files';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { Checkpoint } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import { requireCheckpoint } from '../fleet/points';
import { CheckHistory } from './check-history';
import type { CheckContext } from './copy-pool';
import { runSuite, type SuiteEnd } from './run-suite';
import { candidateOf, type Moment } from './state-candidate';
import { suiteOf } from './suite';

interface BisectRequest {
  agent: LoadedAgent;
  argv: string[];
  /** For each run of the command. One that takes longer has failed. 0 is no limit. */
  timeoutSeconds: number;
}

interface FirstFailure {
  checkpoint: Checkpoint;
  /** The turn before it. null is the start. */
  lastGood: number | null;
  /** The command's last lines. */
  output: string[];
}

interface Failure {
  output: string[];
  remarks: string[];
  notFound: boolean;
}

/** Narrows down a `good` place that passes and a later `bad` one that fails, until they are neighbours. */
async function narrowDown(good: number, bad: number, passes: (at: number) => Promise<boolean>): Promise<number> {
  if (bad - good <= 1) return good;
  const middle = (good + bad) >> 1;
  return (await passes(middle)) ? narrowDown(middle, bad, passes) : narrowDown(good, middle, passes);
}

function failsAtStart({ agent, argv: [program = ''] }: BisectRequest, { output, remarks, notFound }: Failure): Refusal {
  if (notFound && !program.includes('/') && !which.sync(program, { nothrow: true }))
    return new Refusal(
      'bad_command',
      `There is no program ${JSON.stringify(program)}.`,
      'For a shell line, use: -- sh -c "…"',
    );
  const headline = `The command already fails at the start, before any turn of ${agent.name}.`;
  return new Refusal(
    'fails_at_start',
    [headline, ...output].join('\n'),
    remarks[0] ?? 'Choose a command that passed then.',
  );
}

/**
 * Finds the first turn after which a command fails, in a prepared copy. null if it passes after the last turn. Of several
 * targets, it runs in those where it passes at the start.
 */
export async function bisectTurns(request: BisectRequest, context: CheckContext): Promise<FirstFailure | null> {
  const { agent, argv, timeoutSeconds } = request;
  const history = new CheckHistory(agent);
  const start = requireCheckpoint(agent, history.ledger, null);
  const line = history.line();
  const suite = { ...suiteOf(agent.requireConfig(), agent), commands: [quote(argv)], timeoutSeconds };
  const failureOf = (moment: Moment, { turn }: Checkpoint): Promise<Failure | undefined> =>
    duringScratch(async (scratch) => {
      const progress = (text: string): void => context.progress(`${text} at ${pointName(turn)}`);
      const candidate = candidateOf(agent, moment, scratch);
      const run = (): Promise<SuiteEnd> => runSuite({ candidate, suite }, { ...context, progress });
      const first = await run();
      // One doubtful run, as of a `setup` that lost the network, would send the search the wrong way.
      const { ends, remarks } = first.isDoubtful && !first.ends[0]?.timedOut ? await run() : first;
      const [end] = ends;
      if (!end || end.exitCode === 0) return undefined;
      const ending =
        end.exitCode === null || end.isSetup ? [`The ${end.isSetup ? 'set-up ' : ''}command ${end.outcome}.`] : [];
      return {
        output: [...lastLines(end.output, 15), ...ending],
        remarks,
        notFound: !end.isSetup && end.exitCode === 127,
      };
    });
  const atStart: (Failure | undefined)[] = [];
  for (const moment of history.moments(start)) atStart.push(await failureOf(moment, start));
  if (atStart[0] && atStart.every(Boolean)) throw failsAtStart(request, atStart[0]);
  let output: string[] = [];
  const passes = async (at: number): Promise<boolean> => {
    const checkpoint = line[at] ?? start;
    for (const moment of history.moments(checkpoint).filter((_, index) => !atStart[index])) {
      const failure = await failureOf(moment, checkpoint);
      if (!failure) continue;
      output = failure.output;
      return false;
    }
    return true;
  };
  const last = line.length - 1;
  if (last === 0 || (await passes(last))) return null;
  const good = await narrowDown(0, last, passes);
  return { checkpoint: line[good + 1] ?? start, lastGood: line[good]?.turn ?? null, output };
}
