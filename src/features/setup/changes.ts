import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Harness } from '../../core/harness/harness';
import { copyPath, installCopy } from '../../core/harness/install/copy';
import type { Part } from '../../core/harness/install/installer';
import { type HarnessWith, isInstalled } from '../../core/harness/lookup';
import { isEdited, requireWritable, writeSettings } from '../../data/os/editable-text';
import { linkStatOf, remove } from '../../data/os/files';
import { readSettings, type SettingsFile } from '../../data/os/settings-files';
import { type Problem, problemOf } from '../../domain/refusal';
import { emptyPlaces, pruned, type Receipt, receiptPath, writeReceipt } from './receipt';

export type Installable = HarnessWith<'installer'>;

/** What `setup` does to one harness. */
export interface Change {
  harness: string;
  before: Part[];
  after: Part[];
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
  choose: (present: Part[]) => Part[],
  receipt: Receipt,
): Promise<Change | Problem> {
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

export function receiptAfter({ files }: Receipt, changes: Change[]): Receipt {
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
export function applyChanges(changes: Change[], receipt: Receipt): string[] {
  if (changes.some(({ after }) => after.length)) {
    installCopy();
    writeReceipt(receipt);
  }
  const backups = changes.flatMap(({ files }) => files.flatMap((file) => write(file) ?? []));
  if (Object.keys(receipt.files).length) writeReceipt(receipt);
  else for (const path of [copyPath(), receiptPath()]) remove(path);
  return backups;
}
