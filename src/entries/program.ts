import { constants, setPriority } from 'node:os';
import { basename } from 'node:path';
import type { OperationContext } from '../core/runtime/context';
import { logError } from '../data/os/debug-log';
import { JOBS, type JobArguments, type JobKind } from '../data/os/jobs';
import { AgentPaths } from '../data/store/paths';
import { problemOf } from '../domain/refusal';
import { HARNESSES } from '../harnesses/list';

/**
 * The commands and the jobs are one bundle, and the name of the file that loaded it says which to run. Each imports what
 * it needs as it starts, so that none pays for setting up the others.
 */

async function contextOf(root: string): Promise<OperationContext> {
  return (await import('../actions/perform')).makeContext({ root }, () => undefined);
}

/** For a job that is not cut short by an error, and whose standard error someone reads. */
function explain(error: unknown, ...before: string[]): void {
  logError(`running ${name}`, error);
  const { message, hint } = problemOf(error);
  process.stderr.write(`${[...before, message, hint].join(' ')}\n`);
  process.exitCode = 1;
}

type Job = Exclude<JobKind, 'supervisor'>;

const RUN: { [Kind in Job]: (...args: JobArguments[Kind]) => Promise<unknown> } = {
  'auto-check': async (root, agent, id) => {
    const { runAutoCheck } = await import('../core/checks/check-agent');
    const { interruptible } = await import('../data/os/interruption');
    const check = (stop: AbortSignal): Promise<unknown> =>
      runAutoCheck(new AgentPaths(root, agent), id, { root, progress: () => undefined, stop });
    await interruptible(check).catch(explain);
  },
  'dev-server': async (root, agent, line) =>
    (await import('../core/runtime/dev/keeper')).keepServer(new AgentPaths(root, agent), line),
  dispatch: async () => (await import('../dashboard/run-errand')).runErrand(),
  engine: async (root, run) => {
    const { runEngine } = await import('../features/stories/engine');
    await runEngine(await contextOf(root), run).catch((error) =>
      explain(error, new Date().toISOString(), `Goal ${run}:`),
    );
  },
  'limit-watcher': async (root, agent, harness) => {
    const { watchLimit } = await import('../core/lifecycle/after-limit');
    await watchLimit(new AgentPaths(root, agent), harness, await contextOf(root));
  },
  measure: async (root) => (await import('../core/fleet/size-warning')).remeasure(root),
  monitor: async (root, id) => (await import('../features/automation/runner/keeper')).keepMonitor(root, Number(id)),
  'prompt-reader': async () => (await import('../dashboard/lookup-answers')).answerLookups(),
  runner: async (root, mode) => {
    const { Runner, serve, serveOnce } = await import('../features/automation/runner/runner');
    const { DRIVERS } = await import('../features/stories/drivers');
    const runner = new Runner(root, HARNESSES, DRIVERS);
    await (mode === 'once' ? serveOnce : serve)(runner).catch((error) => explain(error, new Date().toISOString()));
  },
  sandbox: async (root, agent, ...args) => {
    const { hostHarness } = await import('../core/runtime/sandbox/host');
    process.exit((await hostHarness(new AgentPaths(root, agent), HARNESSES, args).catch(explain)) ?? 1);
  },
  'slim-trash': async (root) => (await import('../core/lifecycle/trash/slim')).slimAllDue(root),
  step: async (root) => (await import('../features/stories/temporal/step')).serveWorker(await contextOf(root)),
  'work-reader': async () => (await import('../dashboard/work-answers')).answerDashboard(),
};

async function runCommand(): Promise<void> {
  const { runProgram } = await import('../cli/commands');
  const { buildProgram } = await import('../cli/program');
  await runProgram(buildProgram());
}

async function runJob<Kind extends Job>(kind: Kind, args: string[]): Promise<unknown> {
  // It still crashes, but nobody may be reading its standard error.
  process.on('uncaughtExceptionMonitor', (error) => logError('crashing', error));
  const harness = HARNESSES.find((each) => kind.startsWith(`${each.name}-`));
  // The bundler takes in every file that this pattern matches.
  if (harness) return (await import(`../harnesses/${harness.name}/jobs/${kind}.ts`)).run(args);
  if (JOBS[kind].isLowPriority) setPriority(constants.priority.PRIORITY_LOW);
  return RUN[kind](...(args as JobArguments[Kind]));
}

const name = basename(__filename, '.js');
void (name === 'cli' ? runCommand() : runJob(name as Job, process.argv.slice(2)));
