import { unescape as unescapeUrl } from 'node:querystring';
import * as v from 'valibot';
import { knownItems, text } from '../../core/harness/parsing';
import { exited, PartSchema, type Result } from './outputs';
import { ChangesSchema, patchOfChanges } from './patches';

/** A rollout has an item for each command, patch, image and MCP call that has ended, also for those that a script made. */

const COMMON = { id: v.string(), status: v.optional(v.string(), 'completed') };

export const ItemSchema = v.variant('type', [
  v.object({
    ...COMMON,
    type: v.literal('CommandExecution'),
    command: v.array(v.string()),
    exit_code: v.nullish(v.number()),
    aggregated_output: text,
  }),
  v.object({ ...COMMON, type: v.literal('FileChange'), changes: ChangesSchema, stdout: text, stderr: text }),
  v.object({ ...COMMON, type: v.literal('ImageView'), path: v.string() }),
  v.object({
    ...COMMON,
    type: v.literal('McpToolCall'),
    server: v.string(),
    tool: v.string(),
    arguments: v.optional(v.unknown()),
    result: v.nullish(v.object({ content: knownItems(PartSchema) })),
    error: v.nullish(v.object({ message: v.string() })),
  }),
]);
export type Item = v.InferOutput<typeof ItemSchema>;

export function isOfScript(id: string): boolean {
  return id.startsWith('exec-');
}

export function callOfItem(item: Item): { tool: string; input: unknown } {
  if (item.type === 'CommandExecution') return { tool: 'exec_command', input: { cmd: item.command.at(-1) } };
  if (item.type === 'FileChange') return { tool: 'apply_patch', input: patchOfChanges(item.changes) };
  if (item.type === 'McpToolCall') return { tool: `mcp__${item.server}__${item.tool}`, input: item.arguments };
  const path = item.path.startsWith('file://') ? unescapeUrl(item.path.slice('file://'.length)) : item.path;
  return { tool: 'view_image', input: { path } };
}

function wordsOf(item: Item): string {
  if (item.type === 'CommandExecution') return item.aggregated_output ?? '';
  if (item.type === 'FileChange') return `${item.stdout ?? ''}${item.stderr ?? ''}`;
  if (item.type === 'ImageView') return '';
  return item.error?.message ?? item.result?.content.flatMap((part) => part.text ?? []).join('\n') ?? '';
}

export function resultOfItem(item: Item): Result {
  const words = wordsOf(item);
  if (item.type === 'CommandExecution' && item.exit_code) return exited(item.exit_code, words);
  return item.status === 'completed' ? { text: words } : { text: words || item.status, error: true };
}
