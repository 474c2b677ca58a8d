import * as v from 'valibot';
import { refOf } from '../../data/os/processes';
import { MAX_REPORTED_TEXT } from '../../domain/bounds';
import { type AgentEvent, abridge, abridgeText, failureOf, lenient } from '../../domain/events';
import type { Recording } from './recording';
import { endSession, startSession } from './sessions';
import { noteUsage } from './spending';
import { askPerson, endRun, endTurn, MOST_TEXT, noteAnswer, startTurn, toolCall, toolResult } from './turns';

/** Events that say what we did. From outside they would make the timeline untrue. */
const OURS = new Set([
  ...['rollback', 'undo', 'redo', 'merge', 'branch', 'branched', 'checkpoint', 'enabled', 'disabled', 'unrecorded'],
  ...['supervised', 'launched', 'exited', 'stopping', 'stopped', 'dismissed', 'paused', 'pause_requested', 'resumed'],
  ...[
    'message_queued',
    'message_delivered',
    'message_withdrawn',
    'messages_dropped',
    'unobserved',
    'limit_watched',
    'limit_left',
  ],
]);
/** Fields that mean something in our log. A reported one is taken where its event has it, and else left out. */
const KNOWN_FIELDS = new Set([
  ...['event', 'ts', 'agent', 'turn', 'stats', 'tool', 'toolCallId', 'input', 'error', 'message', 'prompt', 'cause'],
  ...['reply', 'model', 'tokens', 'cost', 'toolResultCount', 'commit', 'files', 'added', 'removed', 'skipped'],
  ...['pid', 'pidStart', 'oneShot', 'signal', 'to', 'other', 'queued', 'lost', 'goesOn', 'isCommand'],
]);
/** Any reported event may bring the prompt of the next turn. */
const PromptSchema = v.object({ prompt: v.string(), cause: lenient(v.string()) });

const OutputSchema = v.object({ output: v.optional(v.unknown()), message: v.optional(v.unknown()) });

/** Such an agent has no transcript, so the log keeps its long texts for `show`. */
function outputOf(raw: object): unknown {
  const { output, message } = v.parse(OutputSchema, raw);
  const given = output ?? message;
  return typeof given === 'string' ? abridgeText(given, MAX_REPORTED_TEXT) : abridge(output);
}

function wholeReplyOf(reply = ''): string | undefined {
  return reply.length > MOST_TEXT ? abridgeText(reply, MAX_REPORTED_TEXT) : undefined;
}

export function isReportable(event: AgentEvent): boolean {
  return event.event === 'custom' ? event.name !== '' && event.name.length <= 200 : !OURS.has(event.event);
}

/** Records an event that another program wrote. We give it its time and its turn; fields that we do not know are kept. */
export function recordReported(recording: Recording, event: AgentEvent, raw: object): void {
  // A key of digits would be written before `ts`, and every line must begin with that.
  const unknown = Object.entries(raw).filter(([key]) => !KNOWN_FIELDS.has(key) && !/^\d+$/.test(key));
  const extra = Object.fromEntries(unknown.map(([key, value]) => [key, abridge(value)]));
  const error = ('error' in event && failureOf(event)) || undefined;
  const { success, output } = v.safeParse(PromptSchema, raw);
  if (success)
    recording.note({ event: 'prompt_handed', prompt: { text: abridgeText(output.prompt), cause: output.cause } });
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
      toolResult(
        recording,
        { ...event, error: error !== undefined, message: error },
        { ...extra, output: outputOf(raw) },
      );
      break;
    case 'turn_end':
      endTurn(recording, { ...event, error }, { ...extra, wholeReply: wholeReplyOf(event.reply) });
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
    default: {
      const message = 'message' in event && event.message !== undefined ? abridgeText(event.message) : undefined;
      const failure = 'error' in event ? event.error : undefined;
      const fields = { message, error: typeof failure === 'string' ? abridgeText(failure) : failure };
      recording.emit({ ...event, ...fields, turn: undefined }, extra);
    }
  }
}
