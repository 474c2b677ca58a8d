import * as v from 'valibot';
import { knownLines } from '../../core/harness/parsing';
import type { TranscriptFormat } from '../../core/harness/transcript';
import type { CommonCall, ModelMessage, TranscriptItem } from '../../domain/message';
import { modelNamed } from './offer';

/** Each line of a demo agent's transcript is an entry. Release 0.1 wrote `agent` for a reply, and no time. */
const LineSchema = v.object({
  role: v.picklist(['user', 'assistant', 'agent', 'tool', 'result', 'note', 'summary']),
  text: v.string(),
  at: v.optional(v.number()),
  tool: v.optional(v.string()),
  input: v.optional(v.unknown()),
  callId: v.optional(v.string()),
  error: v.optional(v.boolean()),
  images: v.optional(v.array(v.object({ mediaType: v.string(), data: v.string() }))),
});

const ShellSchema = v.object({ command: v.string() });
const FileSchema = v.object({
  path: v.string(),
  content: v.optional(v.string()),
  from: v.optional(v.string()),
  to: v.optional(v.string()),
});

function read(lines: readonly string[]): TranscriptItem[] {
  return knownLines(LineSchema, lines).flatMap((line): TranscriptItem | [] => {
    // Its notes are ours. Release 0.1 kept only a few words of a call, and the log has more.
    if (line.role === 'note' || (line.role === 'tool' && !line.tool)) return [];
    return { ...line, role: line.role === 'agent' ? 'assistant' : line.role };
  });
}

export function notesIn(lines: readonly string[]): string[] {
  return knownLines(LineSchema, lines).flatMap(({ role, text }) => (role === 'note' ? text : []));
}

function entriesOf(message: ModelMessage): TranscriptItem[] {
  const images = message.role === 'user' && message.images.length ? message.images : undefined;
  const said = message.text || images ? [{ role: message.role, text: message.text, images }] : [];
  const calls = message.role === 'user' ? [] : message.calls;
  return [
    ...said,
    ...calls.flatMap(({ id: callId, tool, input, output, error }): TranscriptItem[] => [
      { role: 'tool', text: '', tool, input, callId },
      { role: 'result', text: output, error, callId },
    ]),
  ];
}

export const DEMO_TRANSCRIPT: TranscriptFormat = {
  read,
  cut: (lines) => lines,
  write: (messages, { timestamp }) =>
    messages.flatMap(entriesOf).map((entry) => JSON.stringify({ ...entry, at: Date.parse(timestamp) })),
  toCommon(tool, input): CommonCall | undefined {
    if (v.is(ShellSchema, input)) return { kind: 'shell', command: input.command };
    if (!v.is(FileSchema, input)) return undefined;
    const { path, content = '', from = '', to = '' } = input;
    if (tool === 'edit') return { kind: 'edit', path, edits: [{ from, to }] };
    return tool === 'write' ? { kind: 'write', path, content } : { kind: 'read', path };
  },
  fromCommon: (call) => (call.kind === 'shell' ? { tool: 'bash', input: { command: call.command } } : undefined),
  contextWindow: (model) => modelNamed(model).window,
};
