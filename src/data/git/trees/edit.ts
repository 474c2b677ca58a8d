import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { blobOf, type Entry, isAtOrUnder, isRegularFile, modeOf, type TreeState } from '../../../domain/checkpoint';
import { withScratch } from '../../os/files';
import { ignoresCase, parentsOf } from '../../os/folder-view';
import { anyExit, nulJoined, nulSeparated, withVariables } from '../git';
import { type Edit, editIndex, indexInfo, treeOfIndex } from '../index-entries';
import { readBlob } from '../objects';
import { entriesIn } from './compare';
import { scanGit, storeGit, type Tree } from './tree';

/** Makes new trees and files out of those in a store. None of this touches a checkout. */

/** Writes these entries, byte for byte, as files under an empty scratch `folder`. */
export function extractFiles(tree: Tree, files: readonly Edit[], folder: string): void {
  if (!files.length) return;
  withScratch((scratch) => {
    const git = withVariables(scanGit({ ...tree, root: folder }), { GIT_INDEX_FILE: join(scratch, 'index') });
    editIndex(git, indexInfo(files));
    git(['checkout-index', '--all', '--force']);
  });
}

/** The files named `name` in the tree `id` that apply to `paths`, such as each `.gitignore` above them. */
export function ruleFiles(tree: Tree, id: string, name: string, paths: readonly string[]): Edit[] {
  const candidates = [name, ...[...new Set(paths.flatMap(parentsOf))].map((folder) => `${folder}/${name}`)];
  const entries = entriesIn(tree, { tree: id }, candidates);
  return candidates.map((path) => ({ path, to: entries.get(path) ?? null })).filter(({ to }) => isRegularFile(to));
}

/** Those of `paths` that the ignore rules in the tree `id` keep out of it. */
export function ignoredIn(tree: Tree, id: string, paths: readonly string[]): Set<string> {
  if (!paths.length) return new Set();
  return withScratch((root) => {
    extractFiles(tree, ruleFiles(tree, id, '.gitignore', paths), root);
    // The prefix keeps a name that starts with a colon from being read as pathspec magic.
    const options = { input: nulJoined(paths.map((path) => `./${path}`)), allow: (code: number) => code === 1 };
    const args = ['-c', `core.ignoreCase=${ignoresCase(tree.root)}`, 'check-ignore', '--no-index', '-z', '--stdin'];
    return new Set(nulSeparated(scanGit({ ...tree, root })(args, options)).map((path) => path.slice(2)));
  });
}

function writeBlob(tree: Tree, input: string | Buffer): string {
  return storeGit(tree)(['hash-object', '-w', '--no-filters', '--stdin'], { input }).text;
}

/** Applies the change from `base` to `wanted` on top of `current`. undefined means that they overlap. */
export function mergeEntries(tree: Tree, base: Entry, current: Entry, wanted: Entry): Entry | undefined {
  if (current === base || current === wanted) return wanted;
  if (!isRegularFile(base) || !isRegularFile(current) || !isRegularFile(wanted)) return undefined;
  const mode = modeOf(base) === modeOf(wanted) ? modeOf(current) : modeOf(wanted);
  if (blobOf(base) === blobOf(wanted)) return `${mode} ${blobOf(current)}`;
  return withScratch((scratch) => {
    const files = [current, base, wanted].map((entry, at) => {
      const file = join(scratch, String(at));
      writeFileSync(file, readBlob(tree, blobOf(entry)));
      return file;
    });
    const merged = storeGit(tree)(['merge-file', '--stdout', ...files], { allow: anyExit });
    if (merged.code !== 0) return undefined;
    return `${mode} ${writeBlob(tree, merged.bytes)}`;
  });
}

/** The id of a tree like `id` with `edits` made in it. With no `id`, it holds the edits alone. */
export function editTree(tree: Tree, id: string | null, edits: readonly Edit[]): string {
  if (id && !edits.length) return id;
  return withScratch((scratch) => {
    const git = withVariables(storeGit(tree), { GIT_INDEX_FILE: join(scratch, 'index') });
    if (id) git(['read-tree', id]);
    editIndex(git, indexInfo(edits, tree.target?.objectFormat));
    return treeOfIndex(git);
  });
}

/** The id of a snapshot's tree without its secrets, for a commit. */
export function withoutHidden(tree: Tree, state: TreeState): string {
  const { hidden = [] } = state;
  const paths = [...entriesIn(tree, state, hidden).keys()];
  const edits = paths.flatMap((path) => (hidden.some((each) => isAtOrUnder(path, each)) ? { path, to: null } : []));
  return editTree(tree, state.tree, edits);
}

/** The tree `id` with the text of some files changed. A file that is missing is added, and a link is left alone. */
export function rewriteFiles(tree: Tree, id: string, rewrites: ReadonlyMap<string, (text: string) => string>): string {
  const entries = entriesIn(tree, { tree: id }, [...rewrites.keys()]);
  const edits = [...rewrites].flatMap(([path, change]) => {
    const entry = entries.get(path) ?? null;
    if (entry && !isRegularFile(entry)) return [];
    const blob = writeBlob(tree, change(entry ? readBlob(tree, blobOf(entry)).toString() : ''));
    return { path, to: `${entry ? modeOf(entry) : '100755'} ${blob}` };
  });
  return editTree(tree, id, edits);
}
