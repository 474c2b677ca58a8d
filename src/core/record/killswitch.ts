import { writeFileSync } from 'node:fs';
import { readText, remove } from '../../data/os/files';
import { type AgentEvent, parseEvent, parseJson } from '../../domain/events';
import type { Recording } from './recording';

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
