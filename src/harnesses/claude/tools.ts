import * as v from 'valibot';
import type { TranscriptFormat } from '../../core/harness/transcript';

const [text, number] = [v.string(), v.optional(v.number())];
const CallSchema = v.variant('tool', [
  v.object({ tool: v.literal('Bash'), input: v.object({ command: text }) }),
  v.object({ tool: v.literal('Read'), input: v.object({ file_path: text, offset: number, limit: number }) }),
  v.object({ tool: v.literal('Write'), input: v.object({ file_path: text, content: text }) }),
  v.object({
    tool: v.literal('Edit'),
    input: v.object({ file_path: text, old_string: text, new_string: text, replace_all: v.optional(v.literal(false)) }),
  }),
]);

export const toCommon: TranscriptFormat['toCommon'] = (tool, input) => {
  const call = { tool, input };
  if (!v.is(CallSchema, call)) return undefined;
  if (call.tool === 'Bash') return { kind: 'shell', command: call.input.command };
  const path = call.input.file_path;
  if (call.tool === 'Read') return { kind: 'read', path, offset: call.input.offset, limit: call.input.limit };
  if (call.tool === 'Write') return { kind: 'write', path, content: call.input.content };
  return { kind: 'edit', path, edits: [{ from: call.input.old_string, to: call.input.new_string }] };
};

export const fromCommon: TranscriptFormat['fromCommon'] = (call) => {
  if (call.kind === 'shell') return { tool: 'Bash', input: { command: call.command } };
  const file = { file_path: call.path };
  if (call.kind === 'read') return { tool: 'Read', input: { ...file, offset: call.offset, limit: call.limit } };
  if (call.kind === 'write') return { tool: 'Write', input: { ...file, content: call.content } };
  const [edit, another] = call.edits;
  return edit && !another
    ? { tool: 'Edit', input: { ...file, old_string: edit.from, new_string: edit.to } }
    : undefined;
};
