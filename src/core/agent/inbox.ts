import * as v from 'valibot';
import { readDocument, writeDocument } from '../../data/store/documents';
import type { AgentPaths } from '../../data/store/paths';
import { Refusal } from '../../domain/refusal';
import { isPaused } from './gate';
import type { Recording } from './recording';

const MessageSchema = v.object({
  text: v.string(),
  /** What sent a message that no person typed. */
  cause: v.optional(v.string()),
  /** A message with an id is queued only once, however often it is sent. */
  id: v.optional(v.string()),
});
export type Message = v.InferOutput<typeof MessageSchema>;

const InboxSchema = v.object({ version: v.literal(1), messages: v.array(MessageSchema), seen: v.array(v.string()) });
type Inbox = v.InferOutput<typeof InboxSchema>;

const MOST_MESSAGES = 100;
const REMEMBERED_IDS = 200;

export function readInbox(agent: AgentPaths): Inbox {
  return readDocument(agent.file('inbox.json'), InboxSchema) ?? { version: 1, messages: [], seen: [] };
}

export function queueMessage(recording: Recording, message: Message): void {
  const { agent } = recording;
  const inbox = readInbox(agent);
  if (message.id && inbox.seen.includes(message.id)) return;
  if (inbox.messages.length >= MOST_MESSAGES) {
    throw new Refusal('inbox_full', `${agent.name} has ${MOST_MESSAGES} messages waiting.`, 'Wait for it, or stop it.');
  }
  inbox.messages.push(message);
  if (message.id) inbox.seen = [...inbox.seen, message.id].slice(-REMEMBERED_IDS);
  writeDocument(agent.file('inbox.json'), inbox);
  recording.log('message_queued', { prompt: message.text, cause: message.cause, queued: inbox.messages.length });
}

export function hasMessage(agent: AgentPaths): boolean {
  return readInbox(agent).messages.length > 0 && !isPaused(agent);
}

/** Claims the oldest message, unless the agent is being held. It is then the prompt of the next turn. */
export function takeMessage(recording: Recording): string | undefined {
  const { agent, state } = recording;
  const inbox = readInbox(agent);
  const message = state.intent || isPaused(agent) ? undefined : inbox.messages.shift();
  if (!message) return undefined;
  writeDocument(agent.file('inbox.json'), inbox);
  state.prompt = { text: message.text, cause: message.cause };
  recording.log('message_delivered', { queued: inbox.messages.length });
  return message.text;
}

/** Drops the waiting messages. Their text stays in the audit log. */
export function clearInbox(recording: Recording): void {
  const inbox = readInbox(recording.agent);
  const count = inbox.messages.splice(0).length;
  recording.state.prompt = null;
  if (!count) return;
  writeDocument(recording.agent.file('inbox.json'), inbox);
  recording.log('messages_dropped', { count, queued: 0 });
}

/** What the agent must be told along with the prompt that it is about to answer. */
export function takeNotes({ state }: Recording): string | undefined {
  const notes = state.notes.splice(0);
  return notes.length ? `[mission-control] ${notes.join('\n')}` : undefined;
}
