import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { usualMode } from '../../../domain/checkpoint';
import { linkStatOf, listFolder, writePrivate } from '../../os/files';
import { readLooseObject, writeObject } from '../loose-objects';
import type { Tree } from './tree';

/**
 * The folder of an agent that works in a target nearly always holds only our own two files. This stores such a folder
 * with no git process, and gives the same tree as git would.
 */

const FILES = ['.gitignore', 'state.json'];
const UNSTORED = ['.git', 'audit.jsonl'];
const RULES = 'audit.jsonl\n';
const PLAIN_FILE = 0o100644;
const MOST_BYTES = 65_536;

interface IndexRecord {
  name: string;
  id: Buffer;
}

/** Version 2 of git's index. The files' times and sizes stay 0, so git looks at their content. */
function indexOf(entries: readonly IndexRecord[]): Buffer {
  const header = Buffer.from([...Buffer.from('DIRC'), 0, 0, 0, 2, 0, 0, 0, entries.length]);
  const rows = entries.map(({ name, id }) => {
    // 62 bytes of fields, the name, and at least one zero up to a multiple of 8.
    const row = Buffer.alloc((62 + name.length + 8) & ~7);
    row.writeUInt32BE(PLAIN_FILE, 24);
    id.copy(row, 40);
    row.writeUInt16BE(name.length, 60);
    row.write(name, 62);
    return row;
  });
  const body = Buffer.concat([header, ...rows]);
  return Buffer.concat([body, hash('sha1', body, 'buffer')]);
}

function treeOf(entries: readonly IndexRecord[]): Buffer {
  return Buffer.concat(entries.flatMap(({ name, id }) => [Buffer.from(`100644 ${name}\0`), id]));
}

/** Returns the tree's id, or undefined if the folder holds anything else. */
export function storeBareFolder({ root, objects, scan }: Tree, umask: number): string | undefined {
  const names = listFolder(root)
    .filter((name) => !UNSTORED.includes(name))
    .sort();
  const isUsual = (name: string): boolean => {
    const stats = FILES.includes(name) ? linkStatOf(join(root, name)) : undefined;
    return !!stats?.isFile() && stats.size < MOST_BYTES && (stats.mode & 0o777) === usualMode(false, umask);
  };
  if (names[0] !== FILES[0] || !names.every(isUsual)) return undefined;
  const contents = names.map((name) => readFileSync(join(root, name)));
  if (contents[0]?.toString() !== RULES) return undefined;
  const entries = contents.map((content, at) => ({
    name: names[at] ?? '',
    id: Buffer.from(writeObject(objects, 'blob', content), 'hex'),
  }));
  const id = writeObject(objects, 'tree', treeOf(entries));
  writePrivate(join(scan, 'index'), indexOf(entries));
  return id;
}

/** Whether two trees of an agent's folder are seen, with no git process, to differ in state.json alone. */
export function differOnlyInState({ objects }: Tree, from: string, to: string): boolean {
  const [before, after] = [from, to].map((id) => {
    const rows = readLooseObject(objects, id)?.toString('latin1');
    return rows?.replace(/100644 state\.json\0.{20}$/s, '');
  });
  return before !== undefined && before === after;
}
