import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/** The one place where a file's bytes become text, and go back. */

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** UTF-8, unless a byte-order mark says otherwise. */
export function encodingOf(bytes: Uint8Array): Encoding {
  return getBOMEncoding(bytes) ?? 'utf-8';
}

/** Without the BOM, and with a sign for each byte that is no text. `exact` keeps the first, and throws at the second. */
export function decode(bytes: Uint8Array, exact = false): string {
  return new TextDecoder(encodingOf(bytes), { fatal: exact, ignoreBOM: exact }).decode(bytes);
}

export function withoutBom(text: string): string {
  return text.replace(/^\ufeff/, '');
}

export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf-8') return Buffer.from(text);
  const bytes = Buffer.from(`\ufeff${withoutBom(text)}`, 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
