import { opendirSync, type Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as v from 'valibot';
import { MAX_IGNORED_BYTES, MAX_IGNORED_FILE_BYTES, MAX_IGNORED_FILES } from '../../../domain/bounds';
import { errorCode } from '../../../domain/refusal';
import { linkStatOf, stampOf } from '../../os/files';
import { entryOfFile, writeObject } from '../loose-objects';
import { type StoredList, saveIgnoredList } from './ignored-list';
import { looksSecret } from './secret-signs';
import type { Tree } from './tree';

/** Keeps the small files that git ignores, such as `.env`, and notes the others. It never walks an ignored folder. */

/** For each path, its stamp at the last scan, and its entry or its number of entries. */
export const KnownSchema = v.array(v.tuple([v.string(), v.string(), v.union([v.string(), v.number()])]));
type Known = v.InferOutput<typeof KnownSchema>;

/** What git ignores at one scan. */
export interface IgnoredNow {
  files: ReadonlyMap<string, { entry: string; size: number }>;
  /** The folders, and the files that are too large. */
  unkept: string[];
}

/** A build can write thousands of these beside its sources, and can write them again. */
const MADE_BY_TOOLS = /\.(o|a|lo|so|d|dylib|dll|py[co]|class|gc(da|no)|tsbuildinfo|sw[op]|DS_Store|eslintcache)$/;
const MOST_COUNTED = 1000;
/** Within this time, a second write might leave the same stamp. */
const FRESH_MS = 2100;

function countEntries(folder: string): number {
  const entries = opendirSync(folder);
  try {
    let count = 0;
    while (count < MOST_COUNTED && entries.readSync()) count++;
    return count;
  } finally {
    entries.closeSync();
  }
}

function storeFile({ root, objects, target }: Tree, path: string, stats: Stats): string {
  return entryOfFile(`${root}/${path}`, stats, (content) =>
    writeObject(objects, 'blob', content, target?.objectFormat),
  );
}

/** undefined for a path that we may not read, or that has just gone. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (/^(EACCES|EPERM|ENOENT|ENOTDIR|EISDIR|EINVAL)$/.test(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** Where there are too many, settings and keys come first, and then the files nearest to the top. */
function byWorth(paths: readonly string[]): string[] {
  const rank = (path: string): number =>
    (looksSecret(path) || basename(path).startsWith('.') ? 0 : 1000) + path.split('/').length;
  return paths
    .map((path) => ({ path, rank: rank(path) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ path }) => path);
}

/** `listed` is git's answer to LIST_IGNORED. Gives the id of what was stored, if anything is ignored. */
export function keepIgnored(
  tree: Tree,
  listed: readonly string[],
  options: { maxFileBytes: number; known: Known },
): { id: string | undefined; known: Known; kept: IgnoredNow } {
  const before = new Map(options.known.map(([path, stamp, value]) => [path, { stamp, value }]));
  const known: Known = [];
  const look = (path: string, stats: Stats, read: () => string | number): string | number | undefined => {
    const [stamp, old] = [stampOf(stats), before.get(path)];
    const value = old?.stamp === stamp ? old.value : ifReadable(read);
    if (value !== undefined && Date.now() - stats.ctimeMs > FRESH_MS) known.push([path, stamp, value]);
    return value;
  };
  const statsOf = (path: string): Stats | undefined => ifReadable(() => linkStatOf(`${tree.root}/${path}`));

  const files: StoredList['files'] = [];
  const kept = new Map<string, { entry: string; size: number }>();
  const unkept = new Map<string, number>();
  // git also lists a folder that only happens to hold nothing else, and then goes on to list what is in it.
  const leaves = listed.filter((path, at) => !(path.endsWith('/') && listed[at + 1]?.startsWith(path)));
  for (const path of leaves.filter((leaf) => leaf.endsWith('/'))) {
    const stats = statsOf(path);
    if (stats) unkept.set(path, Number(look(path, stats, () => countEntries(`${tree.root}/${path}`)) ?? 1));
  }
  const loose = byWorth(leaves.filter((path) => !path.endsWith('/') && !MADE_BY_TOOLS.test(path)));
  let room = MAX_IGNORED_BYTES;
  for (const path of loose.slice(0, MAX_IGNORED_FILES)) {
    const stats = statsOf(path);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
    const fits = stats.size <= Math.min(room, MAX_IGNORED_FILE_BYTES, options.maxFileBytes);
    const entry = fits ? look(path, stats, () => storeFile(tree, path, stats)) : undefined;
    if (typeof entry === 'string') {
      files.push([path, entry, stats.isFile() ? stats.mode & 0o777 : null]);
      kept.set(path, { entry, size: stats.size });
      room -= stats.size;
    } else unkept.set(path, stats.size);
  }
  for (const path of loose.slice(MAX_IGNORED_FILES)) {
    const surplus = path.includes('/') ? `${dirname(path)}/*` : '*';
    unkept.set(surplus, (unkept.get(surplus) ?? 0) + 1);
  }
  const id = files.length + unkept.size ? saveIgnoredList(tree, { version: 1, files, unkept: [...unkept] }) : undefined;
  return { id, known, kept: { files: kept, unkept: [...unkept.keys()] } };
}
