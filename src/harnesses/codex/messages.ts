import { parse } from 'smol-toml';
import * as v from 'valibot';
import { steeringIn } from '../../core/harness/hooks/steering';
import { knownItems, parseAs, text, timestamp } from '../../core/harness/parsing';
import { orLog } from '../../data/os/debug-log';
import { readText } from '../../data/os/files';
import { parseJson } from '../../domain/events';
import type { Image, ModelMessage, TranscriptItem } from '../../domain/message';
import { folders } from './folders';

const PartSchema = v.object({ text, image_url: text });
type Part = v.InferOutput<typeof PartSchema>;

const ItemSchema = v.variant('type', [
  v.object({
    type: v.literal('message'),
    role: v.string(),
    content: v.array(PartSchema),
    /** For each part, who wrote it: `user.text` is the user's own. */
    internal_chat_message_metadata_passthrough: v.nullish(
      v.object({ content_item_kinds: v.optional(v.array(v.string())) }),
    ),
  }),
  v.object({ type: v.literal('function_call'), call_id: v.string(), name: v.string(), arguments: v.string() }),
  v.object({ type: v.literal('custom_tool_call'), call_id: v.string(), name: v.string(), input: v.string() }),
  v.object({ type: v.literal('web_search_call'), action: v.optional(v.unknown()) }),
  v.object({
    type: v.picklist(['function_call_output', 'custom_tool_call_output']),
    call_id: v.string(),
    output: v.union([v.string(), knownItems(PartSchema)]),
  }),
]);
type Item = v.InferOutput<typeof ItemSchema>;

const LineSchema = v.variant('type', [
  v.object({
    type: v.literal('response_item'),
    timestamp,
    payload: ItemSchema,
    metadata: v.nullish(v.object({ compaction_output: v.optional(v.boolean()) })),
  }),
  v.object({ type: v.literal('compacted'), timestamp, payload: v.object({ message: v.string() }) }),
  v.object({
    type: v.literal('event_msg'),
    payload: v.object({ item: v.object({ id: v.string(), aggregated_output: v.string() }) }),
  }),
]);

