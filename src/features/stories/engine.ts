import { existsSync } from 'node:fs';
import type { OperationContext } from '../../core/operations/context';
import { logError } from '../../data/os/debug-log';
import { remove, stampOf, statOf } from '../../data/os/files';
import { acquire } from '../../data/os/lock';
import { killProcessTree } from '../../data/os/processes';
import type { Run } from '../../domain/pipeline/run';
import { errorCode, type Problem, problemOf } from '../../domain/refusal';
import { runnerEnvironment } from '../automation/runner/presence';
import { apply, conclude, next } from './definition';
import { moveBranch, publishEnd, publishGoal, setAside } from './publish';
import type { StepContext } from './steps/job';
import { perform } from './steps/perform';
import { holdsLease, liveEnvironment, liveFile, requireRun, runFile, saveRun, underLease, withRunLock } from './store';
import { clearRemote, endWorkflow, follow } from './temporal/follow';
import { runWorktreeName, Worktree } from './worktree';

const LEASE_POLL_MS = 200;

/** Saves the state after a step, and shows it. */
type Save = (run: Run) => Run;

async function runHere(context: OperationContext, first: Run, save: Save, stop: AbortSignal): Promise<void> {
  const { root } = context;
  let run = first;
  // The checks of a killed engine may still be running.
  await killProcessTree({ tag: run.uid, roots: [], graceMs: 2000 });
  const worktree = new Worktree(root, run.settings.project, runWorktreeName(run), run.base);
  await worktree.prepare(run.base, { root, stop, tag: run.uid });
  const stepContext: StepContext = {
    context,
    worktree,
    logs: runFile(root, run.id, 'logs'),
    tag: run.uid,
    stop,
    adopts: true,
    withLease: (work) => underLease(root, first, work),
    onAgent(agent): void {
      if (run.active && run.active.agent !== agent) run = save({ ...run, active: { ...run.active, agent } });
    },
  };
  for (let step = next(run); step; step = next(run)) run = save(apply(run, step, await perform(step, stepContext)));
  worktree.checkOut(run.head);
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
  const save: Save = (run) =>
    underLease(root, held, (before) => {
      saveRun(root, run);
      publishGoal(root, run);
      setAside(run, before);
      if (run.head !== before.head) moveBranch(run);
      return run;
    });
  let problem = null;
  try {
    moveBranch(held);
    const { temporal } = held.settings;
    await (temporal ? follow(root, temporal, held, save, lost.signal) : runHere(context, held, save, lost.signal));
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
  try {
    for (let env = liveEnvironment(root, id); env; env = liveEnvironment(root, id)) {
      adoptEnvironment(root, env);
      const held = requireRun(root, id);
      if (held.status === 'active') await drive(context, held);
      if (!existsSync(liveFile(root, id))) return;
      const stop = await leaveTemporal(root, held);
      withRunLock(root, id, () => {
        const run = requireRun(root, id);
        if (run.status === 'active') return;
        publishEnd(root, stop ? saveRun(root, { ...run, stop }) : run);
        remove(liveFile(root, id));
      });
    }
  } catch (error) {
    // Starting it again would only fail again.
    remove(liveFile(root, id));
    throw error;
  }
}
