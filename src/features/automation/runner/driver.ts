import { isOpenWake } from '../../../domain/automation/items';
import type { State } from '../state';
import { planCheck } from '../verify';

/** Another feature whose processes the runner keeps going. It calls `ensureRunner` after it has saved new work. */
export interface Driver {
  /** Only reads, and quickly: it is asked about once a second, also by the dashboard and while the state is locked. */
  hasWork(root: string): boolean;
  /** Starts the processes that are missing, detached, and returns at once. No two calls overlap. */
  tend(root: string): void;
}

/** Whether anything would be late without a runner. */
export function hasBackgroundWork(state: State, now: number): boolean {
  return (
    state.effects.some(({ effect }) => effect !== 'discard_output') ||
    state.loops.items.some(({ status }) => status === 'active') ||
    state.wakes.items.some(isOpenWake) ||
    state.monitors.items.some(({ status }) => status === 'running') ||
    state.goals.items.some((goal) => planCheck(goal, state, now)?.isStalled === false)
  );
}
