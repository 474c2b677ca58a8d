import type { Block } from '../parts/document';
import { span, type Tone } from '../parts/line';
import { hangingBlocks, textBlocks } from '../parts/wrapping';

/** How the fields that harnesses' tools commonly have are drawn. Any other field is shown under its name. */
const MARKS: [keys: RegExp, mark: string, tone: Tone][] = [
  [/^(command|cmd)$/, '$ ', 'strong'],
  [/^old_?(string|text)$/i, '- ', 'bad'],
  [/^(new_?(string|text)|content)$/i, '+ ', 'good'],
];

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function fieldBlocks(key: string, value: unknown): Block[] {
  if (Array.isArray(value) && value.length > 0 && value.every(isRecord)) return value.flatMap(inputBlocks);
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  const [, mark, tone] = MARKS.find(([keys]) => keys.test(key)) ?? [];
  if (mark && text) {
    const lead = [span(mark, tone)];
    return hangingBlocks(lead, textBlocks(text, tone), mark === '$ ' ? undefined : lead);
  }
  if (!text.includes('\n')) return textBlocks(`${key}: ${text}`);
  return [...textBlocks(`${key}:`), ...hangingBlocks([span('  ')], textBlocks(text))];
}

/** All of a tool's input, with nothing left out: the user may be about to allow it. */
export function inputBlocks(input: unknown): Block[] {
  if (isRecord(input)) return Object.entries(input).flatMap(([key, value]) => fieldBlocks(key, value));
  if (input === undefined || input === null) return [];
  return textBlocks(typeof input === 'string' ? input : JSON.stringify(input));
}
