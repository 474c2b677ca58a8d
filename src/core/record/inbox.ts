import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { logError } from '../../data/os/debug-log';
import { readIfSound, writeDocument } from '../../data/os/documents';
import { forEachEvent } from '../../data/store/audit-tail';
import type { AgentPaths } from '../../data/store/paths';
import { isFree } from '../../domain/agent-state';
import { commandIn, describePrompt, isMode, isPlainText, type Prompt, PromptSchema } from '../../domain/prompt';
import { Refusal } from '../../domain/refusal';
import { logSize, readState } from '../fleet/state';
import { isPaused } from './gate';
import { keepImages } from './images';
import { noteContext, noteNextSettings } from './readings';
import { type Recording, recordSafely } from './recording';

const InboxMessageSchema = v.object({
  ...PromptSchema.entries,
  /** A message with an id is queued only once, however often it is sent. */
  id: v.optional(v.string()),
  /** It does not wait for the end of the prompt: it comes after the running tool, or ends that tool. */
  urgency: v.optional(v.picklist(['now', 'interrupt'])),
});
export type InboxMessage = v.InferOutput<typeof InboxMessageSchema>;

const InboxSchema = v.object({
  version: v.literal(1),
  messages: v.array(InboxMessageSchema),
  seen: v.array(v.string()),
  /** What was dropped since a person last sent a message. */
  dropped: v.optional(v.array(InboxMessageSchema)),
});
type Inbox = v.InferOutput<typeof InboxSchema>;

const MOST_MESSAGES = 100;
const REMEMBERED_IDS = 200;

