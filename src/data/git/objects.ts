import { blobOf, type Change, isGitlink } from '../../domain/checkpoint';
import { type Git, type GitOptions, lineJoined, tryGit, userGit } from './git';
import type { ScratchRepo } from './merge/scratch';
import { storeGit, type Tree } from './trees/tree';

/** Whether objects exist, what they hold, and their way from one repo to another. */

interface GitObject {
  id: string;
  type: string;
  size: number;
}

export function hasObject(repo: string, name: string): boolean {
  return tryGit(repo, ['cat-file', '-e', name]).code === 0;
}

/** Whether two files, of any size, hold the same bytes. */
export function haveSameBytes(repo: string, one: string, other: string): boolean {
  const { code, lines } = tryGit(repo, ['hash-object', '--no-filters', '--', one, other]);
  return code === 0 && new Set(lines).size === 1;
}

export function readBlob(tree: Tree, id: string): Buffer {
  return storeGit(tree)(['cat-file', 'blob', id]).bytes;
}

/** For each of these names, the object that it stands for, if `git` has that. */
export function describeObjects(git: Git, names: readonly string[], options?: GitOptions): (GitObject | undefined)[] {
  if (!names.length) return [];
  return git(['cat-file', '--batch-check'], { ...options, input: lineJoined(names) }).lines.map((line) => {
    const [, id, type = '', size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(line) ?? [];
    return id ? { id, type, size: Number(size) } : undefined;
  });
}

/** The size of each of these objects that `git` has. */
export function sizesOf(git: Git, ids: readonly string[]): Map<string, number> {
  return new Map(describeObjects(git, ids).flatMap((found) => (found ? [[found.id, found.size]] : [])));
}

/** The blob at `path` in each of these trees, where it has one. */
export function blobsAt(tree: Tree, ids: readonly string[], path: string): (string | undefined)[] {
  const names = ids.map((id) => `${id}:${path}`);
  return describeObjects(storeGit(tree), names).map((found) => (found?.type === 'blob' ? found.id : undefined));
}

const PACK = ['pack-objects', '-q', '--window=0', '--stdout'];

/** A pack of what the tree `id` adds to the `known` ones. */
export function packTree(git: Git, id: string, known: readonly string[] = []): Buffer {
  return git([...PACK, '--revs'], { input: lineJoined([id, ...known.map((other) => `^${other}`)]) }).bytes;
}

export function unpack(git: Git, pack: Buffer, options?: GitOptions): void {
  git(['unpack-objects', '-q'], { ...options, input: pack });
}

/** Copies the tree `id` and its files from one store into another. */
export function copyObjects(from: Tree, to: Tree, id: string): void {
  unpack(storeGit(to), packTree(storeGit(from), id));
}

/** Gives the user's repo what a tree of the scratch repo adds to the `known` ones. */
export function exportTree(repo: ScratchRepo, id: string, ...known: string[]): void {
  unpack(userGit(repo.target.commonDir), packTree(storeGit(repo), id, known));
}

export function exportBlobs(repo: ScratchRepo, changes: readonly Change[]): void {
  const ids = changes.flatMap(({ to }) => (to && !isGitlink(to) ? blobOf(to) : []));
  if (ids.length) unpack(userGit(repo.target.commonDir), storeGit(repo)(PACK, { input: lineJoined(ids) }).bytes);
}
