import { refOf } from '../../data/os/processes';
import { type AuditEvent, abridge, EVENT_FIELDS } from '../../domain/events';
import type { Recording } from './recording';
import { endSession, startSession } from './sessions';
import { askPerson, endRun, endTurn, noteAnswer, noteUsage, startTurn, toolCall, toolResult } from './turns';

/** Events that say what we did. From outside they would make the timeline untrue. */
const OURS = new Set([
  ...['rollback', 'undo', 'redo', 'merge', 'branch', 'branched', 'checkpoint', 'enabled', 'disabled', 'unrecorded'],
  ...['supervised', 'launched', 'exited', 'stopping', 'stopped', 'dismissed', 'paused', 'pause_requested', 'resumed'],
  ...['message_queued', 'message_delivered', 'messages_dropped'],
]);
const KNOWN_FIELDS = new Set([...EVENT_FIELDS, 'agent', 'stats']);

export function isReportable({ event }: AuditEvent): boolean {
  return event !== '' && event.length <= 200 && !OURS.has(event);
}

/** Records an event that another program wrote. We give it its time and its turn; fields that we do not know are kept. */
export function recordReported(recording: Recording, event: AuditEvent, raw: object): void {
  // A key of digits would be written before `ts`, and every line must begin with that.
  const unknown = Object.entries(raw).filter(([key]) => !KNOWN_FIELDS.has(key) && !/^\d+$/.test(key));
  const extra = Object.fromEntries(unknown.map(([key, value]) => [key, abridge(value)]));
  const error = event.error === true ? (event.message ?? 'failed') : event.error || undefined;
  if (event.prompt !== undefined) recording.state.prompt = { text: String(abridge(event.prompt)), cause: event.cause };
  switch (event.event) {
    case 'session_start':
      startSession(recording, { process: event.pid ? refOf(event.pid) : null }, extra);
      break;
    case 'turn_start':
      startTurn(recording, extra);
      break;
    case 'tool_call':
      toolCall(recording, { ...event, tool: event.tool ?? 'tool' }, extra);
      break;
    case 'tool_result':
      toolResult(recording, { ...event, error: error !== undefined, message: error }, extra);
      break;
    case 'turn_end':
      endTurn(recording, { ...event, error }, extra);
      break;
    case 'agent_end':
      endRun(recording, { error }, extra);
      break;
    case 'session_shutdown':
      endSession(recording, extra);
      break;
    case 'usage':
      noteUsage(recording, event);
      break;
    case 'waiting':
      askPerson(recording, event.message ?? 'a question');
      break;
    case 'answered':
      noteAnswer(recording);
      break;
    default:
      recording.log(event.event, { message: abridge(event.message), error: abridge(event.error), ...extra });
  }
}
