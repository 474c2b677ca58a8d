import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { RunWorktree } from '../../../core/checkout/run-worktree';
import { preparationFor } from '../../../core/lifecycle/preparation';
import { tearDownRun } from '../../../core/lifecycle/teardown';
import type { OperationContext } from '../../../core/runtime/context';
import { requireSandbox } from '../../../core/runtime/sandbox/command';
import { makeRepoFor } from '../../../data/git/repo';
import { logError } from '../../../data/os/debug-log';
import { makeFolder } from '../../../data/os/files';
import { withLock } from '../../../data/os/lock';
import { connectToParent } from '../../../data/os/rpc';
import { slugOf } from '../../../data/os/user-folders';
import { AnyRunStepSchema } from '../../../data/store/migrate/run';
import { runWorktreeName } from '../../../data/store/worktree-folder';
import type { RunStep, StepOutcome, StepResult } from '../../../domain/pipeline/run';
import { problemOf } from '../../../domain/refusal';
import { agentsOfStep, spendOfAgents } from '../steps/agent';
import { perform } from '../steps/perform';
import { receive, send } from './exchange';

/**
 * One try at a step, in a process of its own beside the worker. So git and a set-up command hold up no heartbeat, and
 * when the worker is killed something is left to end the agent.
 */

export interface StepCalls {
  /** Gives nothing if it was stopped. */
  perform(step: RunStep): Promise<StepResult | undefined>;
}

export interface WorkerCalls {
  /** Takes the cost of this step's agents here. Gives the step's budget, where other steps share it. */
  noteCost(cost: number | null): Promise<number | undefined>;
}

/** The step's connection to its worker. */
interface Link {
  report(cost: number | null): void;
  /** The newest that the worker has heard of, if it has heard of any. */
  budget(): number | undefined;
  stop: AbortSignal;
}

const REPORT_MS = 1000;

function cloneFor(root: string, url: string, commit: string): string {
  const folder = makeFolder(join(root, 'clones'), 0o700);
  const clone = join(folder, slugOf(url));
  withLock(join(folder, '.lock'), () => existsSync(clone) || makeRepoFor(clone, commit));
  return clone;
}

/** The commits that a step made, and that the run will need. */
function commitsIn(outcome: StepOutcome): string[] {
  const refused = outcome.is === 'failed' ? outcome.refused : undefined;
  return [refused, 'work' in outcome ? outcome.work?.commit : undefined].flatMap((commit) => commit ?? []);
}

async function performHere(context: OperationContext, step: RunStep, link: Link): Promise<StepResult> {
  const { root } = context;
  const { stop } = link;
  const { run, work } = step;
  const { sandbox, temporal } = run.settings;
  const url = temporal?.remoteUrl ?? '';
  const exchange = { repo: cloneFor(root, url, run.head), url, uid: run.uid };
  if (sandbox) requireSandbox(root, sandbox, []);
  await receive(exchange, [work.commit, run.head], 'refs/mission-control/newest');
  const tag = crypto.randomUUID();
  const worktree = new RunWorktree(root, exchange.repo, runWorktreeName(run, tag.slice(0, 8)), work.commit);
  try {
    // The set-up runs outside a sandbox, so with one it gets no code that an agent wrote.
    if (step.stage !== 'push')
      await worktree.prepare(sandbox ? run.base : work.commit, { ...preparationFor(context, sandbox), stop, tag });
    const withLease = <T>(change: () => T): T => {
      stop.throwIfAborted();
      return change();
    };
    const logs = join(root, 'runs', 'steps', run.uid);
    const budget = (): number | null => link.budget() ?? step.budget;
    let told = 0;
    const noteCost = (cost: number): void => {
      if (cost !== told) link.report(cost);
      told = cost;
    };
    const given = { context, worktree, remote: url, logs, tag, stop, withLease, budget, noteCost, adopts: false };
    const result = await perform(step, given);
    const commits = commitsIn(result.outcome);
    if (commits.length) await send(exchange, commits);
    return result;
  } finally {
    await tearDownRun(root, worktree.target, sandbox, tag);
    worktree.remove();
  }
}

async function tryStep(context: OperationContext, message: unknown, link: Link): Promise<StepResult> {
  let cost = (): number | null => null;
  const timer = setInterval(() => link.report(cost()), REPORT_MS);
  try {
    const step = v.parse(AnyRunStepSchema, message);
    cost = () => spendOfAgents(agentsOfStep(context.root, step.run.uid, step.name)).cost;
    return await performHere(context, step, link);
  } catch (error) {
    logError('serving a step', error);
    return { outcome: { is: 'halted', problem: problemOf(error) }, agent: null, cost: cost(), ms: 0 };
  } finally {
    clearInterval(timer);
  }
}

export function serveWorker(context: OperationContext): void {
  const unwanted = new AbortController();
  // The worker hangs up when the step is cancelled, and so does its death.
  process.stdin.on('close', () => unwanted.abort());
  process.on('SIGTERM', () => process.stdin.destroy());
  let budget: number | undefined;
  const report = (cost: number | null): void =>
    void worker.noteCost(cost).then(
      (left) => {
        budget = left;
      },
      (error) => logError('asking for the budget of a step', error),
    );
  const worker = connectToParent<WorkerCalls>({
    async perform(step): Promise<StepResult | undefined> {
      const result = await tryStep(context, step, { report, budget: () => budget, stop: unwanted.signal });
      return unwanted.signal.aborted ? undefined : result;
    },
  } satisfies StepCalls);
}
