import { basename, join } from 'node:path';
import * as v from 'valibot';
import { blobOf, IS_PRIVATE, isAtOrUnder, type TreeState } from '../../../domain/checkpoint';
import { parseJson } from '../../../domain/events';
import { linkStatOf } from '../../os/files';
import { readLooseObject, writeObject } from '../loose-objects';
import { damaged } from './store';
import { storeGit, type Tree } from './tree';

/**
 * What a snapshot knows of the files that git ignores. It is a git tree of its own, so no diff of snapshots can show it.
 * That tree holds `list`, and each kept file under its id, which keeps them from being pruned.
 */

const ListSchema = v.object({
  version: v.literal(1),
  /** Each kept file's path, entry and permission bits. */
  files: v.array(v.tuple([v.string(), v.string(), v.nullable(v.number())])),
  /** What is not kept: a file with its size; a folder `data/`, or the surplus files `data/*` of one, with a count. */
  unkept: v.array(v.tuple([v.string(), v.number()])),
});
export type StoredList = v.InferOutput<typeof ListSchema>;

interface KeptFile {
  entry: string;
  mode: number | undefined;
}

export interface IgnoredList {
  files: ReadonlyMap<string, KeptFile>;
  unkept: ReadonlyMap<string, number>;
}

const NOTHING_IGNORED: IgnoredList = { files: new Map(), unkept: new Map() };

/** Returns the id of its tree. */
export function saveIgnoredList({ objects, target }: Tree, list: StoredList): string {
  const format = target?.objectFormat;
  const blobs = [...new Set(list.files.map(([, entry]) => blobOf(entry)))].sort();
  const row = (name: string, id: string): Buffer[] => [Buffer.from(`100644 ${name}\0`), Buffer.from(id, 'hex')];
  const listId = writeObject(objects, 'blob', Buffer.from(JSON.stringify(list)), format);
  const rows = [...blobs.flatMap((id) => row(id, id)), ...row('list', listId)];
  return writeObject(objects, 'tree', Buffer.concat(rows), format);
}

function readLoose({ objects }: Tree, id: string): string | undefined {
  const listId = readLooseObject(objects, id)?.subarray(-id.length / 2);
  return listId && readLooseObject(objects, listId.toString('hex'))?.toString();
}

function readPacked(tree: Tree, ids: readonly string[]): string[] {
  if (!ids.length) return [];
  const input = ids.map((id) => `${id}:list\n`).join('');
  const lines = storeGit(tree)(['cat-file', '--batch'], { input }).text.split('\n');
  return lines.filter((line) => !/^\w+ blob \d+$/.test(line));
}

/** The list of each state. It takes one git process at most. */
export function readIgnoredLists(tree: Tree, states: readonly TreeState[]): IgnoredList[] {
  const texts = new Map(
    [...new Set(states.flatMap(({ ignored }) => ignored ?? []))].map((id) => [id, readLoose(tree, id)]),
  );
  const packed = [...texts].flatMap(([id, text]) => (text === undefined ? id : []));
  for (const [at, text] of readPacked(tree, packed).entries()) texts.set(packed[at] ?? '', text);
  const lists = new Map<string | undefined, IgnoredList>();
  for (const [id, text = ''] of texts) {
    const list = parseJson(text);
    if (!v.is(ListSchema, list)) throw damaged(tree, `its list of ignored files, ${id}`);
    const files = new Map(list.files.map(([path, entry, mode]) => [path, { entry, mode: mode ?? undefined }]));
    lists.set(id, { files, unkept: new Map(list.unkept) });
  }
  return states.map(({ ignored }) => lists.get(ignored) ?? NOTHING_IGNORED);
}

/** Both lists, or none where they are the same. */
function differingLists(tree: Tree, from: TreeState, to: TreeState): [IgnoredList, IgnoredList] {
  const [before = NOTHING_IGNORED, after = NOTHING_IGNORED] =
    from.ignored === to.ignored ? [] : readIgnoredLists(tree, [from, to]);
  return [before, after];
}

/** Whether a file that the list does not hold was there all the same. Of one among many we know only if it is there now. */
export function isUnkept({ root }: Tree, { unkept }: IgnoredList, path: string): boolean {
  const surplus = `${path.slice(0, path.lastIndexOf('/') + 1)}*`;
  const isAmongMany = unkept.has(surplus) || [...unkept.keys()].some((other) => isAtOrUnder(path, other));
  return unkept.has(path) || (isAmongMany && !!linkStatOf(join(root, path)));
}

/** Files that a diff must leave out, though a snapshot may hold them, as it does when `.gitignore` was deleted. */
export function privateBetween(tree: Tree, from: TreeState, to: TreeState): string[] {
  const [before, after] = differingLists(tree, from, to);
  const paths = [...before.files.keys(), ...after.files.keys()];
  const onOneSide = paths.filter((path) => before.files.has(path) !== after.files.has(path));
  return [...onOneSide, ...(from.hidden ?? []), ...(to.hidden ?? [])];
}

export function newlyKept(tree: Tree, from: TreeState, to: TreeState): string[] {
  const [before, after] = differingLists(tree, from, to);
  return [...after.files.keys()].filter((path) => !before.files.has(path));
}

export interface Vanished {
  /** `data/*` is some of what that folder held. */
  path: string;
  /** Something of the same name has appeared here. */
  movedTo: string | undefined;
}

/** What was there at `from`, in no snapshot, and is gone now. A file that has lost most of its content counts too. */
export function vanishedSince(tree: Tree, from: TreeState, now: TreeState): Vanished[] {
  const sizeOf = (path: string): number | undefined => linkStatOf(join(tree.root, path))?.size;
  const [wasSkipped, isSkipped] = [from, now].map(({ skipped }) => new Set(skipped.map(({ path }) => path)));
  const skipped = from.skipped
    .filter(({ path, why }) => why !== 'not a regular file' && why !== IS_PRIVATE && !isSkipped?.has(path))
    .flatMap(({ path }) => (sizeOf(path.endsWith('/') ? `${path}.git` : path) === undefined ? path : []));
  const [before, after] = differingLists(tree, from, now);
  const unkept = [...before.unkept].flatMap(([path, amount]) => {
    const left = after.unkept.get(path);
    if (!/(\/|^\*|\/\*)$/.test(path)) return (left ?? sizeOf(path) ?? 0) < amount / 2 ? path : [];
    if (left === undefined) return amount && sizeOf(path) === undefined ? path : [];
    return left < amount ? path.replace(/\/$/, '/*') : [];
  });
  const appeared = [...(isSkipped ?? []), ...after.unkept.keys()].filter(
    (path) => !wasSkipped?.has(path) && !before.unkept.has(path),
  );
  const byName = new Map(appeared.map((path) => [basename(path), path]));
  return [...skipped, ...unkept].map((path) => ({ path, movedTo: byName.get(basename(path)) }));
}
