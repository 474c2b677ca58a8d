import { statOf } from '../../../data/os/files';
import { isAlive } from '../../../data/os/processes';
import type { Recording } from '../../agent/recording';
import { endSession, keepForHarness, noteConversation, noteServer, startSession } from '../../agent/sessions';
import type { Identity } from '../identity';
import { ensureSupervisor } from '../supervisor/start';
import type { Hook, HookAdapter } from './adapter';
import { memoryOf } from './memory';
import { harnessProcess } from './owner';

export function sizeOf(file: string): number {
  return statOf(file)?.size ?? 0;
}

/** Makes the hook's session the agent's own, unless it is that already. */
export function openSession(recording: Recording, adapter: HookAdapter, hook: Hook, identity?: Identity): void {
  const { state } = recording;
  const { payload, process } = hook;
  const { session_id: session, transcript_path: file } = payload;
  const isSameProcess = process ? state.claimed && state.process?.pid === process.pid : isAlive(state.server ?? null);
  if (isSameProcess && memoryOf(state).session === session) return;
  const inherited = file ? sizeOf(file) : 0;
  const hasBegun = file !== undefined && adapter.hasBegun(file);
  // A fork has no transcript of its own before its first prompt, and until then our cut is its conversation.
  const isFork = !hasBegun && !state.claimed && state.conversation?.origin !== undefined && !identity;
  if (!isFork) noteConversation(recording, file ? { file, bytes: hasBegun ? inherited : 0 } : null);
  const oneShot = process !== null && identity !== undefined && adapter.modeOf(payload, process) === 'headless';
  identity?.introduce(recording, { headless: oneShot });
  startSession(recording, { process, oneShot });
  noteServer(recording, process ? null : harnessProcess());
  const read = file ? { [file]: { offset: inherited } } : {};
  keepForHarness(recording, {
    session,
    transcript: file,
    since: Date.now(),
    inherited,
    read,
    spentBefore: state.spent.cost,
  });
  // No hook tells of an interruption or of an answered dialog: that takes a process that watches.
  if (identity && process && !oneShot) ensureSupervisor(recording);
}

/** Moves the conversation from our cut to the fork's own transcript, once the model has answered in it. */
export function followFork(recording: Recording): void {
  const { state } = recording;
  const { transcript: file } = memoryOf(state);
  if (file && state.conversation?.origin && sizeOf(file)) noteConversation(recording, { file, bytes: sizeOf(file) });
}

/** `settle` records what the session's last hooks left open. */
export function closeSession({ record, payload }: Hook, settle: (recording: Recording) => void): void {
  const isLeaving = payload.reason !== 'clear' && payload.reason !== 'resume';
  record((recording) => {
    if (memoryOf(recording.state).session !== payload.session_id) return;
    if (!recording.state.intent) settle(recording);
    if (isLeaving) endSession(recording);
    noteServer(recording, null);
  });
}
