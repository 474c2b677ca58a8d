import { constants, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { MAX_DOCUMENT_BYTES } from '../../domain/bounds';
import { lineEndOf } from '../../domain/markdown';
import { Refusal } from '../../domain/refusal';
import { type Encoding, encode, encodingOf } from './encoding';
import { canAccess, makeFolder, readBytes, writePrivate } from './files';
import { humanText } from './human-text';

/** A text file of the user's, read so that what is not edited is written back byte for byte. */
export interface EditableText {
  path: string;
  /** What the file held when it was read. null where there was none. */
  original: string | null;
  /** The text as edited so far, with its BOM and line ends. */
  text: string;
  /** What it is written in. */
  encoding: Encoding;
}

export function readEditable(path: string, maxBytes = MAX_DOCUMENT_BYTES): EditableText {
  const bytes = readBytes(path, maxBytes);
  if (!bytes) return { path, original: null, text: '', encoding: 'utf-8' };
  const text = humanText(bytes, path);
  return { path, original: text, text, encoding: encodingOf(bytes) };
}

/** `text`, a blank line and `block`, in the line ends that `text` has. */
export function withParagraph(text: string, block: string): string {
  const gap = text.trim() ? `${/[\r\n]$/.test(text) ? '' : '\n'}\n` : '';
  return text + `${gap}${block.trimEnd()}\n`.replaceAll('\n', lineEndOf(text));
}

export function isEdited({ original, text }: EditableText): boolean {
  return text !== (original ?? '');
}

export function requireWritable({ path, original }: EditableText): void {
  if (readEditable(path).original !== original) {
    throw new Refusal('changed_meanwhile', `${path} changed while it was being edited.`, 'Run the command again.');
  }
  if (original !== null && !canAccess(path, constants.W_OK)) {
    throw new Refusal('read_only', `${path} is read-only.`, 'It was left as it is. Make it writable, then try again.');
  }
}

/** Writes through a symlink and keeps the mode. A file that someone changed since it was read is refused. */
export function writeEditable(file: EditableText, newMode = 0o666): void {
  if (!isEdited(file) && readEditable(file.path).encoding === file.encoding) return;
  requireWritable(file);
  makeFolder(dirname(file.path));
  const bytes = encode(file.text, file.encoding);
  if (file.original === null) writeFileSync(file.path, bytes, { mode: newMode });
  else writeFileAtomic.sync(file.path, bytes);
}

/** Copies what the file held to a private file beside it, and gives that path. */
export function backUp(file: EditableText): string | undefined {
  if (file.original === null || !isEdited(file)) return undefined;
  requireWritable(file);
  const backup = `${file.path}.${new Date().toISOString().replace(/[-:.]/g, '')}.bak`;
  writePrivate(backup, encode(file.original, file.encoding), true);
  return backup;
}

/** Backs the file up and writes it, if it was edited. Gives the backup's path. A new file is private. */
export function writeSettings(settings: EditableText): string | undefined {
  const backup = backUp(settings);
  writeEditable(settings, 0o600);
  return backup;
}
