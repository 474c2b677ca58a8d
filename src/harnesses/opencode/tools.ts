import * as v from 'valibot';
import type { TranscriptFormat } from '../../core/harness/transcript';

const [text, number] = [v.string(), v.optional(v.number())];
/** A call with `workdir` or `replaceAll` means more than the common form can say. */
const CallSchema = v.variant('tool', [
  v.object({ tool: v.literal('bash'), input: v.object({ command: text, workdir: v.optional(v.never()) }) }),
  v.object({ tool: v.literal('read'), input: v.object({ filePath: text, offset: number, limit: number }) }),
  v.object({ tool: v.literal('write'), input: v.object({ filePath: text, content: text }) }),
  v.object({
    tool: v.literal('edit'),
    input: v.object({ filePath: text, oldString: text, newString: text, replaceAll: v.optional(v.literal(false)) }),
  }),
]);

export const toCommon: TranscriptFormat['toCommon'] = (tool, input) => {
  const { success, output: call } = v.safeParse(CallSchema, { tool, input });
  if (!success) return undefined;
  if (call.tool === 'bash') return { kind: 'shell', command: call.input.command };
  const path = call.input.filePath;
  if (call.tool === 'read') return { kind: 'read', path, offset: call.input.offset, limit: call.input.limit };
  if (call.tool === 'write') return { kind: 'write', path, content: call.input.content };
  return { kind: 'edit', path, edits: [{ from: call.input.oldString, to: call.input.newString }] };
};

export const fromCommon: TranscriptFormat['fromCommon'] = (call) => {
  if (call.kind === 'shell') return { tool: 'bash', input: { command: call.command } };
  if (call.kind !== 'edit') {
    const { kind, path, ...rest } = call;
    return { tool: kind, input: { filePath: path, ...rest } };
  }
  const [edit, another] = call.edits;
  if (!edit || another) return undefined;
  return { tool: 'edit', input: { filePath: call.path, oldString: edit.from, newString: edit.to } };
};
