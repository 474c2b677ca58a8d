import * as v from 'valibot';
import type { TranscriptFormat } from '../../core/harness/transcript';

const ShellSchema = v.object({ cmd: v.string() });
const ImageSchema = v.object({ path: v.string() });

export const toCommon: TranscriptFormat['toCommon'] = (tool, input) => {
  if (tool === 'exec_command' && v.is(ShellSchema, input)) return { kind: 'shell', command: input.cmd };
  return tool === 'view_image' && v.is(ImageSchema, input) ? { kind: 'read', path: input.path } : undefined;
};

/** Codex reads and edits text files through its shell, or with patches. */
export const fromCommon: TranscriptFormat['fromCommon'] = (call) => {
  if (call.kind === 'shell') return { tool: 'exec_command', input: { cmd: call.command } };
  const isImage = call.kind === 'read' && /\.(png|jpe?g|gif|webp)$/i.test(call.path);
  return isImage ? { tool: 'view_image', input: { path: call.path } } : undefined;
};
