import { basename } from 'node:path';
import { sizeOf } from '../../../data/os/files';
import { inspectProcess, isAlive, refOf } from '../../../data/os/processes';
import type { ProcessRef } from '../../../domain/process';
import type { Recording } from '../../record/recording';
import { endSession, noteConversation, startSession } from '../../record/sessions';
import { chosenHome } from '../folders';
import type { Identity } from '../identity';
import type { Hook, HookAdapter, Payload } from './adapter';
import { editMemory, memoryOf } from './memory';

const SHELL = /^-?(ba|da|z|k|a|fi|c|tc)?sh$/;

/** Only shells stand between a harness and its hook. */
export function harnessProcess(): ProcessRef {
  let info = inspectProcess(process.ppid);
  while (info && SHELL.test(basename(info.command))) info = inspectProcess(info.parent);
  return info ? { pid: info.pid, start: info.start } : refOf(process.ppid);
}

/** Makes the hook's session the agent's own, unless it is that already. Says whether it now needs a supervisor. */
export function openSession(recording: Recording, adapter: HookAdapter, hook: Hook, identity?: Identity): boolean {
  const { state } = recording;
  const { payload, process } = hook;
  const { session_id: session, transcript_path: file } = payload;
  const isSameProcess = process ? state.process?.claimed && state.process.pid === process.pid : isAlive(state.server);
  if (isSameProcess && memoryOf(state).session === session) return false;
  const { transcript, inherited: length, counted } = memoryOf(state);
  const earlier = isSameProcess ? { transcript, inherited: length, counted } : undefined;
  const inherited = file ? sizeOf(file) : 0;
  const hasBegun = file !== undefined && adapter.hasBegun(file);
  // A fork has no transcript of its own before its first prompt, and until then our cut is its conversation.
  const isFork = !hasBegun && !state.process?.claimed && state.conversation?.origin !== undefined && !identity;
  if (!isFork) noteConversation(recording, file ? { file, bytes: hasBegun ? inherited : 0 } : null);
  // A fork that the user makes starts with the totals of its source, which its own transcript does not show yet.
  const hasBaseline =
    payload.hook_event_name === 'SessionStart' &&
    (hasBegun || isFork || /^(startup|clear)$/.test(payload.source ?? ''));
  const oneShot = process !== null && identity !== undefined && adapter.modeOf(payload, process) === 'headless';
  identity?.introduce(recording, { headless: oneShot });
  startSession(recording, { process, oneShot, home: adapter.folders && chosenHome(adapter.folders()) });
  recording.note({ event: 'served', by: process ? null : harnessProcess() });
  const read = file ? { [file]: { offset: inherited } } : {};
  const memory = {
    session,
    transcript: file,
    since: Date.now(),
    inherited,
    counted: hasBaseline ? {} : undefined,
    earlier,
    read,
  };
  recording.note({ event: 'memory_kept', memory });
  // No hook tells of an interruption or of an answered dialog: that takes a process that watches.
  return identity !== undefined && process !== null && !oneShot;
}

/** A harness that moves to another folder may take its transcript along, with those of its subagents. */
export function followTranscript(
  recording: Recording,
  { session_id: session, transcript_path: file, agent_id: subagent }: Payload,
): void {
  const { transcript: old, session: known } = memoryOf(recording.state);
  if (subagent || !file || !old || file === old || session !== known) return;
  const memory = editMemory(recording);
  const stem = (path: string): string => path.replace(/\.jsonl$/, '');
  const moved = (path: string): string =>
    path.startsWith(stem(old)) ? stem(file) + path.slice(stem(old).length) : path;
  memory.transcript = file;
  memory.read = Object.fromEntries(Object.entries(memory.read).map(([path, place]) => [moved(path), place]));
  const { conversation } = recording.state;
  if (conversation?.file === old) noteConversation(recording, { ...conversation, file });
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
    // A supervisor settles it once the process is gone, and has the time for a checkpoint that this hook may lack.
    if (!recording.state.hold && !(isLeaving && isAlive(recording.state.supervisor))) settle(recording);
    if (isLeaving) endSession(recording);
    recording.note({ event: 'served', by: null });
  });
}
