import * as v from 'valibot';
import { unknownFormat } from '../../core/runtime/conversation';
import { count, text } from '../../core/runtime/hooks/payload';
import { sizeOf } from '../../core/runtime/hooks/session';
import { readLines } from '../../data/store/transcripts';
import type { Conversation } from '../../domain/checkpoint';
import { parseJson, type Tokens } from '../../domain/events';

const UsageSchema = v.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const MessageSchema = v.object({
  type: v.picklist(['user', 'assistant']),
  uuid: v.string(),
  parentUuid: v.nullable(v.string()),
  timestamp: text,
  isApiErrorMessage: v.optional(v.unknown()),
  message: v.object({
    id: text,
    model: text,
    usage: v.fallback(v.optional(UsageSchema), undefined),
    content: v.fallback(v.array(v.object({ type: text, text, tool_use_id: text })), []),
  }),
});
export type Message = v.InferOutput<typeof MessageSchema>;

/** These would bring a queued prompt, a later place or the source's cost into a fork. */
const LeftOutSchema = v.object({ type: v.picklist(['queue-operation', 'last-prompt', 'cost-state']) });
const CostSchema = v.object({ type: v.literal('cost-state'), totalCostUSD: v.number() });

export function messagesIn(lines: string[]): Message[] {
  return lines.flatMap((line) => {
    const result = line.includes('"parentUuid"') ? v.safeParse(MessageSchema, parseJson(line)) : undefined;
    return result?.success ? [result.output] : [];
  });
}

export function hasBegun(file: string): boolean {
  return readLines(file, 0, sizeOf(file)).lines.some((line) => messagesIn([line]).length > 0);
}

export function answeredCalls(messages: Message[]): string[] {
  return messages.flatMap(({ message }) => message.content.flatMap(({ tool_use_id: id }) => id ?? []));
}

/** Each block of a reply is a line that repeats the reply's usage, so a reply counts once. */
export function tokensOf(replies: Message[]): Tokens | undefined {
  const usages = [...new Map(replies.map(({ message }) => [message.id, message.usage])).values()];
  const sum = (key: keyof typeof UsageSchema.entries): number =>
    usages.reduce((total, usage) => total + (usage?.[key] ?? 0), 0);
  if (!usages.length) return undefined;
  return {
    input: sum('input_tokens'),
    output: sum('output_tokens'),
    cacheRead: sum('cache_read_input_tokens'),
    cacheWrite: sum('cache_creation_input_tokens'),
  };
}

/** The session's running total, which Claude Code writes as it leaves, as of `bytes`. */
export function costUpTo(file: string, bytes: number): number {
  const entries = readLines(file, 0, bytes).lines.filter((line) => line.includes('"cost-state"'));
  return entries.map(parseJson).findLast((entry) => v.is(CostSchema, entry))?.totalCostUSD ?? 0;
}

/** A mark names the turn's calls, where their results had yet to be written when it ended. */
export function cut(lines: string[], { mark }: Conversation): string[] {
  const calls = mark?.split(' ');
  const answers = (line: string): boolean => answeredCalls(messagesIn([line])).some((id) => calls?.includes(id));
  const kept = calls ? lines.slice(0, lines.findLastIndex(answers) + 1) : lines;
  if ((calls || lines.length) && !messagesIn(kept).length) throw unknownFormat('Claude Code');
  return kept.filter((line) => !v.is(LeftOutSchema, parseJson(line)));
}
