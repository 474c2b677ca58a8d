import * as v from 'valibot';
import { unknownFormat } from '../../core/harness/conversation';
import { count, knownLines, text } from '../../core/harness/parsing';
import { readLines } from '../../data/store/transcripts';
import type { Conversation } from '../../domain/checkpoint';
import { lenient, parseJson, type Tokens } from '../../domain/events';
import { type BilledTokens, NO_TOKENS } from '../../domain/usage';

const UsageSchema = v.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cache_creation: lenient(v.object({ ephemeral_1h_input_tokens: count })),
});

const MessageLineSchema = v.object({
  type: v.picklist(['user', 'assistant']),
  uuid: v.string(),
  parentUuid: v.nullable(v.string()),
  timestamp: text,
  isApiErrorMessage: v.optional(v.unknown()),
  isCompactSummary: v.optional(v.unknown()),
  /** The kind of an API error, and for a subscription's limit its end in epoch seconds. */
  error: text,
  quotaLimits: lenient(v.object({ resetsAt: v.number() })),
  message: v.object({
    id: text,
    model: text,
    usage: lenient(UsageSchema),
    content: v.fallback(v.array(v.object({ type: text, text, tool_use_id: text })), []),
  }),
});
export type MessageLine = v.InferOutput<typeof MessageLineSchema>;

/** These would bring a queued prompt, a later place or the source's cost into a fork. */
const LeftOutSchema = v.object({ type: v.picklist(['queue-operation', 'last-prompt', 'cost-state']) });

const TotalsSchema = v.object({
  type: v.literal('cost-state'),
  modelUsage: v.record(
    v.string(),
    v.object({ inputTokens: count, outputTokens: count, cacheReadInputTokens: count, cacheCreationInputTokens: count }),
  ),
});

const SideCallSchema = v.object({
  timestamp: text,
  attachment: v.object({
    source: v.string(),
    sent: v.optional(v.object({ model: text })),
    came: v.optional(v.object({ usage: lenient(UsageSchema) })),
  }),
});

export function messagesIn(lines: string[]): MessageLine[] {
  return knownLines(MessageLineSchema, lines, '"parentUuid"');
}

export function hasBegun(file: string): boolean {
  return readLines(file).lines.some((line) => messagesIn([line]).length > 0);
}

export function answeredCalls(messages: MessageLine[]): string[] {
  return messages.flatMap(({ message }) => message.content.flatMap(({ tool_use_id: id }) => id ?? []));
}

function tokensOf(usage: v.InferOutput<typeof UsageSchema>): BilledTokens {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens,
    cacheWriteHour: usage.cache_creation?.ephemeral_1h_input_tokens,
  };
}

/** Each block of a reply is a line with the reply's usage so far, so a reply counts once, by its last line. */
export function repliesIn(messages: MessageLine[]): { id?: string; model?: string; tokens: BilledTokens }[] {
  const replies = messages.flatMap(({ type, message: { id, model, usage } }) =>
    type === 'assistant' && usage ? [{ id, model, tokens: tokensOf(usage) }] : [],
  );
  return [...new Map(replies.map((reply) => [reply.id, reply])).values()];
}

/** Only the output of a reply grows from one of its lines to the next. */
export function tokensSince(before: BilledTokens | undefined, now: BilledTokens): BilledTokens {
  return { ...NO_TOKENS, output: Math.max(0, now.output - (before ?? now).output) };
}

/** The lines that tell of a request being sent, with its model, or answered, with its tokens. */
export function sideCallsIn(
  lines: string[],
): { source: string; timestamp?: string; model?: string; tokens?: BilledTokens }[] {
  return knownLines(SideCallSchema, lines, '"model_call"').map(({ timestamp, attachment }) => {
    const { source, sent, came } = attachment;
    return { source, timestamp, model: sent?.model, tokens: came?.usage && tokensOf(came.usage) };
  });
}

/** A session's tokens by model, as of `bytes`. Claude Code writes these totals when it leaves the session. */
export function totalsUpTo(file: string, bytes: number): Record<string, Tokens> {
  const lines = readLines(file, 0, bytes).lines.filter((line) => line.includes('"cost-state"'));
  const { modelUsage = {} } = lines.map(parseJson).findLast((entry) => v.is(TotalsSchema, entry)) ?? {};
  return Object.fromEntries(
    Object.entries(modelUsage).map(([model, used]) => [
      model,
      {
        input: used.inputTokens,
        output: used.outputTokens,
        cacheRead: used.cacheReadInputTokens,
        cacheWrite: used.cacheCreationInputTokens,
      },
    ]),
  );
}

/** A mark names the turn's calls, where their results had yet to be written when it ended. */
export function cut(lines: string[], { mark }: Conversation): string[] {
  const calls = mark?.split(' ');
  const answers = (line: string): boolean => answeredCalls(messagesIn([line])).some((id) => calls?.includes(id));
  const kept = calls ? lines.slice(0, lines.findLastIndex(answers) + 1) : lines;
  if ((calls || lines.length) && !messagesIn(kept).length) throw unknownFormat('Claude Code');
  return kept.filter((line) => !v.is(LeftOutSchema, parseJson(line)));
}
