import { quote } from 'shell-quote';
import which from 'which';
import { duringScratch } from '../../data/os/files';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { failureText } from '../../domain/check';
import type { Checkpoint } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import { requireCheckpoint, requireCheckpoints } from '../fleet/points';
import { checkCheckpoint, whileChecking } from './check-agent';
import type { Checked } from './check-candidate';
import { CheckHistory } from './check-history';
import type { CheckContext } from './copy-pool';
import { runSuite, type SuiteEnd } from './run-suite';
import { candidateOf, type FilesAt } from './state-candidate';
import { requireCommands, requireSuite } from './suite';

/** Searches over an agent's turns: for the first that fails, and for the last that passes. */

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
  const suite = { ...requireSuite(agent), commands: [quote(argv)], timeoutSeconds };
  const failureOf = (moment: FilesAt, { turn }: Checkpoint): Promise<Failure | undefined> =>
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
  const suite = requireCommands(requireSuite(agent), agent);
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
