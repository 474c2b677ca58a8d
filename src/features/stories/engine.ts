import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { RunWorktree } from '../../core/checkout/run-worktree';
import { preparationFor } from '../../core/lifecycle/preparation';
import type { OperationContext } from '../../core/runtime/context';
import { logError } from '../../data/os/debug-log';
import { remove, stampOf, statOf } from '../../data/os/files';
import { acquire } from '../../data/os/lock';
import { savedEnvironment } from '../../data/os/saved-environment';
import { runWorktreeName } from '../../data/store/worktree-folder';
import type { Run, RunStep, StepResult } from '../../domain/pipeline/run';
import { errorCode, type Problem, problemOf } from '../../domain/refusal';
import { runnerEnvironment } from '../automation/runner/presence';
import { moveBranch } from './branches';
import { Schedule } from './definition/schedule';
import { conclude } from './definition/steps';
import { notifyOfEnd, publishEnd, publishStep } from './publish';
import { tagOfSlot } from './steps/job';
import { haltedBy, perform } from './steps/perform';
import { holdsLease, liveFile, requireRun, runFile, saveRun, underLease, withRunLock } from './store';
import { clearRemote, endWorkflow, follow } from './temporal/follow';

const LEASE_POLL_MS = 200;
const LONGEST_SLEEP_MS = 60_000;
const NOTHING_SPENT = { agent: null, cost: null, ms: 0 };

/** Saves the state after a step, and shows it. */
type Save = (run: Run) => void;

async function runHere(context: OperationContext, first: Run, save: Save, stop: AbortSignal): Promise<void> {
  const { root } = context;
  const schedule = new Schedule(first);
  const worktrees = new Map<number, RunWorktree>();

  async function performInSlot(step: RunStep): Promise<StepResult> {
    const slot = step.story?.slot ?? 0;
    const tag = tagOfSlot(first, slot);
    const known = worktrees.get(slot);
    const worktree = known ?? new RunWorktree(root, first.settings.project, runWorktreeName(first, slot), first.base);
    worktrees.set(slot, worktree);
    if (step.stage !== 'push')
      await worktree.prepare(first.base, { ...preparationFor(context, first.settings.sandbox), stop, tag });
    return perform(step, {
      ...{ context, worktree, tag, stop, adopts: true },
      remote: first.settings.remote,
      logs: runFile(root, first.id, 'logs'),
      withLease: (work) => underLease(root, first, work),
      budget: () => schedule.budgetOf(step.name),
      noteCost: (cost) => schedule.noteCost(step.name, cost),
    });
  }

  await schedule.runSteps({
    perform: (step) => performInSlot(step).catch((error) => ({ ...NOTHING_SPENT, outcome: haltedBy(error, stop) })),
    save,
    now: Date.now,
    // A timer stands still while a laptop sleeps, so it is kept short and the clock is read again.
    sleepUntil: (time) => delay(Math.min(time - Date.now(), LONGEST_SLEEP_MS), undefined, { signal: stop }),
  });
  for (const worktree of worktrees.values()) worktree.checkOut(schedule.run.head);
}

/** Fires once the run is cancelled, or gone. */
function watchLease(root: string, held: Run): AbortController {
  const lost = new AbortController();
  let seen = '';
  const timer = setInterval(() => {
    const stamp = stampOf(statOf(runFile(root, held.id, 'run.json')));
    if (stamp !== seen && (!stamp || !holdsLease(requireRun(root, held.id), held))) lost.abort();
    seen = stamp;
  }, LEASE_POLL_MS);
  lost.signal.addEventListener('abort', () => clearInterval(timer));
  return lost;
}

/** Runs steps until the run ends, or until a cancel or a resume takes it away from this engine. */
async function drive(context: OperationContext, held: Run): Promise<void> {
  const { root } = context;
  const lost = watchLease(root, held);
  const save: Save = (run) => underLease(root, held, (before) => publishStep(root, saveRun(root, run), before));
  let problem = null;
  try {
    moveBranch(held);
    const { temporal } = held.settings;
    if (temporal) await follow(root, temporal, held, save, lost.signal);
    // After Temporal, all that can be left is a push that needs the user's hook.
    await runHere(context, temporal ? requireRun(root, held.id) : held, save, lost.signal);
  } catch (error) {
    if (lost.signal.aborted || errorCode(error) === 'lease_lost') return;
    logError('running stories', error);
    problem = problemOf(error);
  } finally {
    lost.abort();
  }
  withRunLock(root, held.id, () => {
    const run = requireRun(root, held.id);
    if (holdsLease(run, held)) saveRun(root, conclude({ ...run, stop: problem ?? run.stop }, Date.now()));
  });
}

/** Ends the workflow or clears its refs. Returns a problem if the workflow may still be running. */
async function leaveTemporal(root: string, held: Run): Promise<Problem | undefined> {
  const { temporal } = held.settings;
  if (!temporal) return undefined;
  const run = requireRun(root, held.id);
  if (run.lease !== held.lease || run.status === 'cancelled' || run.status === 'blocked')
    return endWorkflow(root, temporal, held);
  await clearRemote(run);
  return undefined;
}

/** The runner may have been started long ago, with other keys and another PATH. */
function adoptEnvironment(root: string, env: Record<string, string>): void {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  for (const [name, value] of Object.entries(runnerEnvironment(root))) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}

/** The main loop of a run's engine. If it is killed, the runner starts another, which goes on from the saved state. */
export async function runEngine(context: OperationContext, id: string): Promise<void> {
  const { root } = context;
  if (!acquire(runFile(root, id, 'engine.lock'), 100)) return;
  const live = liveFile(root, id);
  try {
    for (let env = savedEnvironment(live); env; env = savedEnvironment(live)) {
      adoptEnvironment(root, env);
      const held = requireRun(root, id);
      if (held.status === 'active') await drive(context, held);
      if (!existsSync(live)) return;
      const stop = await leaveTemporal(root, held);
      withRunLock(root, id, () => {
        const run = requireRun(root, id);
        if (run.status === 'active') return;
        publishEnd(root, stop ? saveRun(root, { ...run, stop }) : run);
        notifyOfEnd(root, run);
        remove(live);
      });
    }
  } catch (error) {
    // Starting it again would only fail again.
    remove(live);
    throw error;
  }
}
