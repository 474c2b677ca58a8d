import * as v from 'valibot';
import { steeringIn } from '../../core/harness/hooks/steering';
import { parseAs, text, timestamp } from '../../core/harness/parsing';
import { parseJson } from '../../domain/events';
import type { TranscriptItem } from '../../domain/message';
import { ItemSchema as EndedSchema, isOfScript } from './items';
import { callResult, cutShort, OutputSchema, type Part, PartSchema, scriptResult, wordsAndImages } from './outputs';
import { giveItem, type Script, scriptEntries } from './scripts';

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
  v.object({ type: v.literal('agent_message'), content: v.array(PartSchema) }),
  v.object({ type: v.literal('web_search_call'), action: v.optional(v.unknown()) }),
  v.object({
    type: v.picklist(['function_call_output', 'custom_tool_call_output']),
    call_id: v.string(),
    name: text,
    output: OutputSchema,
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
  v.object({ type: v.literal('event_msg'), timestamp, payload: v.object({ item: EndedSchema }) }),
]);

const MAY_MATTER = /"(response_item|compacted|item_completed)"/;
/** For a rollout that does not say who wrote a part. */
const INJECTED = /^(<(environment_context|user_instructions|turn_aborted|skill)>|# AGENTS\.md instructions)/;
const IMAGE_FRAME = /^<\/?image\b[^\n]*>$/;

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

function entriesOf(item: Item, printed: ReadonlyMap<string, string>): TranscriptItem[] {
  if (item.type === 'message') return messageEntries(item);
  // What a subagent reports is in no call's result.
  if (item.type === 'agent_message') return [{ role: 'note', text: wordsAndImages(item.content).text }];
  if (item.type === 'web_search_call') return [{ role: 'tool', text: '', tool: 'web_search', input: item.action }];
  const callId = item.call_id;
  if ('output' in item) {
    return [{ role: 'result', callId, ...callResult(item.output, printed.get(callId)) }];
  }
  const input = item.type === 'function_call' ? (parseJson(item.arguments) ?? item.arguments) : item.input;
  return [{ role: 'tool', text: '', tool: item.name, input, callId }];
}

/** A `wait` goes on with a script that had not ended. */
function scriptOf(item: Item, at: number | undefined): Script | undefined {
  if (item.type === 'custom_tool_call' && item.name === 'exec')
    return { callId: item.call_id, source: item.input, at, items: [] };
  const isWait = item.type === 'function_call' && item.name === 'wait' && item.arguments.includes('cell_id');
  return isWait ? { callId: item.call_id, at, items: [] } : undefined;
}

export function read(lines: readonly string[]): TranscriptItem[] {
  const printed = new Map<string, string>();
  /** The scripts that have not answered yet. Each stays in its place, and gathers the calls that end meanwhile. */
  const open: Script[] = [];
  const found = lines.flatMap((source): (TranscriptItem | Script)[] => {
    const line = MAY_MATTER.test(source) && parseAs(LineSchema, source);
    if (!line) return [];
    const at = line.timestamp;
    if (line.type === 'event_msg') {
      const { item } = line.payload;
      if (!isOfScript(item.id)) {
        if (item.type === 'CommandExecution') printed.set(item.id, item.aggregated_output ?? '');
        return [];
      }
      return giveItem(open, item) ? [] : [{ callId: item.id, at, items: [item] }];
    }
    if (line.type === 'compacted') return [{ role: 'summary', text: line.payload.message, at }];
    if (line.metadata?.compaction_output) return [];
    const { payload } = line;
    // One that was cut short never answers.
    if (payload.type === 'message' && payload.role === 'user') open.length = 0;
    const begun = scriptOf(payload, at);
    if (begun) open.push(begun);
    if (begun) return [begun];
    const answered = open.find(({ callId }) => 'output' in payload && callId === payload.call_id);
    if (!answered || !('output' in payload)) return entriesOf(payload, printed).map((entry) => ({ ...entry, at }));
    // Before its answer, a script can send the model notices.
    answered.result = scriptResult(payload.output) ?? (payload.name ? undefined : cutShort(payload.output));
    if (answered.result) open.splice(open.indexOf(answered), 1);
    return [];
  });
  return found.flatMap((each) => ('items' in each ? scriptEntries(each) : each));
}