const MAY_MATTER = /"(response_item|compacted|aggregated_output)"/;
/** For a rollout that does not say who wrote a part. */
const INJECTED = /^(<(environment_context|user_instructions|turn_aborted|skill)>|# AGENTS\.md instructions)/;
const IMAGE_FRAME = /^<\/?image\b[^\n]*>$/;
/** Codex puts these lines before the output of a command that has ended. */
const COMMAND_HEADER =
  /^(?:Chunk ID: .*\n)?(?:Wall time: .*\nProcess exited with code|Exit code:) (-?\d+)\n(?:[A-Z].*\n)*?Output:\n/;

function wordsAndImages(parts: readonly Part[]): Pick<TranscriptItem, 'text' | 'images'> {
  const images = parts.flatMap(({ image_url: url = '' }) => {
    const [start, mediaType] = /^data:([^;,]+);base64,/.exec(url) ?? [];
    return start && mediaType ? { mediaType, data: url.slice(start.length) } : [];
  });
  return { text: parts.flatMap((part) => part.text ?? []).join('\n'), images: images.length ? images : undefined };
}

function messageEntries(item: Extract<Item, { type: 'message' }>): TranscriptItem[] {
  const { role, content } = item;
  const kinds = item.internal_chat_message_metadata_passthrough?.content_item_kinds;
  const isUsers = ({ text: words = '' }: Part, at: number): boolean => {
    const kind = kinds?.[at] ?? 'unknown';
    return !IMAGE_FRAME.test(words) && (kind === 'unknown' ? !INJECTED.test(words) : kind.startsWith('user.'));
  };
  if (role !== 'user' && role !== 'assistant')
    return content
      .flatMap((part) => steeringIn(part.text ?? '') ?? [])
      .map((text) => ({ role: 'user', text, isEarly: true }));
  const said = wordsAndImages(role === 'user' ? content.filter(isUsers) : content);
  return said.text.trim() || said.images ? [{ role, ...said }] : [];
}

/** `whole` is what the command printed, of which the model may have been shown only the start and the end. */
function commandResult(output: string, whole = ''): Pick<TranscriptItem, 'text' | 'error'> {
  const [header, code] = COMMAND_HEADER.exec(output) ?? [];
  if (!header) return { text: output };
  const shown = output.slice(header.length);
  const printed = whole.length > shown.length ? whole : shown;
  return code === '0' ? { text: printed } : { text: `Exit code ${code}\n${printed}`, error: true };
}

function entriesOf(item: Item, printed: ReadonlyMap<string, string>): TranscriptItem[] {
  if (item.type === 'message') return messageEntries(item);
  if (item.type === 'web_search_call') return [{ role: 'tool', text: '', tool: 'web_search', input: item.action }];
  const callId = item.call_id;
  if ('output' in item) {
    const { output } = item;
    const result = typeof output === 'string' ? commandResult(output, printed.get(callId)) : wordsAndImages(output);
    return [{ role: 'result', callId, ...result }];
  }
  const input = item.type === 'function_call' ? (parseJson(item.arguments) ?? item.arguments) : item.input;
  return [{ role: 'tool', text: '', tool: item.name, input, callId }];
}

export function read(lines: readonly string[]): TranscriptItem[] {
  const printed = new Map<string, string>();
  return lines.flatMap((source): TranscriptItem[] => {
    const line = MAY_MATTER.test(source) && parseAs(LineSchema, source);
    if (!line) return [];
    if (line.type === 'event_msg') {
      printed.set(line.payload.item.id, line.payload.item.aggregated_output);
      return [];
    }
    const at = line.timestamp;
    if (line.type === 'compacted') return [{ role: 'summary', text: line.payload.message, at }];
    if (line.metadata?.compaction_output) return [];
    return entriesOf(line.payload, printed).map((entry) => ({ ...entry, at }));
  });
}

const SettingsSchema = v.object({
  model_provider: v.fallback(v.string(), 'openai'),
  /** By default, what Codex reports for a model that it does not know. */
  model_context_window: v.fallback(v.number(), 258_400),
});

export function modelSettings(): v.InferOutput<typeof SettingsSchema> {
  // Codex itself will say what is wrong with the file.
  const settings = orLog("reading Codex's settings", () => parse(readText(folders().settings) ?? ''));
  return v.parse(SettingsSchema, settings ?? {});
}

function inputParts(words: string, images: readonly Image[]): object[] {
  return [
    ...(words ? [{ type: 'input_text', text: words }] : []),
    ...images.map(({ mediaType, data }) => ({ type: 'input_image', image_url: `data:${mediaType};base64,${data}` })),
  ];
}

function itemsOf(message: ModelMessage): object[] {
  const { role, text: words } = message;
  if (role === 'user') return [{ type: 'message', role, content: inputParts(words, message.images) }];
  return [
    ...(words ? [{ type: 'message', role, content: [{ type: 'output_text', text: words }] }] : []),
    ...message.calls.map(({ id, tool, input }) => ({
      type: 'function_call',
      call_id: id,
      name: tool,
      arguments: JSON.stringify(input),
    })),
    ...message.calls.map(({ id, output, images, error }) => {
      // The format has no field for a failure.
      const told = error ? `The call failed.\n${output}` : output;
      return { type: 'function_call_output', call_id: id, output: images.length ? inputParts(told, images) : told };
    }),
  ];
}

export function write(messages: readonly ModelMessage[], session: { cwd: string; timestamp: string }): string[] {
  const line = (type: string, payload: object): string =>
    JSON.stringify({ timestamp: session.timestamp, type, payload });
  // In a pane, Codex does not resume a session that names no provider.
  const { model_provider } = modelSettings();
  return [
    line('session_meta', {
      id: crypto.randomUUID(),
      ...session,
      model_provider,
      originator: 'mission-control',
      cli_version: '0',
    }),
    ...messages.flatMap(itemsOf).map((item) => line('response_item', item)),
  ];
}
