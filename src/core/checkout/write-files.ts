import { chmodSync, constants, readdirSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { anyExit, nulJoined, nulSeparated } from '../../data/git/git';
import { blobOf } from '../../data/git/trees/compare';
import { isDirect } from '../../data/git/trees/snapshot';
import { scanGit, storeGit, type Tree } from '../../data/git/trees/tree';
import { canAccess, linkStatOf, listFolder, withScratch } from '../../data/os/files';
import type { Change, Entry, TreeState } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';

type Write = Pick<Change, 'path' | 'to' | 'toMode'>;

function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === '.' ? [] : [...parentsOf(parent), parent];
}

function filesUnder(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() && entry.name !== '.git' ? filesUnder(root, path) : [path];
  });
}

/** What stands where a file must go: a file or link in place of a parent folder, or the contents of a folder in its place. */
export function obstaclesTo(root: string, path: string): string[] {
  for (const parent of parentsOf(path)) {
    const stats = linkStatOf(join(root, parent));
    if (!stats) return [];
    if (!stats.isDirectory()) return [parent];
  }
  return linkStatOf(join(root, path))?.isDirectory() ? filesUnder(root, path) : [];
}

export function requireWritable(root: string, writes: readonly Write[]): void {
  const nearestFolder = (path: string): string =>
    parentsOf(path).findLast((parent) => linkStatOf(join(root, parent))?.isDirectory()) ?? '.';
  for (const folder of new Set(writes.map(({ path }) => join(root, nearestFolder(path))))) {
    if (canAccess(folder, constants.W_OK)) continue;
    throw new Refusal(
      'not_writable',
      `${folder} is read-only. Nothing was changed.`,
      'Make it writable, then try again.',
    );
  }
}

function indexInfo(writes: readonly Write[]): string {
  return nulJoined(writes.map(({ path, to }) => `${to}\t${path}`));
}

function checkOut(tree: Tree, writes: readonly Write[]): void {
  if (!writes.length) return;
  withScratch((scratch) => {
    const git = scanGit(tree);
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    git(['update-index', '-z', '--index-info'], { env, input: indexInfo(writes) });
    git(['checkout-index', '--all', '--force'], { env });
  });
}

/** Makes each path hold its entry. It follows no link, and running it twice does no harm. */
export function writeFiles(tree: Tree, writes: readonly Write[]): void {
  const { root } = tree;
  for (const { path } of writes.filter(({ to, path }) => to === null && isDirect(root, path))) {
    if (linkStatOf(join(root, path))?.isDirectory() === false) unlinkSync(join(root, path));
    for (const parent of parentsOf(path).reverse()) {
      const folder = join(root, parent);
      if (linkStatOf(folder)?.isDirectory() && listFolder(folder).length === 0) rmdirSync(folder);
    }
  }
  const files = writes.filter(({ to }) => to !== null);
  checkOut(tree, files);
  for (const { path, to, toMode } of files) {
    if (toMode !== undefined && to?.startsWith('100')) chmodSync(join(root, path), toMode);
  }
}

/** Those of `paths` that the ignore rules in force at `state` kept out of it. */
export function ignoredAt(tree: Tree, ruleFiles: Map<string, Entry>, paths: readonly string[]): Set<string> {
  if (!paths.length) return new Set();
  return withScratch((root) => {
    const rules = [...ruleFiles].filter(([, to]) => to?.startsWith('100')).map(([path, to]) => ({ path, to }));
    checkOut({ ...tree, root }, rules);
    // The prefix keeps a name that starts with a colon from being read as pathspec magic.
    const options = { input: nulJoined(paths.map((path) => `./${path}`)), allow: (code: number) => code === 1 };
    const ignored = scanGit({ ...tree, root })(['check-ignore', '--no-index', '-z', '--stdin'], options);
    return new Set(nulSeparated(ignored).map((path) => path.slice(2)));
  });
}

/** The ignore files that could apply to `paths`. */
export function ruleFilesFor(paths: readonly string[]): string[] {
  const folders = new Set(paths.flatMap(parentsOf));
  return ['.gitignore', ...[...folders].map((folder) => `${folder}/.gitignore`)];
}

/** Applies the change from `base` to `wanted` on top of `current`. undefined means that they overlap. */
export function mergeEntries(tree: Tree, base: Entry, current: Entry, wanted: Entry): Entry | undefined {
  if (current === base || current === wanted) return wanted;
  if (!base?.startsWith('100') || !current?.startsWith('100') || !wanted?.startsWith('100')) return undefined;
  const modeOf = (entry: string): string => entry.slice(0, 6);
  const mode = modeOf(base) === modeOf(wanted) ? modeOf(current) : modeOf(wanted);
  if (blobOf(base) === blobOf(wanted)) return `${mode} ${blobOf(current)}`;
  const git = storeGit(tree);
  return withScratch((scratch) => {
    const files = [current, base, wanted].map((entry, at) => {
      const file = join(scratch, String(at));
      writeFileSync(file, git(['cat-file', 'blob', blobOf(entry)]).bytes);
      return file;
    });
    const merged = git(['merge-file', '--stdout', ...files], { allow: anyExit });
    if (merged.code !== 0) return undefined;
    return `${mode} ${git(['hash-object', '-w', '--no-filters', '--stdin'], { input: merged.bytes }).text}`;
  });
}

/** A tree like `state` with `writes` made in it. */
export function editedState(tree: Tree, state: TreeState, writes: readonly Write[]): TreeState {
  return withScratch((scratch) => {
    const git = storeGit(tree);
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    const removal = `0 ${'0'.repeat(state.tree.length)}`;
    const ordered = [...writes.filter(({ to }) => !to), ...writes.filter(({ to }) => to)];
    git(['read-tree', state.tree], { env });
    git(['update-index', '-z', '--index-info'], {
      env,
      input: indexInfo(ordered.map((w) => ({ ...w, to: w.to ?? removal }))),
    });
    return { ...state, tree: git(['write-tree'], { env }).text };
  });
}
