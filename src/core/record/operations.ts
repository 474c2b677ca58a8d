import type { Conversation } from '../../domain/checkpoint';
import type { OperationEvent } from '../../domain/events';
import type { Recording } from './recording';
import { update } from './update';

export interface Restored {
  /** The turn that the agent now stands on; null is the start. */
  head: number | null;
  /** What the agent is told along with its next prompt. */
  notes: readonly string[];
  /** Left out when only files were restored. */
  conversation?: Conversation | null;
}

/** After a rollback, an undo or a redo: the agent is between prompts, at another point of its history. */
export function noteRestored(recording: Recording, { head, notes, conversation }: Restored): void {
  update(recording, { head, notes, open: null, betweenPrompts: true, waiting: false, suspended: false });
  if (conversation !== undefined) update(recording, { conversation, rewound: true, harness: {} });
}

/** A new agent goes on from a turn of the history that was copied for it. */
export function noteBranched(recording: Recording, { head, notes, conversation }: Required<Restored>): void {
  update(recording, { open: null, head, notes, conversation });
}

/** The folder of its source's harness, which the copied log names, is none of another harness. */
export function forgetHome(recording: Recording): void {
  update(recording, { home: null });
}

/** A new branch opens its pane beside that of its source. */
export function notePane(recording: Recording, pane: Recording['state']['pane']): void {
  update(recording, { pane });
}

/** A new branch that has nothing to run yet. */
export function noteNotStarted(recording: Recording, message: string): void {
  recording.emit({ event: 'stopped', reason: 'not_started', message });
}

/** Adds what a user did to the agent's log. */
export function logOperation(recording: Recording, event: OperationEvent): void {
  recording.emit(event);
}
