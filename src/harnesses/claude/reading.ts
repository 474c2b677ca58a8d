import type { Recording } from '../../core/agent/recording';
import { noteUsage, type Usage } from '../../core/agent/turns';
import { editMemory, type Memory } from '../../core/runtime/hooks/memory';
import { sizeOf } from '../../core/runtime/hooks/session';
import { blockUntil } from '../../data/os/waiting';
import { readLines } from '../../data/store/transcripts';
import { answeredCalls, type Message, messagesIn, tokensOf } from './transcript';

/** Claude Code writes its transcript about a tenth of a second after the fact. */
const LAG_MS = 2000;

type Test = (messages: Message[]) => boolean;

interface News extends Usage {
  reply?: string;
  offset: number;
  isComplete: boolean;
}

function isOurs({ timestamp = '' }: Message, { since }: Memory): boolean {
  return !(Date.parse(timestamp) < since);
}

export function unread(memory: Readonly<Memory>, file: string): { messages: Message[]; offset: number } {
  const { lines, offset } = readLines(file, memory.read[file]?.offset ?? 0, sizeOf(file));
  return { messages: messagesIn(lines).filter((message) => isOurs(message, memory)), offset };
}

/** What a transcript gained since it was last read, once that passes `test`. */
function takeNews(memory: Memory, file: string, test?: Test): News {
  let found = unread(memory, file);
  const isComplete = (): boolean => {
    if (sizeOf(file) > found.offset) found = unread(memory, file);
    return test?.(found.messages) ?? true;
  };
  const counted = memory.read[file]?.counted;
  const passed = blockUntil(isComplete, memory.lagging ? 0 : LAG_MS);
  const replies = found.messages.filter(({ type, message }) => type === 'assistant' && message.id !== counted);
  const last = replies.at(-1)?.message;
  memory.read[file] = { offset: found.offset, counted: last?.id ?? counted };
  const reply = replies.flatMap(({ message }) => message.content.flatMap(({ text }) => text ?? [])).join('\n');
  return { tokens: tokensOf(replies), model: last?.model, reply, offset: found.offset, isComplete: passed };
}

export const endsWithAnswer: Test = (messages) => {
  const last = messages.at(-1);
  return last?.type === 'assistant' && last.message.content.some(({ type }) => type === 'text');
};

/** Learns the open turn's usage, reply and place. It waits for the results of `calls`, or for what passes a test. */
export function readTurn(recording: Recording, until?: string[] | Test): void {
  const memory = editMemory(recording);
  const { transcript: file } = memory;
  if (!file) return;
  const calls = Array.isArray(until) ? until : undefined;
  const hasResults: Test = (messages) => calls?.every((id) => answeredCalls(messages).includes(id)) ?? true;
  const { offset, isComplete, ...end } = takeNews(memory, file, Array.isArray(until) ? hasResults : until);
  if (until) memory.lagging = !isComplete;
  const mark = isComplete ? undefined : calls?.join(' ');
  memory.end = { ...end, reply: end.reply?.slice(0, 4000), conversation: { file, bytes: offset, mark } };
}

export function countSubagent(recording: Recording, id: string, test?: Test): void {
  const memory = editMemory(recording);
  const file = memory.transcript?.replace(/\.jsonl$/, `/subagents/agent-${id}.jsonl`);
  const { tokens, model } = file && sizeOf(file) ? takeNews(memory, file, test) : ({} as Usage);
  if (tokens) noteUsage(recording, { tokens, model });
}
