import { existsSync } from 'node:fs';
import { runCheck } from '../../../core/checks/run-check';
import type { Harnesses } from '../../../core/harness/harness';
import { readOutput, shortTail } from '../../../data/os/command-output';
import { logError } from '../../../data/os/debug-log';
import { remove } from '../../../data/os/files';
import { acquire, withLock } from '../../../data/os/lock';
import { isAlive, refOf } from '../../../data/os/processes';
import { shellLine } from '../../../data/os/run-command';
import { FileWatcher } from '../../../data/os/watcher';
import { type Goal, isOpenWake, type Monitor } from '../../../domain/automation/items';
import type { ProcessRef } from '../../../domain/process';
import { problemOf } from '../../../domain/refusal';
import type { Event } from '../events';
import { automationFile, monitorFile, withStateLock } from '../paths';
import { lookUp } from '../reducers/family';
import type { Chore, State } from '../state';
import { Store } from '../store';
import { planCheck } from '../verify';
import { type Driver, hasBackgroundWork } from './driver';
import { endMonitor } from './keeper';
import { noteRunner, startLoggedJob } from './presence';
import { Waker } from './wakes';

const CHECK_TIMEOUT_SECONDS = 300;
const MOST_KEEPER_STARTS = 3;
const IDLE_MS = 1000;
/** While a wake waits for its agent, or an effect is under way. */
const BUSY_MS = 200;

/** Does what is due in one workspace, a pass at a time. All that it must not forget is in the store. */
export class Runner {
  readonly store: Store;
  /** What went wrong, each said once. */
  readonly problems = new Set<string>();
  private readonly drivers: readonly Driver[];
  private readonly waker: Waker;
  private readonly stop = new AbortController();
  private readonly jobs = new Map<string, Promise<void>>();
  private readonly keepers = new Map<number, ProcessRef[]>();

  constructor(root: string, harnesses: Harnesses, drivers: readonly Driver[]) {
    this.store = new Store(root);
    this.drivers = drivers;
    this.waker = new Waker(root, harnesses);
  }

  hasWork(state: State): boolean {
    const isDriving = (driver: Driver): boolean => this.attempt(() => driver.hasWork(this.store.root)) === true;
    return (
      this.jobs.size + state.effects.length > 0 || hasBackgroundWork(state, Date.now()) || this.drivers.some(isDriving)
    );
  }

  /** `checksAll` also runs the checks of goals that are not due. */
  pass(checksAll = false): State {
    const { root } = this.store;
    return withLock(automationFile(root, 'pass.lock'), () => {
      let { state } = this.store.change((newest) => [{ type: 'timers_due' }, ...this.lostMonitors(newest)]);
      const wakes = this.waker.survey(state);
      if (wakes.length) state = this.store.dispatch(...wakes).state;
      for (const effect of state.effects) {
        const events = this.attempt(() => this.perform(effect, state));
        if (events?.length) state = this.store.dispatch(...events).state;
      }
      for (const goal of state.goals.items) this.check(goal, state, checksAll);
      for (const driver of this.drivers) this.attempt(() => driver.hasWork(root) && driver.tend(root));
      return state;
    });
  }

  /** Waits for the checks and the endings that are under way. */
  async settle(): Promise<void> {
    await Promise.all(this.jobs.values());
  }

  abort(): void {
    this.stop.abort();
  }

  private reportError(error: unknown): void {
    logError('a pass of the runner', error);
    const { message, hint } = problemOf(error);
    if (!this.problems.has(message)) process.stderr.write(`${new Date().toISOString()} ${message} ${hint}\n`);
    this.problems.add(message);
  }

