import { existsSync } from 'node:fs';
import { remove } from '../../../data/os/files';
import { acquire } from '../../../data/os/lock';
import { FileWatcher } from '../../../data/os/watcher';
import { isOpenWake } from '../../../domain/automation/items';
import { automationFile } from '../paths';
import type { State } from '../state';
import { withStateLock } from '../state-lock';
import { noteRunner } from './presence';
import type { Runner } from './runner';

const IDLE_MS = 1000;
/** While a wake waits for its agent, or an effect is under way. */
const BUSY_MS = 200;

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
