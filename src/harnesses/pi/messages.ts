import * as v from 'valibot';
import { unknownFormat } from '../../core/harness/conversation';
import { knownItems, knownLines, text, timestamp } from '../../core/harness/parsing';
import type { Conversation } from '../../domain/checkpoint';
import { parseJson } from '../../domain/events';
import type { Image, ModelMessage, TranscriptItem } from '../../domain/message';
import { NO_TOKENS } from '../../domain/usage';

const BlockSchema = v.variant('type', [
  v.object({ type: v.literal('text'), text: v.string() }),
  v.object({ type: v.literal('image'), data: v.string(), mimeType: v.string() }),
  v.object({ type: v.literal('toolCall'), id: v.string(), name: v.string(), arguments: v.optional(v.unknown()) }),
]);
type Block = v.InferOutput<typeof BlockSchema>;

const MessageSchema = v.object({
  role: v.string(),
  content: v.optional(v.union([v.string(), knownItems(BlockSchema)]), ''),
  toolCallId: text,
  isError: v.fallback(v.boolean(), false),
  /** A shell line that the user ran with `!`. With `!!`, the model is not shown it. */
  command: text,
  output: text,
  excludeFromContext: v.fallback(v.boolean(), false),
});

const LineSchema = v.variant('type', [
  v.object({ type: v.literal('message'), timestamp, message: MessageSchema }),
  v.object({ type: v.literal('compaction'), timestamp, summary: v.string() }),
  v.object({ type: v.literal('branch_summary'), timestamp, summary: v.string() }),
]);

function wordsAndImages(blocks: readonly Block[]): Pick<TranscriptItem, 'text' | 'images'> {
  const images = blocks.flatMap((block) =>
    block.type === 'image' ? { mediaType: block.mimeType, data: block.data } : [],
  );
  const words = blocks.flatMap((block) => (block.type === 'text' ? block.text : []));
  return { text: words.join('\n'), images: images.length ? images : undefined };
}

function entriesOf(message: v.InferOutput<typeof MessageSchema>): TranscriptItem[] {
  const { role, content, toolCallId: callId, isError: error, command, output = '' } = message;
  const blocks: Block[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  if (role === 'user') return [{ role, ...wordsAndImages(blocks) }];
  if (role === 'toolResult') return [{ role: 'result', callId, error, ...wordsAndImages(blocks) }];
  if (role === 'bashExecution' && !message.excludeFromContext)
    return [{ role: 'note', text: `The user ran \`${command}\`:\n${output}` }];
  if (role !== 'assistant') return [];
  return blocks.flatMap((block): TranscriptItem | [] => {
    if (block.type === 'text' && block.text.trim()) return { role, text: block.text };
    if (block.type !== 'toolCall') return [];
    return { role: 'tool', text: '', tool: block.name, input: block.arguments, callId: block.id };
  });
}

export function read(lines: readonly string[]): TranscriptItem[] {
  return knownLines(LineSchema, lines).flatMap((line): TranscriptItem[] => {
    const at = line.timestamp;
    if (line.type === 'message') return entriesOf(line.message).map((entry) => ({ ...entry, at }));
    return [{ role: line.type === 'compaction' ? 'summary' : 'note', text: line.summary, at }];
  });
}

const HeaderSchema = v.object({ type: v.literal('session') });
export const EntrySchema = v.object({ id: v.string(), parentId: v.nullable(v.string()) });

/** A session is a tree of entries. The cut is its header and the path from the root to the marked leaf. */
export function cut([header = '', ...lines]: string[], { mark }: Conversation): string[] {
  if (!mark) return [];
  if (!v.is(HeaderSchema, parseJson(header))) throw unknownFormat('pi');
  const path: string[] = [];
  let wanted: string | null = mark;
  for (const line of lines.toReversed()) {
    const entry = parseJson(line);
    if (!v.is(EntrySchema, entry) || entry.id !== wanted) continue;
    path.push(line);
    wanted = entry.parentId;
  }
  if (wanted !== null) throw unknownFormat('pi');
  return [header, ...path.reverse()];
}

/** The old line of pi fails on a reply that has no usage. */
const NO_USAGE = { ...NO_TOKENS, totalTokens: 0, cost: { ...NO_TOKENS, total: 0 } };

function blocksOf(words: string, images: readonly Image[] = []): Block[] {
  return [
    ...(words ? [{ type: 'text', text: words } as const] : []),
    ...images.map(({ mediaType, data }) => ({ type: 'image', mimeType: mediaType, data }) as const),
  ];
}

function ownMessages(message: ModelMessage): object[] {
  if (message.role === 'user') return [{ role: 'user', content: blocksOf(message.text, message.images) }];
  const calls = message.calls.map(({ id, tool, input }) => ({ type: 'toolCall', id, name: tool, arguments: input }));
  const stopReason = calls.length ? 'toolUse' : 'stop';
  return [
    { role: 'assistant', content: [...blocksOf(message.text), ...calls], usage: NO_USAGE, stopReason },
    ...message.calls.map(({ id, tool, output, images, error }) => ({
      role: 'toolResult',
      toolCallId: id,
      toolName: tool,
      content: blocksOf(output, images),
      isError: error,
    })),
  ];
}

export function write(messages: readonly ModelMessage[], session: { cwd: string; timestamp: string }): string[] {
  const idOf = (index: number): string => index.toString(16).padStart(8, '0');
  const entries = messages.flatMap(ownMessages).map((message, index) => ({
    type: 'message',
    id: idOf(index),
    parentId: index ? idOf(index - 1) : null,
    timestamp: session.timestamp,
    message: { ...message, timestamp: Date.parse(session.timestamp) },
  }));
  const header = { type: 'session', version: 3, id: crypto.randomUUID(), ...session };
  return [header, ...entries].map((line) => JSON.stringify(line));
}
