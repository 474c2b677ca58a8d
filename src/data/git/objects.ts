import { anyExit, userGit } from './git';
import { storeGit, type Tree } from './trees/tree';

/** Whether objects exist, what they hold, and their way from one repo to another. */

export function hasObject(repo: string, name: string): boolean {
  return userGit(repo)(['cat-file', '-e', name], { allow: anyExit }).code === 0;
}

/** Whether two files, of any size, hold the same bytes. */
export function haveSameBytes(repo: string, one: string, other: string): boolean {
  const { code, lines } = userGit(repo)(['hash-object', '--no-filters', '--', one, other], { allow: anyExit });
  return code === 0 && new Set(lines).size === 1;
}

export function readBlob(tree: Tree, id: string): Buffer {
  return storeGit(tree)(['cat-file', 'blob', id]).bytes;
}

/** The blob at `path` in each of these trees, where it has one. */
export function blobsAt(tree: Tree, ids: readonly string[], path: string): (string | undefined)[] {
  const input = ids.map((id) => `${id}:${path}\n`).join('');
  const { lines } = storeGit(tree)(['cat-file', '--batch-check'], { input });
  return lines.map((line) => /^(\w+) blob \d+$/.exec(line)?.[1]);
}