/** The messages that the log shows as queued and not yet delivered. Under the killswitch it has no texts. */
function loggedMessages(agent: AgentPaths): InboxMessage[] {
  const { inbox, recording } = readState(agent);
  const { queued } = inbox;
  if (!queued || !recording) return [];
  let messages: InboxMessage[] = [];
  forEachEvent(agent.audit, 0, logSize(agent.audit), (event) => {
    if (event.event === 'message_queued' && event.prompt !== undefined)
      messages.push(v.parse(PromptSchema, { ...event, text: event.prompt }));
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

/** An urgent message overtakes other prompts, but no change of mode or model that is next: it may allow less. */
export function placeOfUrgent(messages: readonly InboxMessage[]): number {
  const lastUrgent = messages.findLastIndex(({ urgency }) => urgency);
  const next = messages.findIndex(({ text }, at) => at > lastUrgent && text !== '');
  return next < 0 ? messages.length : next;
}

function saveQueued(recording: Recording, inbox: Inbox, added: InboxMessage): void {
  writeDocument(recording.agent.file('inbox.json'), inbox);
  const { text, ...rest } = v.parse(PromptSchema, added);
  recording.emit({ event: 'message_queued', prompt: text, ...rest, queued: inbox.messages.length });
}

export function queueMessage(recording: Recording, given: InboxMessage): void {
  const { agent } = recording;
  const inbox = readInbox(agent);
  if (given.id && inbox.seen.includes(given.id)) return;
  if (inbox.messages.length >= MOST_MESSAGES) {
    throw new Refusal('inbox_full', `${agent.name} has ${MOST_MESSAGES} messages waiting.`, 'Wait for it, or stop it.');
  }
  const message = { ...given, images: keepImages(agent, given.images) };
  // An urgent message overtakes others only in the middle of a prompt, so it never comes before the agent's task.
  const overtakes = message.urgency && recording.state.turn.stage !== 'rest';
  const at = overtakes ? placeOfUrgent(inbox.messages) : inbox.messages.length;
  inbox.messages.splice(at, 0, { ...message, id: message.id ?? crypto.randomUUID().slice(0, 8) });
  if (!message.cause) inbox.dropped = undefined;
  if (message.id) inbox.seen = [...inbox.seen, message.id].slice(-REMEMBERED_IDS);
  saveQueued(recording, inbox, message);
}

/** A message may have no id, as when it was rebuilt from the log. Its text then names it. */
function idOf({ id, text }: InboxMessage): string {
  return id ?? createHash('sha1').update(text).digest('hex').slice(0, 8);
}

/** What waits for the agent, oldest first. It reads one small file, and takes no lock. */
export function queuedMessages(agent: AgentPaths): (InboxMessage & { id: string })[] {
  return readInbox(agent).messages.map((message) => ({ ...message, id: idOf(message) }));
}

/** What `clearInbox` would drop now. It takes no lock. */
export function unseenMessages(agent: AgentPaths): InboxMessage[] {
  return [readState(agent).inbox.prompt ?? [], readInbox(agent).messages].flat();
}

/** Takes a message out of the queue, if it is still there. */
export function withdrawMessage(recording: Recording, id: string): InboxMessage | undefined {
  const inbox = readInbox(recording.agent);
  const message = inbox.messages.find((candidate) => idOf(candidate) === id);
  if (!message) return undefined;
  inbox.messages = inbox.messages.filter((other) => other !== message);
  writeDocument(recording.agent.file('inbox.json'), inbox);
  recording.emit({ event: 'message_withdrawn', prompt: message.text, queued: inbox.messages.length });
  const { state } = recording;
  if (state.phase.name === 'pending' && isFree(state) && !inbox.messages.length) recording.emit({ event: 'idle' });
  return message;
}

export function hasMessage(agent: AgentPaths): boolean {
  return readInbox(agent).messages.length > 0 && !isPaused(agent);
}

export function hasUrgentMessage(agent: AgentPaths, urgency: InboxMessage['urgency']): boolean {
  return readInbox(agent).messages.some((message) => message.urgency === urgency);
}

/** Claims messages as one prompt, unless the agent is being held. That is then the prompt of the next turn. */
function take(recording: Recording, choose: (messages: InboxMessage[]) => InboxMessage[]): Prompt | undefined {
  const { agent, state } = recording;
  const inbox = readInbox(agent);
  const taken = state.hold || isPaused(agent) ? [] : choose(inbox.messages);
  if (!taken[0]) return undefined;
  inbox.messages = inbox.messages.filter((message) => !taken.includes(message));
  writeDocument(agent.file('inbox.json'), inbox);
  const prompt = v.parse(PromptSchema, { ...taken[0], text: taken.map(({ text }) => text).join('\n\n') });
  const { mode, model } = prompt;
  if (mode || model) recording.changeSpec({ ...(mode && { mode }), ...(model && { model }) });
  const unseen = state.inbox.prompt && state.turn.stage !== 'rest' ? `${state.inbox.prompt.text}\n\n` : '';
  recording.note({ event: 'prompt_handed', prompt: { ...prompt, text: unseen + prompt.text } });
  recording.emit({ event: 'message_delivered', queued: inbox.messages.length });
  return prompt;
}

/** The oldest message, for an agent at rest. Urgent texts that follow each other go together. */
export function takeMessage(recording: Recording): Prompt | undefined {
  return take(recording, (messages) => {
    const ordinary = messages.findIndex((message) => !message.urgency || !isPlainText(message));
    return messages.slice(0, ordinary < 0 ? undefined : Math.max(1, ordinary));
  });
}

/** The messages that were sent with `--now`, for an agent between two turns. Those over `most` characters wait. */
export function takeSteering(recording: Recording, most = Number.POSITIVE_INFINITY): string | undefined {
  if (!recording.state.inbox.queued) return undefined;
  return take(recording, (messages) => {
    const urgent = messages.filter((message) => message.urgency === 'now' && isPlainText(message));
    const lengthUpTo = (at: number): number =>
      urgent.slice(0, at + 1).reduce((sum, { text }) => sum + text.length + 2, 0);
    return urgent.filter((_, at) => lengthUpTo(at) <= most);
  })?.text;
}

/** Reverses `takeSteering`, which added the text to the next turn's prompt. */
function putBack(recording: Recording, text: string): void {
  const { inbox, hold, dismissal } = recording.state;
  const { prompt } = inbox;
  // A stop or a rollback drops the message itself, and says so.
  if (hold || dismissal) return;
  if (prompt?.text.endsWith(text)) {
    const earlier = prompt.text.slice(0, -text.length).trimEnd();
    recording.note(
      earlier ? { event: 'prompt_handed', prompt: { ...prompt, text: earlier } } : { event: 'prompt_dropped' },
    );
  }
  queueMessage(recording, { text, cause: prompt?.cause, urgency: 'now' });
}

/** Hands over the messages that were sent with `--now`. If the harness refuses them, they wait for the next chance. */
export async function steerThrough(agent: AgentPaths, hand: (text: string) => Promise<unknown>): Promise<void> {
  const text = recordSafely(agent, takeSteering);
  if (text === undefined) return;
  try {
    await hand(text);
  } catch (error) {
    logError(`steering ${agent.name}`, error);
    recordSafely(agent, (recording) => putBack(recording, text));
  }
}

function drop(recording: Recording, inbox: Inbox, messages: InboxMessage[]): void {
  inbox.dropped = [...(inbox.dropped ?? []), ...messages].slice(-MOST_MESSAGES);
  writeDocument(recording.agent.file('inbox.json'), inbox);
  const prompts = messages.map(describePrompt);
  recording.emit({ event: 'messages_dropped', count: prompts.length, prompts, queued: inbox.messages.length });
}

/** The prompt that was handed to the harness, and that no turn has begun on. */
function takeUnseen(recording: Recording): InboxMessage[] {
  const { prompt } = recording.state.inbox;
  recording.note({ event: 'prompt_dropped' });
  return prompt ? [prompt] : [];
}

/** Another prompt has come before the one that was handed to the harness, which is the first to wait again. */
export function requeueUnseen(recording: Recording): void {
  const [prompt] = takeUnseen(recording);
  if (!prompt) return;
  const inbox = readInbox(recording.agent);
  inbox.messages.unshift(prompt);
  saveQueued(recording, inbox, prompt);
}

/** The harness has ended its work without a turn on a message that it was handed. */
export function dropUnseen(recording: Recording): void {
  const unseen = takeUnseen(recording);
  if (unseen.length) drop(recording, readInbox(recording.agent), unseen);
}

/**
 * The harness is done with a prompt that began no turn: a command such as `/compact`, or a change of mode or model.
 * With an `error` it could not take that prompt, which the user then gets back as a draft.
 */
export function noteHandled(recording: Recording, error?: string): void {
  const { prompt } = recording.state.inbox;
  if (!prompt) return;
  if (error) {
    const { mode, model } = recording.state;
    // The next launch must not try again what has failed.
    if (prompt.mode && mode) recording.changeSpec({ mode: isMode(mode) ? mode : undefined });
    if (prompt.model) recording.changeSpec({ model: model ?? undefined });
    dropUnseen(recording);
  }
  recording.emit({ event: 'handled', prompt: describePrompt(prompt), isCommand: prompt.isCommand, error });
}

/** A change of mode or model alone needs no process, and nor does a headless `/clear`: the next launch has it. */
export function takeBareSettings(recording: Recording): void {
  const isClear = ({ isCommand, text }: Prompt): boolean =>
    !!isCommand && recording.state.launch.oneShot && commandIn(text)?.name === 'clear';
  for (;;) {
    const [next] = readInbox(recording.agent).messages;
    const prompt = next && (next.text === '' || isClear(next)) && takeMessage(recording);
    if (!prompt) return;
    if (isClear(prompt)) {
      recording.note({ event: 'rewind_followed', conversation: null });
      noteContext(recording, null);
    }
    noteNextSettings(recording, prompt);
    noteHandled(recording);
  }
}

/** Drops the messages that the model has not seen, and returns them. The log and the status tell of it. */
export function clearInbox(recording: Recording): InboxMessage[] {
  const inbox = readInbox(recording.agent);
  const dropped = [...takeUnseen(recording), ...inbox.messages.splice(0)];
  if (dropped.length || recording.state.inbox.queued) drop(recording, inbox, dropped);
  return dropped;
}

/** What the agent must be told along with the prompt that it is about to answer. */
export function takeNotes(recording: Recording): string | undefined {
  const { notes } = recording.state.inbox;
  recording.note({ event: 'notes_told' });
  return notes.length ? `[mission-control] ${notes.join('\n')}` : undefined;
}
