import { copyFileSync, renameSync, type Stats, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Target } from '../../../domain/agent';
import { linkStatOf, listFolder, remove, statOf } from '../../os/files';
import { anyExit, nulJoined, nulSeparated, userGit } from '../git';
import { scanGit, type Tree } from './tree';

/**
 * Copies a git folder's index with its time, which git needs to spot files that changed in the second it was written.
 * The shared part of a split index comes along.
 */
export function copyIndex(folder: string, destination: string): boolean {
  const stats = statOf(join(folder, 'index'));
  if (!stats) return false;
  copyFileSync(join(folder, 'index'), destination);
  utimesSync(destination, stats.atime, stats.mtime);
  for (const name of listFolder(folder).filter((file) => file.startsWith('sharedindex.'))) {
    copyFileSync(join(folder, name), join(dirname(destination), name));
  }
  return true;
}

/** A filter can keep a file's size, so sizes alone do not reveal it. */
function filteredPaths({ path }: Target): Set<string> {
  return new Set(nulSeparated(userGit(path)(['ls-files', '-z', '--', ':(exclude,attr:!filter)'])));
}

/**
 * Starts our index as a copy of the target's, so unchanged files need no hashing. Entries that may
 * not hold the bytes on disk are left out, and the scan that follows adds them from the files.
 * `onChecked` is called before the index is put in place. Returns whether there is one now.
 */
export function seedIndex(
  tree: Tree,
  target: Target,
  accept: (path: string, stats: Stats) => boolean,
  onChecked: () => void,
): boolean {
  const draft = join(tree.scan, 'seed');
  remove(`${draft}.lock`);
  if (!copyIndex(target.gitDir, draft)) return false;
  const git = scanGit(tree);
  const env = { GIT_INDEX_FILE: draft };
  const listing = git(['ls-files', '-z', '--stage', '-v'], { env, allow: anyExit });
  // A name that is not UTF-8 could not be named to git again, so such a repo is hashed from scratch.
  if (listing.code !== 0 || listing.text.includes('\ufffd')) return false;
  const entries = nulSeparated(listing).map((line) => {
    const tab = line.indexOf('\t');
    const [flag, mode, id] = line.slice(0, tab).split(' ');
    return { plain: flag === 'H' && mode !== '160000', id, path: line.slice(tab + 1) };
  });
  const input = entries.map(({ id }) => `${id}\n`).join('');
  const sizes = git(['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input }).text.split('\n');
  const filtered = filteredPaths(target);
  const doubtful = entries.filter(({ plain, path }, at) => {
    const stats = plain && !filtered.has(path) ? linkStatOf(`${tree.root}/${path}`) : undefined;
    // Line-end, ident and encoding conversions all change the size, and a missing object has none.
    return !stats?.size || stats.size !== Number(sizes[at]) || !accept(path, stats);
  });
  const paths = nulJoined(doubtful.map(({ path }) => path));
  // Split, so that each turn writes only the entries that changed.
  const format = ['--split-index', '--no-untracked-cache', '--no-fsmonitor'];
  git(['update-index', ...format, '--force-remove', '-z', '--stdin'], { env, input: paths });
  onChecked();
  renameSync(draft, join(tree.scan, 'index'));
  return true;
}
