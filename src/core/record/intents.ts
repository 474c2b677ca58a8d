import { writeFileSync } from 'node:fs';
import { readText, remove } from '../../data/os/files';
import { type AgentEvent, parseEvent, parseJson } from '../../domain/events';
import { isPaused } from './gate';
import { clearInbox, type InboxMessage } from './inbox';
import { forgetQuestions } from './questions';
import type { Recording } from './recording';
import { countUnendedReply } from './spending';
import { removeSpentImages } from './spent-images';
import { checkpointNow, cutShort } from './turns';

/** How a stop, a pause, the killswitch, a rewind and a supervisor change an agent's record. core/runtime does the rest. */

/** No further turn may start. Returns the messages that were waiting, which are dropped. */
export function beginStop(recording: Recording): InboxMessage[] {
  recording.note({ event: 'held_for_stop' });
  const dropped = clearInbox(recording);
  recording.emit({ event: 'stopping' });
  return dropped;
}

/** Once its processes are gone: saves what it left. */
export function finishStop(recording: Recording): void {
  if (recording.state.turn.stage === 'open') cutShort(recording);
  else checkpointNow(recording, { kind: 'stop', subject: 'stop] stopped' }, 'saved');
  recording.note({ event: 'processes_ended' });
  if (isPaused(recording.agent)) endPause(recording);
  recording.emit({ event: 'stopped', reason: 'user' });
}

export function requestPause(recording: Recording): void {
  if (!isPaused(recording.agent)) recording.emit({ event: 'pause_requested' });
  writeFileSync(recording.agent.file('pause'), '');
}

export function endPause(recording: Recording): void {
  remove(recording.agent.file('pause'));
  recording.emit({ event: 'resumed' });
}

/** The last event of each kind, in order: enough to bring the status up to date. */
function lastOfEach(text: string): AgentEvent[] {
  const events = text.split('\n').flatMap((line) => parseEvent(parseJson(line)) ?? []);
  const last = new Map(events.map((event) => [event.event, event]));
  return events.filter((event) => last.get(event.event) === event);
}

export function switchRecording(recording: Recording, on: boolean): void {
  const { agent, state } = recording;
  if (on !== recording.isOff) return;
  if (!on) {
    recording.emit({ event: 'disabled' });
    writeFileSync(agent.file('killswitch'), '');
    return;
  }
  recording.flush();
  removeSpentImages(agent, state);
  const missed = lastOfEach(readText(agent.file('unrecorded.jsonl')) ?? '');
  remove(agent.file('killswitch'));
  remove(agent.file('unrecorded.jsonl'));
  recording.emit({ event: 'enabled' });
  for (const event of missed) recording.logLate({ event: 'unrecorded', missed: event });
  // A turn that began while recording was off has not moved the head.
  if (state.turn.stage === 'open' && state.head !== state.nextTurn - 1) {
    recording.note({ event: 'turn_logged_late' });
    recording.logLate({ event: 'turn_start' });
  }
}

/** Holds the agent for a rollback. `endsProcess` tells that its process is about to be ended, which is then no crash. */
export function beginRewind(recording: Recording, endsProcess: boolean): void {
  recording.note({ event: 'held_for_rewind' });
  if (endsProcess) recording.emit({ event: 'stopping' });
}

/** `wasInVain`: its process was ended, and then the rollback failed. */
export function finishRewind(recording: Recording, wasInVain: boolean): void {
  if (wasInVain) {
    cutShort(recording);
    recording.emit({ event: 'stopped', reason: 'rollback', message: 'interrupted for a rollback that did not happen' });
  }
  recording.note({ event: 'rewind_over' });
}

/** The harness's process has ended. `failure` says why, if it should not have. */
export function noteExit(recording: Recording, exit: { code: number | null; signal?: string }, failure?: string): void {
  // Launching again for the next message would only fail again.
  if (failure !== undefined) clearInbox(recording);
  forgetQuestions(recording);
  countUnendedReply(recording);
  recording.emit({ event: 'exited', ...exit, error: failure });
  if (recording.state.hold) return;
  cutShort(recording);
  recording.note({ event: 'cut_short' });
}
