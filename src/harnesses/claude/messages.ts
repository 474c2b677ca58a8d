import * as v from 'valibot';
import { steeringIn } from '../../core/harness/hooks/steering';
import { flag, knownItems, knownLines, text, timestamp } from '../../core/harness/parsing';
import { lenient } from '../../domain/events';
import type { Image, ModelMessage, TranscriptItem } from '../../domain/message';
import { PLUGIN } from './mod/protocol';

const TextSchema = v.object({ type: v.literal('text'), text: v.string() });
const ImageSchema = v.object({
  type: v.literal('image'),
  source: v.object({ media_type: v.string(), data: v.string() }),
});

function contentOf<T>(block: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T[]> {
  const asBlocks = (content: unknown): unknown =>
    typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  return v.pipe(v.unknown(), v.transform(asBlocks), knownItems(block));
}

const BlockSchema = v.variant('type', [
  TextSchema,
  ImageSchema,
  v.object({ type: v.literal('tool_use'), id: v.string(), name: v.string(), input: v.optional(v.unknown()) }),
  v.object({
    type: v.literal('tool_result'),
    tool_use_id: v.string(),
    is_error: v.nullish(v.boolean(), false),
    content: v.optional(contentOf(v.variant('type', [TextSchema, ImageSchema])), ''),
  }),
]);
type Block = v.InferOutput<typeof BlockSchema>;

const ImageFileSchema = v.object({ file: v.object({ type: v.string(), base64: v.string() }) });

const origin = lenient(v.object({ kind: v.string(), name: text }));

const LineSchema = v.object({
  type: v.string(),
  uuid: v.string(),
  parentUuid: v.nullable(v.string()),
  timestamp,
  isSidechain: flag,
  isMeta: flag,
  isCompactSummary: flag,
  isApiErrorMessage: flag,
  origin,
  message: v.optional(v.object({ model: text, content: contentOf(BlockSchema) })),
  /** A message that came while the model was at work. */
  attachment: lenient(
    v.variant('type', [
      v.object({ type: v.literal('queued_command'), prompt: contentOf(BlockSchema), origin }),
      v.object({ type: v.literal('hook_additional_context'), content: v.array(v.string()), origin }),
      v.object({ type: v.literal('file'), filename: v.string(), content: ImageFileSchema, origin }),
    ]),
  ),
});
type Line = v.InferOutput<typeof LineSchema>;

/** Claude Code writes these in the user's name. */
const INJECTED = /^(<(system-reminder|local-command-\w+|bash-std\w+|ide_\w+)>|\[Request interrupted by user)/;
const COMMAND = /^<command-(?:name|message)>/;

function wordsAndImages(blocks: readonly Block[]): Pick<TranscriptItem, 'text' | 'images'> {
  const images = blocks.flatMap((block) =>
    block.type === 'image' ? { mediaType: block.source.media_type, data: block.source.data } : [],
  );
  const words = blocks.flatMap((block) => (block.type === 'text' ? block.text : []));
  return { text: words.join('\n'), images: images.length ? images : undefined };
}

/** A skill or a shell line as it was typed. A command that never reaches the model, such as /compact, gives ''. */
function asTyped(words: string): string {
  const tag = (name: string): string => new RegExp(`<${name}>(.*?)</${name}>`, 's').exec(words)?.[1] ?? '';
  if (words.startsWith('<bash-input>')) return `!${tag('bash-input')}`;
  if (!COMMAND.test(words)) return words;
  return words.startsWith('<command-message>') ? `${tag('command-name')} ${tag('command-args')}`.trim() : '';
}

function userEntries(line: Line, blocks: readonly Block[]): TranscriptItem[] {
  const results = blocks.flatMap((block): TranscriptItem | [] =>
    block.type === 'tool_result'
      ? { role: 'result', callId: block.tool_use_id, error: block.is_error, ...wordsAndImages(block.content) }
      : [],
  );
  const said = wordsAndImages(blocks.filter((block) => block.type !== 'text' || !INJECTED.test(block.text)));
  if (line.isCompactSummary) return [{ role: 'summary', text: said.text }];
  const words = asTyped(said.text);
  if (line.isMeta || !(words || said.images)) return results;
  const { kind = 'human', name } = line.attachment?.origin ?? line.origin ?? {};
  const isUser =
    (kind === 'human' || (kind === 'plugin' && name === PLUGIN)) && !words.startsWith('<task-notification>');
  return [...results, { ...said, role: isUser ? 'user' : 'note', text: words }];
}

function entriesOf(line: Line): TranscriptItem[] {
  const { type, message, attachment } = line;
  if (attachment?.type === 'queued_command') return userEntries(line, attachment.prompt);
  if (attachment?.type === 'file') return [];
  if (attachment)
    return attachment.content.flatMap((output) => steeringIn(output) ?? []).map((text) => ({ role: 'user', text }));
  if (!message || line.isApiErrorMessage || message.model === '<synthetic>') return [];
  if (type === 'user') return userEntries(line, message.content);
  return message.content.flatMap((block): TranscriptItem | [] => {
    if (block.type === 'text' && block.text.trim()) return { role: 'assistant', text: block.text };
    if (block.type !== 'tool_use') return [];
    return { role: 'tool', text: '', tool: block.name, input: block.input, callId: block.id };
  });
}

export function read(lines: readonly string[]): TranscriptItem[] {
  const entries: TranscriptItem[] = [];
  /** For each line that a prompt follows, how many entries came before that prompt. */
  const beforePrompt = new Map<string | null, number>();
  /** The images that our mod gives follow their prompt, or a line of its own that comes before the prompt. */
  let images: Image[] = [];
  let prompt: TranscriptItem | undefined;
  for (const line of knownLines(LineSchema, lines, '"parentUuid"')) {
    if (line.isSidechain) continue;
    const { attachment: file } = line;
    if (file?.type === 'file' && file.filename.includes('/mission-control/images/'))
      images.push({ mediaType: file.content.file.type, data: file.content.file.base64 });
    const found = entriesOf(line).map((entry) => ({ ...entry, at: line.timestamp }));
    if (line.type === 'user') prompt = found[0]?.role === 'user' ? found[0] : undefined;
    if (prompt && images.length) [prompt.images, images] = [[...(prompt.images ?? []), ...images], []];
    if (line.type === 'user' && prompt) {
      // After Claude Code's own rewind, a second prompt follows the same line, and the first one's turns are void.
      entries.length = Math.min(entries.length, beforePrompt.get(line.parentUuid) ?? entries.length);
      beforePrompt.set(line.parentUuid, entries.length);
    }
    entries.push(...found);
  }
  return entries;
}

function blocksOf(words: string, images: readonly Image[] = []): object[] {
  return [
    ...(words ? [{ type: 'text', text: words }] : []),
    ...images.map(({ mediaType, data }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mediaType, data },
    })),
  ];
}

function apiMessages(message: ModelMessage): { role: string; content: object[] }[] {
  if (message.role === 'user') return [{ role: 'user', content: blocksOf(message.text, message.images) }];
  const uses = message.calls.map(({ id, tool, input }) => ({ type: 'tool_use', id, name: tool, input }));
  const results = message.calls.map(({ id, output, images, error }) => ({
    type: 'tool_result',
    tool_use_id: id,
    is_error: error,
    // The API takes only text in a result that is an error.
    content: blocksOf(output, error ? [] : images),
  }));
  return [
    { role: 'assistant', content: [...blocksOf(message.text), ...uses] },
    ...(results.length ? [{ role: 'user', content: results }] : []),
  ];
}

export function write(messages: readonly ModelMessage[], session: { timestamp: string }): string[] {
  let parentUuid: string | null = null;
  return messages.flatMap(apiMessages).map((message) => {
    const line = { type: message.role, uuid: crypto.randomUUID(), parentUuid, timestamp: session.timestamp, message };
    parentUuid = line.uuid;
    return JSON.stringify(line);
  });
}
