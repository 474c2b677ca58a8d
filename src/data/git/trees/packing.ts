import { linkSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { logError } from '../../os/debug-log';
import { linkStatOf, listFolder, makeFolder, remove } from '../../os/files';
import { lineJoined } from '../git';
import { storeGit, type Tree, type TreeStore } from './tree';

/**
 * Packs stores so that no object takes up disk twice. A store borrows nothing: it has a hard link to every pack that
 * it needs, so it outlives the user's `git gc` and the removal of other agents. For agents a and b:
 *
 *     the repo's packs        linked into both, which costs nothing
 *     what both need besides  packed once, in a, and linked into b
 *     the rest                packed in each store by itself
 *
 * A pack is named here by its path without the extension.
 */

/** On a nearly full disk, a store shrinks one pack at a time, and needs only that much room. */
const MAX_PACK_SIZE = '64m';

/** `git maintenance` names its packs `loose-DIGEST`. */
export function packsIn(objects: string): string[] {
  const folder = join(objects, 'pack');
  return listFolder(folder).flatMap((file) =>
    /^(pack|loose).*\.idx$/.test(file) ? join(folder, basename(file, '.idx')) : [],
  );
}

export function isLinkedElsewhere(pack: string): boolean {
  return (linkStatOf(`${pack}.pack`)?.nlink ?? 1) > 1;
}

/** A pack's name is a digest of its content, so a copy of the same name can be replaced by the link. */
export function linkFile(source: string, destination: string): void {
  const [from, to] = [linkStatOf(source), linkStatOf(destination)];
  if (to && to.ino === from?.ino && to.dev === from.dev) return;
  remove(`${destination}.tmp`);
  linkSync(source, `${destination}.tmp`);
  renameSync(`${destination}.tmp`, destination);
}

/** Returns the links in the store. A pack on another disk, or one that was just deleted, is left out. */
export function linkPacks({ objects }: TreeStore, packs: readonly string[]): string[] {
  const folder = makeFolder(join(objects, 'pack'));
  return packs.flatMap((pack) => {
    const linked = join(folder, basename(pack));
    try {
      // git finds a pack by its index, so that comes last.
      for (const extension of ['.pack', '.idx']) linkFile(pack + extension, linked + extension);
      return linked;
    } catch (error) {
      logError(`linking ${pack}`, error);
      return [];
    }
  });
}

/** Every object that a ref of the store leads to, with its path, by which git finds similar objects. */
export function neededObjects(tree: Tree): Map<string, string> {
  const lines = storeGit(tree)(['rev-list', '--objects', '--all']).lines;
  return new Map(lines.map((line) => [line.split(' ', 1).join(), line]));
}

export function objectsIn(tree: TreeStore, pack: string): string[] {
  const rows = storeGit(tree)(['show-index'], { input: readFileSync(`${pack}.idx`) }).text.split('\n');
  return rows.flatMap((row) => row.split(' ')[1] ?? []);
}

function keepFlags(packs: readonly string[]): string[] {
  return packs.map((pack) => `--keep-pack=${basename(pack)}.pack`);
}

/** Packs those of these lines of `neededObjects` that are in no `kept` pack. Returns the new packs. */
export function packObjects(tree: TreeStore, lines: readonly string[], kept: readonly string[]): string[] {
  if (!lines.length) return [];
  const stem = join(makeFolder(join(tree.objects, 'pack')), 'pack');
  const args = ['pack-objects', '-q', '--non-empty', '--delta-base-offset', ...keepFlags(kept), stem];
  const digests = storeGit(tree)(args, { input: lineJoined(lines) }).lines;
  return digests.map((digest) => `${stem}-${digest}`);
}

export function removePack(pack: string): void {
  for (const extension of ['.idx', '.pack', '.rev']) remove(pack + extension);
}

/** Deletes the loose objects that are not needed or are in a pack, and what a failed packing left. It writes nothing. */
export function prune(tree: Tree): void {
  storeGit(tree)(['prune', '--expire=now']);
}

/** Replaces all but the `kept` packs, and the loose objects, by what is needed of them. */
export function repack(tree: Tree, kept: readonly string[]): void {
  const flags = ['-a', '-d', '-q', '-n', '--no-write-bitmap-index', `--max-pack-size=${MAX_PACK_SIZE}`];
  storeGit(tree)(['repack', ...flags, ...keepFlags(kept)]);
  prune(tree);
}

/** For a disk with no room for `repack`. It starts with the packs of which least is needed. */
export function shrinkPacks(tree: Tree, kept: readonly string[]): void {
  const needed = neededObjects(tree);
  const contents = packsIn(tree.objects)
    .filter((pack) => !kept.includes(pack))
    .map((pack) => {
      const ids = objectsIn(tree, pack);
      return { pack, total: ids.length, lines: ids.flatMap((id) => needed.get(id) ?? []) };
    })
    .filter(({ total, lines }) => lines.length < total)
    .sort((a, b) => a.lines.length - b.lines.length);
  const written: string[] = [];
  for (const { pack, lines } of contents) {
    try {
      written.push(...packObjects(tree, lines, kept));
      if (!written.includes(pack)) removePack(pack);
    } catch (error) {
      logError(`shrinking ${pack}`, error);
      prune(tree);
    }
  }
}
