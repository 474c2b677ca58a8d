import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import type { Harness } from '../../core/harness/harness';
import { copyPath, installCopy } from '../../core/harness/install/copy';
import type { SetupPart } from '../../core/harness/install/installer';
import { type HarnessWith, isInstalled } from '../../core/harness/lookup';
import { readDocument, writeDocument } from '../../data/os/documents';
import { isEdited, requireWritable, writeSettings } from '../../data/os/editable-text';
import { linkStatOf, makeFolder, remove } from '../../data/os/files';
import { readSettings, type SettingsFile, withJsonValue } from '../../data/os/settings-files';
import { dataFolder } from '../../data/os/user-folders';
import { type Problem, problemOf } from '../../domain/refusal';

/** What `--remove` needs to leave a file as `setup` found it, and to know when no file names the copy any more. */
const ReceiptSchema = v.object({
  version: v.literal(1),
  /** For each file that holds entries of ours, the empty lists and objects that the user had there. "" is the file. */
  files: v.record(v.string(), v.array(v.string())),
});
export type Receipt = v.InferOutput<typeof ReceiptSchema>;

function receiptPath(): string {
  return dataFolder('setup.json');
}

export function readReceipt(): Receipt {
  return readDocument(receiptPath(), ReceiptSchema) ?? { version: 1, files: {} };
}

function writeReceipt(receipt: Receipt): void {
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

function emptyPlaces({ original, value }: SettingsFile): string[] {
  return original === null ? [] : emptyPaths(value).map((path) => path.join('.'));
}

/** Drops what a removal left empty, unless it is among `kept`. Text that is blank stands for no file. */
function pruned(settings: SettingsFile, kept: string[]): SettingsFile {
  const path = emptyPaths(settings.value).find((found) => !kept.includes(found.join('.')));
  if (!path) return settings;
  if (path.length) return pruned(withJsonValue(settings, path, undefined), kept);
  return settings.text.trim() === '{}' ? { ...settings, text: '' } : settings;
}

export type Installable = HarnessWith<'installer'>;

/** What `setup` does to one harness. */
export interface SetupChange {
  harness: string;
  before: SetupPart[];
  after: SetupPart[];
  /** The file that holds our entries, and what the receipt says of it. */
  path: string;
  kept: string[];
  /** Those that are edited. */
  files: SettingsFile[];
  remarks: string[];
}

export function isInstallable(harness: Harness): harness is Installable {
  return harness.installer !== undefined;
}

export function isInUse(harness: Installable): boolean {
  return isInstalled(harness) || existsSync(dirname(harness.installer.file()));
}

/** We read more encodings than the harnesses do. */
function encodingRemarks({ path, encoding }: SettingsFile): string[] {
  return encoding === 'utf-8'
    ? []
    : [`${path} is in UTF-16. If the harness cannot read that, nothing is recorded: save it as UTF-8.`];
}

/** Works out the change, and writes nothing. Settings that cannot be read or written are a problem of that harness alone. */
export async function changeFor(
  { name, installer }: Installable,
  choose: (present: SetupPart[]) => SetupPart[],
  receipt: Receipt,
): Promise<SetupChange | Problem> {
  try {
    const settings = readSettings(installer.file());
    const { path } = settings;
    const before = installer.partsIn(settings);
    const after = choose(before);
    const kept = [...new Set([...((before.length && receipt.files[path]) || []), ...emptyPlaces(settings)])];
    const unchanged = { entries: settings, others: [], remarks: [] };
    const { entries, others, remarks } =
      before.length || after.length ? await installer.edit(settings, after) : unchanged;
    const files = [isEdited(entries) ? pruned(entries, kept) : entries, ...others].filter(isEdited);
    files.forEach(requireWritable);
    return {
      harness: name,
      before,
      after,
      path,
      kept,
      files,
      remarks: [...remarks, ...(after.length ? encodingRemarks(settings) : [])],
    };
  } catch (error) {
    return problemOf(error);
  }
}

export function receiptAfter({ files }: Receipt, changes: SetupChange[]): Receipt {
  const others = Object.entries(files).filter(
    ([file]) => existsSync(file) && changes.every(({ path }) => path !== file),
  );
  const ours = changes.filter(({ after }) => after.length).map(({ path, kept }) => [path, kept]);
  return { version: 1, files: Object.fromEntries([...others, ...ours]) };
}

/** A file that held nothing but our entries goes with them. */
export function isDeleted({ path, text }: SettingsFile): boolean {
  return text === '' && linkStatOf(path)?.isFile() === true;
}

function write(file: SettingsFile): string | undefined {
  if (!isDeleted(file))
    return writeSettings(file.text || file.path.endsWith('.toml') ? file : { ...file, text: '{}\n' });
  remove(file.path);
  return undefined;
}

/** The copy is there before any settings name it, and until none does. Gives the backups. */
export function applyChanges(changes: SetupChange[], receipt: Receipt): string[] {
  if (changes.some(({ after }) => after.length)) {
    installCopy();
    writeReceipt(receipt);
  }
  const backups = changes.flatMap(({ files }) => files.flatMap((file) => write(file) ?? []));
  if (Object.keys(receipt.files).length) writeReceipt(receipt);
  else for (const path of [copyPath(), receiptPath()]) remove(path);
  return backups;
}
