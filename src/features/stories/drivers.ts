import { isLocked } from '../../data/os/lock';
import type { Driver } from '../automation/runner/driver';
import { livingRunner, startLoggedJob } from '../automation/runner/presence';
import { isLive, liveIds, runFile } from './store';

/** An engine needs a moment to take its lock. A second one would only find it taken, and exit. */
const STARTING_MS = 1000;
const startedAt = new Map<string, number>();

/** Keeps one engine alive for each run that has not ended. */
const STORY_DRIVER: Driver = {
  hasWork: (root) => liveIds(root).length > 0,
  tend(root): void {
    for (const id of liveIds(root)) {
      if (Date.now() - (startedAt.get(id) ?? 0) < STARTING_MS || isLocked(runFile(root, id, 'engine.lock'))) continue;
      startedAt.set(id, Date.now());
      startLoggedJob('engine', [root, id]);
    }
  },
};

/** False for an active run that a reboot or a kill has left behind. */
export function isDriven(root: string, id: string): boolean {
  return isLive(root, id) && (livingRunner(root) !== undefined || isLocked(runFile(root, id, 'engine.lock')));
}

export const DRIVERS: readonly Driver[] = [STORY_DRIVER];
