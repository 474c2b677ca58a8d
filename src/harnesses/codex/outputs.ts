import * as v from 'valibot';
import { knownItems, parseAs, text } from '../../core/harness/parsing';
import type { TranscriptItem } from '../../domain/message';

/** What Codex tells its model of a call. */

export const PartSchema = v.object({ text, image_url: text });
export type Part = v.InferOutput<typeof PartSchema>;

export const OutputSchema = v.union([v.string(), knownItems(PartSchema)]);
export type Output = v.InferOutput<typeof OutputSchema>;

export type Result = Pick<TranscriptItem, 'text' | 'images' | 'error'>;

export interface ScriptResult extends Result {
  /** The script has not ended, and the model was told what it printed so far. */
  isRunning: boolean;
  /** What it threw. */
  thrown?: string;
}

/** Codex puts these lines before the output of a command that has ended. */
const COMMAND_HEADER =
  /^(?:Chunk ID: .*\n)?(?:Wall time: .*\nProcess exited with code|Exit code:) (-?\d+)\n(?:[A-Z].*\n)*?Output:\n/;
const SCRIPT_HEADER = /^Script (completed|running|failed|terminated)\b.*\n(?:Wall time .*\n)?Output:\n\n?/;
const THROWN = /(?:^|\n)Script error:\n/;
const CommandResultSchema = v.object({
  output: v.string(),
  exit_code: v.optional(v.number()),
  session_id: v.optional(v.number()),
});

export function wordsAndImages(parts: readonly Part[]): Result {
  const images = parts.flatMap(({ image_url: url = '' }) => {
    const [start, mediaType] = /^data:([^;,]+);base64,/.exec(url) ?? [];
    return start && mediaType ? { mediaType, data: url.slice(start.length) } : [];
  });
  return { text: parts.flatMap((part) => part.text ?? []).join('\n'), images: images.length ? images : undefined };
}

export function exited(code: number, printed: string): Result {
  return code ? { text: `Exit code ${code}\n${printed}`, error: true } : { text: printed };
}

/** `whole` is what a command printed, of which the model may have been shown only the start and the end. */
export function callResult(output: Output, whole = ''): Result {
  if (typeof output !== 'string') return wordsAndImages(output);
  const [header, code] = COMMAND_HEADER.exec(output) ?? [];
  if (!header) return { text: output };
  const shown = output.slice(header.length);
  return exited(Number(code), whole.length > shown.length ? whole : shown);
}

/** An error of JavaScript, where that of a tool is a bare sentence. */
export function isOwnError(thrown: string): boolean {
  return /^\w*Error\b/.test(thrown);
}

/** undefined for an output that is not a script's. */
export function scriptResult(output: Output): ScriptResult | undefined {
  const { text: all, images } = wordsAndImages(typeof output === 'string' ? [{ text: output }] : output);
  const [header, state] = SCRIPT_HEADER.exec(all) ?? [];
  if (!header) return undefined;
  const [printed = '', ...errors] = all.slice(header.length).split(THROWN);
  if (state === 'failed' || state === 'terminated') {
    const thrown = errors.at(-1) ?? 'The script was ended before it was done.';
    return { text: [printed, thrown].filter(Boolean).join('\n'), images, error: true, isRunning: false, thrown };
  }
  const command = parseAs(CommandResultSchema, printed);
  const note = command?.session_id === undefined ? '' : '[The command is still running.]';
  const result = command ? exited(command.exit_code ?? 0, command.output + note) : { text: all.slice(header.length) };
  return { ...result, images, isRunning: state === 'running' };
}

/** The answer of a script that Codex did not let end, as after an interruption. */
export function cutShort(output: Output): ScriptResult {
  const { text: thrown } = callResult(output);
  return { text: thrown, thrown, error: true, isRunning: false };
}
