import { quote } from 'shell-quote';
import * as v from 'valibot';
import { callsOfPatch, patchOfCall, shellCall } from '../../core/harness/common-calls';
import type { TranscriptFormat } from '../../core/harness/transcript';

const CallSchema = v.variant('tool', [
  v.object({ tool: v.literal('exec_command'), input: v.object({ cmd: v.string(), workdir: v.nullish(v.string()) }) }),
  v.object({ tool: v.literal('view_image'), input: v.object({ path: v.string() }) }),
  v.object({ tool: v.literal('apply_patch'), input: v.string() }),
]);

export const toCommon: TranscriptFormat['toCommon'] = (tool, input) => {
  const call = { tool, input };
  if (!v.is(CallSchema, call)) return undefined;
  if (call.tool === 'apply_patch') return callsOfPatch(call.input);
  if (call.tool === 'view_image') return { kind: 'read', path: call.input.path };
  return shellCall(call.input.cmd, call.input.workdir);
};

/** Codex reads text files through its shell, and writes them with patches. */
export const fromCommon: TranscriptFormat['fromCommon'] = (call) => {
  if (call.kind === 'shell') return { tool: 'exec_command', input: { cmd: call.command } };
  if (call.kind !== 'read') return { tool: 'apply_patch', input: { patch: patchOfCall(call) } };
  const { path, offset, limit } = call;
  if (/\.(png|jpe?g|gif|webp)$/i.test(path)) return { tool: 'view_image', input: { path } };
  const first = offset || 1;
  const words = offset || limit ? ['sed', '-n', `${first},${limit ? first + limit - 1 : '$'}p`] : ['cat'];
  return { tool: 'exec_command', input: { cmd: quote([...words, path]) } };
};
