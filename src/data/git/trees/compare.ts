import { type Change, type Entry, isGitlink, modesIn, type TreeState } from '../../../domain/checkpoint';
import { anyExit, nulPairs, nulSeparated } from '../git';
import { differOnlyInState } from './bare-folder';
import { privateBetween } from './ignored-list';
import { damaged } from './store';
import { storeGit, type Tree, type TreeStore } from './tree';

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

export function entryOf(mode = '', id = ''): Entry {
  return Number(mode) ? `${mode} ${id}` : null;
}

function isOurs({ target }: Tree, path: string): boolean {
  return !target && (path === OUR_FILE || path === 'audit.jsonl');
}

/** For each pair of trees that differ, git's raw lines: the pair, then for each file its entries and its path. */
function rawDifferences(tree: Tree, pairs: readonly string[]): Map<string, Change[]> {
  const found = new Map<string, Change[]>();
  if (!pairs.length) return found;
  const options = { input: `${[...new Set(pairs)].join('\n')}\n`, allow: anyExit };
  const result = storeGit(tree)(['diff-tree', '--stdin', '-r', '-z', '--no-renames'], options);
  let changes: Change[] = [];
  for (const [line, path] of nulPairs(result)) {
    const [entries = '', pair] = line.split('\n').reverse();
    if (pair) {
      changes = [];
      found.set(pair, changes);
    }
    const [fromMode, toMode, fromId, toId] = entries.slice(1).split(' ');
    if (!isOurs(tree, path)) changes.push({ path, from: entryOf(fromMode, fromId), to: entryOf(toMode, toId) });
  }
  // A pair that git cannot read is reported, but does not change its exit status.
  if (result.code !== 0 || result.stderr) throw damaged(tree, result.stderr);
  return found;
}

/** Changes of permission bits alone, which git's trees do not show. */
function bitChanges(tree: Tree, from: TreeState, to: TreeState, known: readonly Change[]): Change[] {
  if (from.modes === to.modes) return [];
  const [before, after] = [new Map(from.modes), new Map(to.modes)];
  const paths = new Set([...before.keys(), ...after.keys()].filter((path) => before.get(path) !== after.get(path)));
  for (const { path } of known) paths.delete(path);
  const entries = entriesIn(tree, to, [...paths]);
  return [...paths].flatMap((path) => {
    const entry = entries.get(path);
    return entry && !isOurs(tree, path) ? [{ path, from: entry, to: entry }] : [];
  });
}

/** The differences from each state to the next, also in files that one side skipped. It takes one git process. */
export function changesAlong(tree: Tree, states: readonly TreeState[]): Change[][] {
  const pairs = states.slice(1).map((to, at) => ({ from: states[at] ?? to, to }));
  const pairOf = ({ from, to }: (typeof pairs)[number]): string => `${from.tree} ${to.tree}`;
  const found = rawDifferences(tree, pairs.filter(({ from, to }) => from.tree !== to.tree).map(pairOf));
  return pairs.map((pair) => {
    // Old repos can hold a link to a nested repo, whose contents we never restore.
    const known = (found.get(pairOf(pair)) ?? []).filter(({ from, to }) => !isGitlink(from) && !isGitlink(to));
    const [before, after] = [modesIn(pair.from), modesIn(pair.to)];
    return [...known, ...bitChanges(tree, pair.from, pair.to, known)]
      .map(({ path, from, to }) => ({ path, from, to, fromMode: before(path, from), toMode: after(path, to) }))
      .filter(({ from, to, fromMode, toMode }) => from !== to || (fromMode && toMode && fromMode !== toMode));
  });
}

export function changesBetween(tree: Tree, from: TreeState, to: TreeState): Change[] {
  return changesAlong(tree, [from, to])[0] ?? [];
}

/** The differences between two plain git trees, submodules included. */
export function treeChanges(tree: Tree, from: string, to: string): Change[] {
  if (from === to) return [];
  const pair = `${from} ${to}`;
  const changes = tree.differences?.get(pair) ?? [...rawDifferences(tree, [pair]).values()][0] ?? [];
  tree.differences?.set(pair, changes);
  return changes.map((change) => ({ ...change }));
}

/** The files of the tree `id` at or under `paths`, or else all of them. */
export function filesIn(tree: TreeStore, id: string, paths: readonly string[] = []): { path: string; to: string }[] {
  return nulSeparated(storeGit(tree)(['ls-tree', '-r', '-z', id, '--', ...paths.map(literal)])).map((line) => {
    const tab = line.indexOf('\t');
    const [mode, , blob] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), to: `${mode} ${blob}` };
  });
}

export function entriesIn(
  tree: TreeStore,
  state: Pick<TreeState, 'tree'>,
  paths: readonly string[],
): Map<string, Entry> {
  if (!paths.length) return new Map();
  const files = filesIn(tree, state.tree, paths.length <= MOST_PATH_ARGUMENTS ? paths : []);
  return new Map(files.map(({ path, to }) => [path, to]));
}

function diffArguments(tree: Tree, from: TreeState, to: TreeState): string[] {
  const skipped = [...from.skipped, ...to.skipped].map(({ path }) => path);
  const left = [...(tree.target ? [] : [OUR_FILE]), ...skipped, ...privateBetween(tree, from, to)];
  return [from.tree, to.tree, '--', ...[...new Set(left)].map((path) => `:(exclude,literal)${path}`)];
}

/** With `patch`, a file descriptor, git writes the patch there at the same time. */
export function statsBetween(tree: Tree, from: TreeState, to: TreeState, patch?: number): FileStat[] {
  if (from.tree === to.tree || (!tree.target && differOnlyInState(tree, from.tree, to.tree))) return [];
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--numstat', ...diffArguments(tree, from, to)];
  const git = storeGit(tree);
  const counted =
    patch === undefined
      ? git(args)
      : git(patchArguments(tree, from, to, ['--binary']), { stdout: patch, beside: args }).beside;
  return nulSeparated(counted).map((line) => {
    const [added, removed, ...path] = line.split('\t');
    return { path: path.join('\t'), added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

/** The arguments that make git print a patch which `git apply` takes. */
export function patchArguments(tree: Tree, from: TreeState, to: TreeState, format: string[]): string[] {
  return ['diff-tree', '-r', '-p', '--no-renames', ...format, ...diffArguments(tree, from, to)];
}

export function patchBetween(tree: Tree, from: TreeState, to: TreeState): Buffer {
  return storeGit(tree)(patchArguments(tree, from, to, ['--binary'])).bytes;
}
