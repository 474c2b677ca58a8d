import type { ProcessRef } from '../../domain/process';
import type { Recording } from './recording';

/** A provider's usage limit in an agent's record. Our own limits on turns and cost are in gate.ts. */

/** Call it before the end of the run that the limit cut off. A reset that is already past tells nothing. */
export function noteUsageLimit(recording: Recording, resetsAt: number | undefined): void {
  recording.emit({ event: 'usage_limit', resetsAt: resetsAt && resetsAt > Date.now() ? resetsAt : undefined });
}

/** That process will have the agent go on: at the reset, or with `harness` in that one. */
export function noteLimitWatcher(recording: Recording, { pid, start }: ProcessRef, harness?: string): void {
  recording.note({ event: 'turns_allowed' });
  recording.emit({ event: 'limit_watched', pid, pidStart: start, harness });
}

export function noteContinued(recording: Recording, name: string): void {
  recording.emit({ event: 'limit_left', other: name });
}

/** What was to be done about the limit has failed. The card says why. */
export function noteLimitProblem(recording: Recording, message: string): void {
  recording.emit({ event: 'limit_left', error: message });
}
