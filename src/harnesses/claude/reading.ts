import { join } from 'node:path';
import { editMemory, type Memory, type SessionMemory } from '../../core/harness/hooks/memory';
import type { Recording } from '../../core/record/recording';
import { noteReplyUsage, noteUsage } from '../../core/record/spending';
import { sizeOf } from '../../data/os/files';
import { blockUntil } from '../../data/os/waiting';
import { readLines } from '../../data/store/transcripts';
import type { Tokens } from '../../domain/events';
import { addTokens, NO_TOKENS, subtractTokens, type Usage } from '../../domain/usage';
import { subagentsFolder, subagentTranscript, subagentTranscripts } from './subagents';
import {
  answeredCalls,
  type MessageLine,
  messagesIn,
  repliesIn,
  sideCallsIn,
  tokensSince,
  totalsUpTo,
} from './transcript';

/** Claude Code writes its transcript about a tenth of a second after the fact. */
export const LAG_MS = 2000;

type Test = (messages: MessageLine[]) => boolean;

interface News {
  /** One for each request. */
  usages: Usage[];
  reply: string;
  offset: number;
  isComplete: boolean;
}

function isOurs({ timestamp = '' }: { timestamp?: string }, { since }: Memory): boolean {
  return !(Date.parse(timestamp) < since);
}

export function unread(memory: Readonly<Memory>, file: string): { messages: MessageLine[]; offset: number } {
  const { lines, offset } = readLines(file, memory.read[file]?.offset ?? 0);
  return { messages: messagesIn(lines).filter((message) => isOurs(message, memory)), offset };
}

function tally({ counted }: SessionMemory, { model = '', tokens = NO_TOKENS }: Usage): void {
  if (counted) counted[model] = addTokens(counted[model] ?? NO_TOKENS, tokens);
}

/** What a transcript gained since it was last read, once that passes `test`. */
function takeNews(memory: Memory, file: string, test?: Test): News {
  let found = unread(memory, file);
  const isComplete = (): boolean => {
    if (sizeOf(file) > found.offset) found = unread(memory, file);
    return test?.(found.messages) ?? true;
  };
  const passed = blockUntil(isComplete, memory.lagging ? 0 : LAG_MS);
  const { counted, tokens: before } = memory.read[file] ?? {};
  const replies = repliesIn(found.messages);
  // The last read may have come in the middle of a reply, whose later lines have more output tokens.
  const usages = replies.map(({ id, tokens, model }) => ({
    model,
    tokens: id === counted ? tokensSince(before, tokens) : tokens,
  }));
  for (const usage of usages) tally(memory, usage);
  const last = replies.at(-1);
  memory.read[file] = { offset: found.offset, counted: last?.id ?? counted, tokens: last?.tokens ?? before };
  const blocks = found.messages.flatMap(({ type, message }) => (type === 'assistant' ? message.content : []));
  const reply = blocks.flatMap(({ text }) => text ?? []).join('\n');
  return { usages, reply, offset: found.offset, isComplete: passed };
}

export const hasReply: Test = (messages) => messages.some(({ type }) => type === 'assistant');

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
  const { offset, isComplete, usages, reply } = takeNews(memory, file, Array.isArray(until) ? hasResults : until);
  for (const usage of usages) noteReplyUsage(recording, usage);
  if (until) memory.lagging = !isComplete;
  const mark = isComplete ? undefined : calls?.join(' ');
  memory.end = { reply: reply.slice(0, 4000), conversation: { file, bytes: offset, mark } };
  countEarlierSession(recording);
  countSideCalls(recording);
}

/** When the usage limit that has just refused a request resets. The hook has that only in words. */
export function resetOfLimit(recording: Recording): number | undefined {
  const memory = editMemory(recording);
  const { transcript: file } = memory;
  const refusal = (): MessageLine | undefined =>
    file ? unread(memory, file).messages.findLast(({ isApiErrorMessage }) => isApiErrorMessage) : undefined;
  blockUntil(() => refusal() !== undefined, memory.lagging ? 0 : LAG_MS);
  const seconds = refusal()?.quotaLimits?.resetsAt;
  return seconds && seconds * 1000;
}

function countFile(recording: Recording, file: string | undefined, test?: Test): void {
  if (!file || !sizeOf(file)) return;
  for (const usage of takeNews(editMemory(recording), file, test).usages) noteUsage(recording, usage);
}

export function countSubagent(recording: Recording, id: string, test: Test): void {
  countFile(recording, subagentTranscript(editMemory(recording), id), test);
}

function sideCallsFile(memory: Readonly<Memory>): string | undefined {
  const folder = subagentsFolder(memory);
  return folder && join(folder, 'model-calls/calls.jsonl.record');
}

export function hasNewSideCalls(memory: Readonly<Memory>): boolean {
  const file = sideCallsFile(memory);
  return !!file && sizeOf(file) > (memory.read[file]?.offset ?? 0);
}

/** Counts the requests that Claude Code makes for itself, such as a compaction. They have a file of their own. */
export function countSideCalls(recording: Recording): void {
  const memory = editMemory(recording);
  const file = sideCallsFile(memory);
  if (!file || !hasNewSideCalls(memory)) return;
  const { offset: start = 0, asked = {} } = memory.read[file] ?? {};
  const { lines, offset } = readLines(file, start);
  // One line names the model of a request, and a later one what it used.
  for (const { source, model, tokens } of sideCallsIn(lines).filter((call) => isOurs(call, memory))) {
    if (model) asked[source] = model;
    tally(memory, { tokens, model: asked[source] });
    noteUsage(recording, { tokens, model: asked[source] });
  }
  memory.read[file] = { offset, asked };
}

/** Some requests, such as that for a session's title, show only in the totals that Claude Code writes as it leaves. */
function countByTotals(recording: Recording, memory: SessionMemory): void {
  const { transcript: file, inherited, counted } = memory;
  if (!file || !counted) return;
  const [before, now] = [totalsUpTo(file, inherited), totalsUpTo(file, sizeOf(file))];
  const sum = (byModel: Record<string, Tokens>): Tokens => Object.values(byModel).reduce(addTokens, NO_TOKENS);
  let missing = subtractTokens(sum(now), addTokens(sum(before), sum(counted)));
  for (const [model, total] of Object.entries(now)) {
    const unseen = subtractTokens(total, addTokens(before[model] ?? NO_TOKENS, counted[model] ?? NO_TOKENS));
    // The totals may spell a model otherwise than its replies do, so no more is counted than is missing in all.
    const tokens = subtractTokens(unseen, subtractTokens(unseen, missing));
    missing = subtractTokens(missing, tokens);
    tally(memory, { tokens, model });
    noteUsage(recording, { tokens, model });
  }
}

function countEarlierSession(recording: Recording): void {
  const memory = editMemory(recording);
  if (memory.earlier) countByTotals(recording, memory.earlier);
  memory.earlier = undefined;
}

/** When a session ends, or its process does: counts every request that no hook has. */
export function countTheRest(recording: Recording): void {
  const memory = editMemory(recording);
  for (const file of [memory.transcript, ...subagentTranscripts(memory)]) countFile(recording, file);
  countSideCalls(recording);
  countEarlierSession(recording);
  countByTotals(recording, memory);
}
