import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { canAccess, listFolder, readRange, realPath, statOf } from '../../data/os/files';
import { Refusal } from '../../domain/refusal';

const UNCOMPARED = new Set(['.git', '.DS_Store', 'node_modules', '__pycache__', '.venv']);
const MAX_FILES = 5000;
const MAX_READ_BYTES = 1024 * 1024;

/** The skills in a folder by name, each with its real path. */
export function skillsIn(folder: string): Map<string, string> {
  const names = listFolder(folder).filter(
    (name) => !name.startsWith('.') && canAccess(join(folder, name, 'SKILL.md'), 0),
  );
  return new Map(names.sort().map((name) => [name, realPath(join(folder, name))]));
}

function digestOf(skill: string): string {
  const hash = createHash('sha256');
  const folders = [''];
  let count = 0;
  for (const folder of folders) {
    const entries = readdirSync(join(skill, folder), { withFileTypes: true }).filter(
      ({ name }) => !UNCOMPARED.has(name),
    );
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (++count > MAX_FILES) {
        throw new Refusal('too_large', `The skill ${skill} has over ${MAX_FILES} files.`, 'Move its data elsewhere.');
      }
      const [name, path] = [join(folder, entry.name), join(skill, folder, entry.name)];
      const stats = statOf(path);
      hash.update(`\0${name}\0`);
      if (entry.isDirectory()) folders.push(name);
      else if (!stats?.isFile()) hash.update(entry.isSymbolicLink() ? readlinkSync(path) : '');
      else if (stats.size > MAX_READ_BYTES)
        for (let at = 0; at < stats.size; at += MAX_READ_BYTES) hash.update(readRange(path, at, at + MAX_READ_BYTES));
      else hash.update(readFileSync(path, 'latin1').replace(/^\xef\xbb\xbf|\r(?=\n)/g, ''));
    }
  }
  return hash.digest('hex');
}

/** Whether two skills hold the same files, whatever their line ends. */
export function isSameSkill(a: string, b: string): boolean {
  return a === b || digestOf(a) === digestOf(b);
}
