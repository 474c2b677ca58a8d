import * as v from 'valibot';
import { readDocument, writeDocument } from '../../data/os/documents';
import { makeFolder } from '../../data/os/files';
import { type SettingsFile, withJsonValue } from '../../data/os/settings-files';
import { dataFolder } from '../../data/os/user-folders';

/** What `--remove` needs to leave a file as `setup` found it, and to know when no file names the copy any more. */
const ReceiptSchema = v.object({
  version: v.literal(1),
  /** For each file that holds entries of ours, the empty lists and objects that the user had there. "" is the file. */
  files: v.record(v.string(), v.array(v.string())),
});
export type Receipt = v.InferOutput<typeof ReceiptSchema>;

export function receiptPath(): string {
  return dataFolder('setup.json');
}

export function readReceipt(): Receipt {
  return readDocument(receiptPath(), ReceiptSchema) ?? { version: 1, files: {} };
}

export function writeReceipt(receipt: Receipt): void {
  makeFolder(dataFolder(), 0o700);
  writeDocument(receiptPath(), receipt);
}

/** The empty lists and objects, as deep down as our entries go. */
function emptyPaths(value: unknown, path: string[] = []): string[][] {
  if (typeof value !== 'object' || value === null || path.length > 2) return [];
  const entries = Object.entries(value);
  if (!entries.length) return [path];
  return Array.isArray(value) ? [] : entries.flatMap(([key, item]) => emptyPaths(item, [...path, key]));
}

export function emptyPlaces({ original, value }: SettingsFile): string[] {
  return original === null ? [] : emptyPaths(value).map((path) => path.join('.'));
}

/** Drops what a removal left empty, unless it is among `kept`. Text that is blank stands for no file. */
export function pruned(settings: SettingsFile, kept: string[]): SettingsFile {
  const path = emptyPaths(settings.value).find((found) => !kept.includes(found.join('.')));
  if (!path) return settings;
  if (path.length) return pruned(withJsonValue(settings, path, undefined), kept);
  return settings.text.trim() === '{}' ? { ...settings, text: '' } : settings;
}