  /** One effect or driver that fails must not hold up the others. */
  private attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.reportError(error);
      return undefined;
    }
  }

  private inBackground(key: string, work: () => Promise<Event[]>): void {
    if (this.jobs.has(key)) return;
    const job = work()
      .then((events) => void this.store.dispatch(...events))
      .catch((error) => this.reportError(error))
      .finally(() => this.jobs.delete(key));
    this.jobs.set(key, job);
  }

  private lost({ id, tag }: Monitor, outcome: string): Event {
    const tail = shortTail(readOutput(monitorFile(this.store.root, tag, 'log')));
    return { type: 'monitor_lost', id, end: { exitCode: null, timedOut: false, outcome, tail } };
  }

  private lostMonitors({ monitors }: State): Event[] {
    return monitors.items
      .filter(({ status, keeper }) => status === 'running' && keeper && !isAlive(keeper))
      .map((monitor) => this.lost(monitor, 'was lost: the process that watched it is gone'));
  }

  /** Gives the events that record its end, or none while it is still under way. */
  private perform(effect: Chore, state: State): Event[] {
    const { root } = this.store;
    const done: Event = { type: 'effect_done', done: effect };
    if (effect.effect === 'send_wake') {
      const wake = lookUp(state.wakes, effect.id);
      return wake?.status === 'sending' ? [this.waker.send(wake, state.epoch), done] : [done];
    }
    const monitor = lookUp(state.monitors, effect.id);
    if (effect.effect === 'start_monitor') {
      if (monitor?.status === 'running' && !monitor.keeper) return this.startKeeper(monitor);
      this.keepers.delete(effect.id);
    } else if (effect.effect === 'end_monitor') {
      this.inBackground(effect.tag, () => endMonitor(root, effect.tag, monitor?.keeper ?? null).then(() => [done]));
      return [];
    } else remove(monitorFile(root, effect.tag, 'log'));
    return [done];
  }

  /** The effect stays pending until a keeper has taken the monitor. */
  private startKeeper(monitor: Monitor): Event[] {
    const started = this.keepers.get(monitor.id) ?? [];
    if (started.some((keeper) => isAlive(keeper))) return [];
    if (started.length >= MOST_KEEPER_STARTS) return [this.lost(monitor, 'could not start: see automation/runner.log')];
    const pid = startLoggedJob('monitor', [this.store.root, String(monitor.id)]);
    if (pid) this.keepers.set(monitor.id, [...started, refOf(pid)]);
    return [];
  }

  private check(goal: Goal, state: State, isForced: boolean): void {
    const startedAt = Date.now();
    const plan = planCheck(goal, state, startedAt);
    if (!plan || (!isForced && (plan.isStalled || plan.dueAt > startedAt))) return;
    this.inBackground(`goal ${goal.id}`, async () => {
      const { exitCode, outcome, output } = await runCheck({
        argv: shellLine(goal.check ?? ''),
        cwd: goal.cwd,
        tag: crypto.randomUUID(),
        timeoutSeconds: CHECK_TIMEOUT_SECONDS,
        stop: this.stop.signal,
      });
      const result = { startedAt, endedAt: Date.now(), passed: exitCode === 0, outcome, output: shortTail(output) };
      return this.stop.signal.aborted ? [] : [{ type: 'goal_checked', id: goal.id, result, counts: plan.counts }];
    });
  }
}

function pauseAfter({ loops, wakes, effects }: State): number {
  const now = Date.now();
  const longest = effects.length || wakes.items.some(isOpenWake) ? BUSY_MS : IDLE_MS;
  return loops.items.reduce(
    (least, { nextFireAt }) => Math.min(least, (nextFireAt ?? Number.POSITIVE_INFINITY) - now),
    longest,
  );
}

/** The runner's main loop. It makes passes until no work is left or it is told to stop. */
export async function serve(runner: Runner): Promise<void> {
  const { root } = runner.store;
  const release = withStateLock(root, () => {
    const taken = acquire(automationFile(root, 'runner.lock'), 0);
    if (taken) noteRunner(root, process.pid);
    return taken;
  });
  if (!release) return;
  let isServing = true;
  let wakeUp = (): void => undefined;
  const retire = (): void => {
    isServing = false;
    remove(automationFile(root, 'runner.json'));
    release();
  };
  const watcher = new FileWatcher(() => wakeUp());
  watcher.add(automationFile(root, 'state.json'));
  process.on('SIGTERM', () => {
    if (isServing) retire();
    wakeUp();
  });
  try {
    // A workspace that was deleted must not be made again by its runner.
    while (isServing && existsSync(automationFile(root, 'runner.lock'))) {
      const state = runner.pass();
      // Under the lock, a command either sees this runner gone or has its work seen by it.
      if (!runner.hasWork(state)) withStateLock(root, () => runner.hasWork(runner.store.read()) || retire());
      if (!isServing) break;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.max(1, pauseAfter(state)));
        wakeUp = (): void => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  } finally {
    runner.abort();
    await Promise.all([watcher.close(), runner.settle()]);
  }
}

/** One pass, for `runner --once`. */
export async function serveOnce(runner: Runner): Promise<void> {
  runner.pass(true);
  await runner.settle();
  if (runner.problems.size) process.exitCode = 1;
}
