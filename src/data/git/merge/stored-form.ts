import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../../domain/agent';
import { type Change, isAtOrUnder, isGitlink, type TreeState, whySkipped } from '../../../domain/checkpoint';
import { linkStatOf, withScratch } from '../../os/files';
import { anyExit, nulJoined, nulPairs, nulSeparated } from '../git';
import { flaggedIn, LIST_FLAGS, treeOfIndex, updateIndex } from '../index-entries';
import { LIST_NEW } from '../status';
import { inspectSubmodule } from '../submodule';
import { treeChanges } from '../trees/compare';
import { extractFiles, ruleFiles } from '../trees/edit';
import { copyIndex } from '../trees/seed';
import { whyUnsaveable } from '../trees/snapshot';
import { checkoutGit, folderGit, newIndexPath, type ScratchRepo } from './scratch';

/**
 * A snapshot holds the bytes on disk. git stores a file after its filters and line-end rules have run, and merges it
 * in that stored form. These functions give the stored form of files.
 */

export interface StoredCheckout {
  tree: string;
  /** What `tree` lacks of the files on disk, and why. */
  skipped: TreeState['skipped'];
}

interface CheckoutOptions {
  maxFileBytes: number;
  /** Ignored files to add as well. */
  include?: Iterable<string>;
  /** Paths that are never part of it. */
  excluded?: readonly string[];
}

/** The tree that `git add -A` and `git commit` would make of a checkout. Its own index stays as it is. */
export function storeCheckout(
  repo: ScratchRepo,
  { path: root, gitDir }: Target,
  options: CheckoutOptions,
): StoredCheckout {
  const { maxFileBytes, include = [], excluded = [] } = options;
  const index = newIndexPath(repo);
  copyIndex(gitDir, index);
  const git = checkoutGit(repo, root, index);
  const refresh = ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'];
  const { beside: flags } = git(refresh, { allow: (code) => code === 1, beside: LIST_FLAGS, replaces: index });
  // An edit counts even where git was told to overlook it. A file that a sparse checkout hides is not on the disk.
  for (const [flag, paths] of flaggedIn(flags, (path) => !!linkStatOf(join(root, path)))) {
    git(['update-index', flag.replace('--', '--no-'), '-z', '--stdin'], { input: nulJoined(paths) });
  }
  const listed = git(['diff-files', '-z', '--ignore-submodules=none'], { beside: LIST_NEW });
  const [removed, added, skipped] = [[] as string[], [] as string[], [] as TreeState['skipped']];
  const candidates = new Set([...nulSeparated(listed.beside), ...include]);
  for (const [line, path] of nulPairs(listed)) {
    const [indexMode, diskMode, staged = '', , status] = line.slice(1).split(' ');
    if (status === 'D') removed.push(path);
    else if (indexMode === '160000' && diskMode === '160000') {
      const { hasMoved, isDirty } = inspectSubmodule(join(root, path), staged);
      if (hasMoved) added.push(path);
      if (isDirty) skipped.push({ path: `${path}/`, why: 'uncommitted changes in a submodule' });
    } else candidates.add(path);
  }
  for (const path of candidates) {
    if (excluded.some((folder) => isAtOrUnder(path, folder))) continue;
    const stats = linkStatOf(join(root, path));
    let why = stats && (stats.isDirectory() ? 'a nested repo' : whyUnsaveable(join(root, path), stats, maxFileBytes));
    if (!stats && path.includes('\ufffd')) why = 'its name is not UTF-8';
    if (why) skipped.push({ path, why });
    else added.push(path);
  }
  updateIndex(git, removed, added);
  return { tree: treeOfIndex(git), skipped };
}

/** What a snapshot holds beyond its commit. Files that git converts are among it, whether they changed or not. */
export function uncommittedIn(repo: ScratchRepo, commitTree: string, state: TreeState): Change[] {
  const isHeld = ({ path, from }: Change): boolean => !isGitlink(from) && !whySkipped(path, state);
  return treeChanges(repo, commitTree, state.tree).filter(isHeld);
}

/** Whether no rule or setting makes git store one of these changed files otherwise than the snapshot `id` has it. */
export function isStoredAsItIs(repo: ScratchRepo, id: string, changes: readonly Change[]): boolean {
  const paths = changes.map(({ path }) => path);
  if (!paths.length) return true;
  if (ruleFiles(repo, id, '.gitattributes', paths).length) return false;
  const git = checkoutGit(repo, existsSync(repo.target.path) ? repo.target.path : repo.target.commonDir);
  const settings = ['config', '--get-regexp', '^core\\.(autocrlf|filemode|symlinks)$'];
  const { text, beside } = git(['check-attr', '-z', '--all', '--stdin'], {
    input: nulJoined(paths),
    beside: settings,
    allow: anyExit,
  });
  const lines = beside.bytes.toString().split('\n');
  return !text && lines.every((line) => /^(core\.(autocrlf false|filemode true|symlinks true))?$/.test(line));
}

/** The tree of `commit`, with `changes` made in it. Their new sides are files of the snapshot `snapshotTree`. */
export function storeChanges(
  repo: ScratchRepo,
  commit: string,
  snapshotTree: string,
  changes: readonly Change[],
): string {
  return withScratch((folder) => {
    const files = changes.filter(({ to }) => to);
    const paths = files.map(({ path }) => path);
    extractFiles(repo, [...ruleFiles(repo, snapshotTree, '.gitattributes', paths), ...files], folder);
    const git = folderGit(repo, folder, commit);
    const removed = changes.filter(({ to }) => !to).map(({ path }) => path);
    updateIndex(git, removed, paths);
    return treeOfIndex(git);
  });
}

/** The tree that `git commit` would make of what is staged in the project. */
export function indexTree(repo: ScratchRepo): string {
  const index = newIndexPath(repo);
  copyIndex(repo.target.gitDir, index);
  return treeOfIndex(checkoutGit(repo, repo.target.path, index));
}
