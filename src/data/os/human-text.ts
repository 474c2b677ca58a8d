import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { Refusal } from '../../domain/refusal';
import { readBytes } from './files';

/** Files that people write, in any editor. */

/** Reads UTF-8, or UTF-16 that has a byte-order mark. Anything else is refused with `code`. */
export function readHumanText(path: string, maxBytes: number, code: string): string | undefined {
  const bytes = readBytes(path, maxBytes);
  try {
    return bytes && new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(code, `${path} is not in UTF-8. It may be in Latin-1 or Windows-1252.`, 'Save it as UTF-8.');
  }
}

/** JSON that may have comments and trailing commas. An empty text gives undefined. */
export function parseJsonc(text: string, linesAbove = 0): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (!error) return value;
  const line = linesAbove + text.slice(0, error.offset).split('\n').length;
  throw new SyntaxError(`${printParseErrorCode(error.error)} in line ${line}`);
}
