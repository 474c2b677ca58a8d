import * as v from 'valibot';
import type { TranscriptFormat } from '../../core/harness/transcript';

const [text, number] = [v.string(), v.optional(v.number())];
const CallSchema = v.variant('tool', [
  v.object({ tool: v.literal('bash'), input: v.object({ command: text }) }),
  v.object({ tool: v.literal('read'), input: v.object({ path: text, offset: number, limit: number }) }),
  v.object({ tool: v.literal('write'), input: v.object({ path: text, content: text }) }),
  v.object({
    tool: v.literal('edit'),
    input: v.object({ path: text, edits: v.array(v.object({ oldText: text, newText: text })) }),
  }),
]);

export const toCommon: TranscriptFormat['toCommon'] = (tool, input) => {
  const { success, output: call } = v.safeParse(CallSchema, { tool, input });
  if (!success) return undefined;
  if (call.tool === 'bash') return { kind: 'shell', ...call.input };
  if (call.tool === 'read') return { kind: 'read', ...call.input };
  if (call.tool === 'write') return { kind: 'write', ...call.input };
  const edits = call.input.edits.map(({ oldText, newText }) => ({ from: oldText, to: newText }));
  return { kind: 'edit', path: call.input.path, edits };
};

export const fromCommon: TranscriptFormat['fromCommon'] = (call) => {
  if (call.kind === 'edit') {
    const edits = call.edits.map(({ from, to }) => ({ oldText: from, newText: to }));
    return { tool: 'edit', input: { path: call.path, edits } };
  }
  const { kind, ...input } = call;
  return { tool: kind === 'shell' ? 'bash' : kind, input };
};
