import { type Change, type Entry, type TreeState, whySkipped } from '../../domain/checkpoint';
import { anyExit, type GitOptions, nulSeparated } from '../git';
import { damaged } from './store';
import { storeGit, type Tree } from './tree';

export interface FileStat {
  path: string;
  added: number;
  removed: number;
}

/** Written at every checkpoint and never restored, so it is no part of what a turn changed. */
const OUR_FILE = 'state.json';
const MOST_PATH_ARGUMENTS = 200;

function literal(path: string): string {
  return `:(literal)${path}`;
}

function entryOf(mode = '', id = ''): Entry {
  return Number(mode) ? `${mode} ${id}` : null;
}

export function blobOf(entry: string): string {
  return entry.slice(entry.indexOf(' ') + 1);
}

function isOurs({ target }: Tree, path: string): boolean {
  return !target && (path === OUR_FILE || path === 'audit.jsonl');
}

/** Every difference, also in files that one side skipped. */
export function changesBetween(tree: Tree, from: TreeState, to: TreeState): Change[] {
  if (from.tree === to.tree) return [];
  const result = storeGit(tree)(['diff-tree', '-r', '-z', '--no-renames', from.tree, to.tree], { allow: anyExit });
  if (result.code !== 0) throw damaged(tree, result.stderr);
  const fields = nulSeparated(result);
  const changes: Change[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [fromMode, toMode, fromId, toId] = (fields[at] ?? '').slice(1).split(' ');
    const path = fields[at + 1] ?? '';
    // Old repos can hold a link to a nested repo, whose contents we never restore.
    if (fromMode === '160000' || toMode === '160000' || isOurs(tree, path)) continue;
    changes.push({ path, from: entryOf(fromMode, fromId), to: entryOf(toMode, toId) });
  }
  return changes;
}

/** The differences that are real: a file that grew past the size cap was not deleted. */
export function heldChanges(tree: Tree, from: TreeState, to: TreeState): Change[] {
  return changesBetween(tree, from, to).filter(({ path }) => !whySkipped(path, from, to));
}

export function entriesIn(tree: Tree, state: TreeState, paths: readonly string[]): Map<string, Entry> {
  if (!paths.length) return new Map();
  const narrowed = paths.length <= MOST_PATH_ARGUMENTS ? paths.map(literal) : [];
  const lines = nulSeparated(storeGit(tree)(['ls-tree', '-r', '-z', state.tree, '--', ...narrowed]));
  return new Map(
    lines.map((line) => {
      const tab = line.indexOf('\t');
      const [mode, , id] = line.slice(0, tab).split(' ');
      return [line.slice(tab + 1), entryOf(mode, id)];
    }),
  );
}

function diffArguments(tree: Tree, from: TreeState, to: TreeState): string[] {
  const left = [...(tree.target ? [] : [OUR_FILE]), ...[...from.skipped, ...to.skipped].map(({ path }) => path)];
  return [from.tree, to.tree, '--', ...[...new Set(left)].map((path) => `:(exclude,literal)${path}`)];
}

export function statsBetween(tree: Tree, from: TreeState, to: TreeState): FileStat[] {
  if (from.tree === to.tree) return [];
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--numstat', ...diffArguments(tree, from, to)];
  return nulSeparated(storeGit(tree)(args)).map((line) => {
    const [added, removed, ...path] = line.split('\t');
    return { path: path.join('\t'), added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

/** The arguments that make git print a patch which `git apply` takes. */
export function patchArguments(tree: Tree, from: TreeState, to: TreeState, format: string[]): string[] {
  return ['diff-tree', '-r', '-p', '--no-renames', ...format, ...diffArguments(tree, from, to)];
}

export function patchBetween(tree: Tree, from: TreeState, to: TreeState, options?: GitOptions): Buffer {
  return storeGit(tree)(patchArguments(tree, from, to, ['--binary']), options).bytes;
}
