import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { MAX_DOCUMENT_BYTES } from '../../domain/bounds';
import { Refusal } from '../../domain/refusal';
import { decode, withoutBom } from './encoding';
import { readBytes } from './files';

/** Files that people write, in any editor. */

/** The text with its BOM. What is neither UTF-8 nor UTF-16 with a BOM is refused with `code`, since a guess could garble it. */
export function humanText(bytes: Buffer, source: string, code = 'bad_file'): string {
  const refusal = (guess: string): Refusal =>
    new Refusal(code, `${source} is not in UTF-8. It may be in ${guess}.`, 'It was left as it is. Save it as UTF-8.');
  let text: string;
  try {
    text = decode(bytes, true);
  } catch {
    throw refusal('Latin-1 or Windows-1252');
  }
  if (text.slice(0, 4).includes('\0')) throw refusal('UTF-32, or in UTF-16 with no byte-order mark');
  return text;
}

/** The text with no BOM, or undefined where there is no file. */
export function readHumanText(path: string, maxBytes = MAX_DOCUMENT_BYTES, code?: string): string | undefined {
  const bytes = readBytes(path, maxBytes);
  return bytes && withoutBom(humanText(bytes, path, code));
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
