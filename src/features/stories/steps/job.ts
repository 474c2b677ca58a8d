import type { RunWorktree } from '../../../core/checkout/run-worktree';
import type { OperationContext } from '../../../core/runtime/context';
import type { Run, RunStep } from '../../../domain/pipeline/run';

/** What an engine gives to a step. */
export interface StepContext {
  context: OperationContext;
  worktree: RunWorktree;
  /** Where the run is pushed from here: the remote's name, or on a worker its URL. */
  remote: string;
  /** Where checks leave their output. */
  logs: string;
  /** Marks the processes of the worktree's set-up. */
  tag: string;
  /** Fires when the step is no longer wanted. */
  stop: AbortSignal;
  /** Runs `work`, such as a spawn or a commit. It throws instead if the run was cancelled or resumed meanwhile. */
  withLease<T>(work: () => T): T;
  /** What the step may cost in all. It falls while other stories spend. */
  budget(): number | null;
  noteCost?(cost: number): void;
  /** The agent of an earlier try at this step worked in the same worktree, so its work can be taken over. */
  adopts: boolean;
}

/** One try at a step. */
export interface Job extends StepContext {
  step: RunStep;
  /** The agent that an earlier try left at work, or finished. The worktree is then as that agent has it. */
  adopted: string | undefined;
}

export function tagOfSlot({ uid }: Pick<Run, 'uid'>, slot: number): string {
  return slot ? `${uid}-${slot}` : uid;
}
