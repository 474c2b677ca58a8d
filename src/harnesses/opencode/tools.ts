import * as v from 'valibot';
import { callsOfPatch, patchOfCall, shellCall } from '../../core/harness/common-calls';
import type { TranscriptFormat } from '../../core/harness/transcript';
import { splitArguments } from './choice';
import { defaultModel, modelNamed } from './settings';

const [text, number] = [v.string(), v.optional(v.number())];
/** A call with `replaceAll` means more than the common form can say. */
const CallSchema = v.variant('tool', [
  v.object({ tool: v.literal('bash'), input: v.object({ command: text, workdir: v.optional(text) }) }),
  v.object({ tool: v.literal('apply_patch'), input: v.object({ patchText: text }) }),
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
  if (call.tool === 'bash') return shellCall(call.input.command, call.input.workdir);
  if (call.tool === 'apply_patch') return callsOfPatch(call.input.patchText);
  const path = call.input.filePath;
  if (call.tool === 'read') return { kind: 'read', path, offset: call.input.offset, limit: call.input.limit };
  if (call.tool === 'write') return { kind: 'write', path, content: call.input.content };
  return { kind: 'edit', path, edits: [{ from: call.input.oldString, to: call.input.newString }] };
};

/** OpenCode gives these models `apply_patch` in the place of `edit` and `write`. */
function usesPatches(name: string | undefined): boolean {
  const { modelID: id = '' } = modelNamed(name) ?? defaultModel() ?? {};
  return id.includes('gpt-') && !/oss|gpt-4/.test(id);
}

export const fromCommon: TranscriptFormat['fromCommon'] = (call, { model, args = [] }) => {
  if (call.kind === 'shell') return { tool: 'bash', input: { command: call.command } };
  if (call.kind !== 'read' && usesPatches(model ?? splitArguments(args).model))
    return { tool: 'apply_patch', input: { patchText: patchOfCall(call) } };
  if (call.kind !== 'edit') {
    const { kind, path, ...rest } = call;
    return { tool: kind, input: { filePath: path, ...rest } };
  }
  const [edit, another] = call.edits;
  if (!edit || another) return undefined;
  return { tool: 'edit', input: { filePath: call.path, oldString: edit.from, newString: edit.to } };
};
