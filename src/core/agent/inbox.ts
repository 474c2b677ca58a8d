import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { forEachEvent } from '../../data/store/audit-tail';
import { readIfSound, writeDocument } from '../../data/store/documents';
import type { AgentPaths } from '../../data/store/paths';
import { Refusal } from '../../domain/refusal';
import { isPaused } from './gate';
import type { Recording } from './recording';
import { logSize, readState } from './state';
import { update } from './update';

const MessageSchema = v.object({
  text: v.string(),
  /** What sent a message that no person typed. */
  cause: v.optional(v.string()),
  /** A message with an id is queued only once, however often it is sent. */
  id: v.optional(v.string()),
  /** It does not wait for the end of the prompt: it comes after the running tool, or ends that tool. */
  urgency: v.optional(v.picklist(['now', 'interrupt'])),
});
export type Message = v.InferOutput<typeof MessageSchema>;

const InboxSchema = v.object({ version: v.literal(1), messages: v.array(MessageSchema), seen: v.array(v.string()) });
type Inbox = v.InferOutput<typeof InboxSchema>;

const MOST_MESSAGES = 100;
const REMEMBERED_IDS = 200;

/** The messages that the log shows as queued and not yet delivered. Under the killswitch it has no texts. */
function loggedMessages(agent: AgentPaths): Message[] {
  const { queued, recording } = readState(agent);
  if (!queued || !recording) return [];
  let messages: Message[] = [];
  forEachEvent(agent.audit, 0, logSize(agent.audit), (event) => {
    if (event.event === 'message_queued' && event.prompt) messages.push({ text: event.prompt, cause: event.cause });
    else if (event.event === 'message_delivered') messages = event.queued ? messages.slice(-event.queued) : [];
    else if (event.event === 'message_withdrawn') messages = messages.filter(({ text }) => text !== event.prompt);
    else if (event.event === 'messages_dropped' || event.event === 'disabled') messages = [];
  });
  return messages.slice(-queued);
}

/** An inbox that is damaged or missing is rebuilt from the log. */
export function readInbox(agent: AgentPaths): Inbox {
  return (
    readIfSound(agent.file('inbox.json'), InboxSchema) ?? { version: 1, messages: loggedMessages(agent), seen: [] }
  );
}

export function queueMessage(recording: Recording, message: Message): void {
  const { agent } = recording;
  const inbox = readInbox(agent);
  if (message.id && inbox.seen.includes(message.id)) return;
  if (inbox.messages.length >= MOST_MESSAGES) {
    throw new Refusal('inbox_full', `${agent.name} has ${MOST_MESSAGES} messages waiting.`, 'Wait for it, or stop it.');
  }
  inbox.messages.push({ ...message, id: message.id ?? crypto.randomUUID().slice(0, 8) });
  if (message.id) inbox.seen = [...inbox.seen, message.id].slice(-REMEMBERED_IDS);
  writeDocument(agent.file('inbox.json'), inbox);
  recording.emit({
    event: 'message_queued',
    prompt: message.text,
    cause: message.cause,
    queued: inbox.messages.length,
  });
}

export type QueuedMessage = Message & { id: string };

/** An earlier version gave no id to a person's message, so its text has to name it. */
function idOf({ id, text }: Message): string {
  return id ?? createHash('sha1').update(text).digest('hex').slice(0, 8);
}

/** What waits for the agent, oldest first. It reads one small file, and takes no lock. */
export function queuedMessages(agent: AgentPaths): QueuedMessage[] {
  return readInbox(agent).messages.map((message) => ({ ...message, id: idOf(message) }));
}

/** Takes a message out of the queue, if it is still there. */
export function withdrawMessage(recording: Recording, id: string): Message | undefined {
  const inbox = readInbox(recording.agent);
  const message = inbox.messages.find((candidate) => idOf(candidate) === id);
  if (!message) return undefined;
  inbox.messages = inbox.messages.filter((other) => other !== message);
  writeDocument(recording.agent.file('inbox.json'), inbox);
  recording.emit({ event: 'message_withdrawn', prompt: message.text, queued: inbox.messages.length });
  return message;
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
  update(recording, { prompt: { text: message.text, cause: message.cause } });
  recording.emit({ event: 'message_delivered', queued: inbox.messages.length });
  return message.text;
}

/** Drops the waiting messages and returns them. Their text stays in the audit log. */
export function clearInbox(recording: Recording): Message[] {
  const inbox = readInbox(recording.agent);
  const dropped = inbox.messages.splice(0);
  update(recording, { prompt: null });
  if (!dropped.length && !recording.state.queued) return [];
  writeDocument(recording.agent.file('inbox.json'), inbox);
  recording.emit({ event: 'messages_dropped', count: dropped.length, queued: 0 });
  return dropped;
}

/** What the agent must be told along with the prompt that it is about to answer. */
export function takeNotes(recording: Recording): string | undefined {
  const { notes } = recording.state;
  update(recording, { notes: [] });
  return notes.length ? `[mission-control] ${notes.join('\n')}` : undefined;
}
