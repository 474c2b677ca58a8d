import { hash } from 'node:crypto';
import { copyFileSync, readFileSync, renameSync, type Stats, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Target } from '../../../domain/agent';
import { orLog } from '../../os/debug-log';
import { linkStatOf, listFolder, makeFolder, orElse, remove, statOf, writePrivate } from '../../os/files';
import { cacheFolder } from '../../os/user-folders';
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
 * git reads every file that was written in the same second as its index, which in a new worktree is most of them. We
 * compare the exact times, here and in each scan, so a later date spares it that.
 */
function postdate(index: string): void {
  const nextSecond = Math.floor(Date.now() / 1000) + 1;
  utimesSync(index, nextSecond, nextSecond);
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
  const writtenAt = statSync(draft).mtimeMs;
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
    return (
      !stats?.size ||
      stats.size !== Number(sizes[at]) ||
      !accept(path, stats) ||
      (target.owned && stats.ctimeMs >= writtenAt - 1)
    );
  });
  const paths = nulJoined(doubtful.map(({ path }) => path));
  // Split, so that each turn writes only the entries that changed.
  const format = ['--split-index', '--no-untracked-cache', '--no-fsmonitor'];
  if (target.owned) postdate(draft);
  git(['update-index', ...format, '--force-remove', '-z', '--stdin'], { env, input: paths });
  if (target.owned) postdate(draft);
  onChecked();
  renameSync(draft, join(tree.scan, 'index'));
  return true;
}

/**
 * Seeding an index looks at every file. The result is kept for the next agent in the same checkout, and is good for as
 * long as the checkout's own index is unchanged: that keeps its objects alive, and a scan finds the files that changed.
 */

/** Set by the build to a digest of the source, so no build ever reads the cache of another. */
declare const BUILD_ID: string;

/** A small repo is seeded faster than this is read. */
const FROM_BYTES = 100_000;
const DIGEST_BYTES = 20;

interface SavedFile {
  name: string;
  content: Buffer;
  mtime: Date;
}

/** One for each repo, so that it cannot pile up. */
function cachePath({ target }: Tree): string {
  return cacheFolder(`${target?.store}.seed`);
}

function digestOf(key: string, body: Buffer): Buffer {
  return hash('sha1', `${BUILD_ID} ${key} ${hash('sha1', body)}`, 'buffer');
}

/** Saves the scan folder's index and memory. `key` stands for all that they were made from. */
export function keepSeed(tree: Tree, key: string): void {
  // If this fails, the next agent seeds its own.
  orLog('keeping a seeded index', () => {
    const names = listFolder(tree.scan).filter((name) => /^(sharedindex\.\w+|memory\.json)$/.test(name));
    // The index goes last, since it marks a scan folder as seeded.
    const files = [...names, 'index'].map((name): SavedFile => {
      const path = join(tree.scan, name);
      return { name, content: readFileSync(path), mtime: statSync(path).mtime };
    });
    // An import would slow every hook.
    const body = process.getBuiltinModule('v8').serialize(files);
    if (body.length < FROM_BYTES) return;
    makeFolder(dirname(cachePath(tree)), 0o700);
    writePrivate(cachePath(tree), Buffer.concat([digestOf(key, body), body]));
  });
}

/** Returns whether there was one for this key. It needs no validation: the digest proves that this build wrote it. */
export function takeSeed(tree: Tree, key: string): boolean {
  const files = orLog('reading a seeded index', (): SavedFile[] | undefined => {
    const saved = orElse(() => readFileSync(cachePath(tree)), Buffer.alloc(0));
    const body = saved.subarray(DIGEST_BYTES);
    return digestOf(key, body).equals(saved.subarray(0, DIGEST_BYTES))
      ? process.getBuiltinModule('v8').deserialize(body)
      : undefined;
  });
  if (!files) return false;
  for (const { name, content, mtime } of files) {
    const draft = join(tree.scan, 'seed');
    writeFileSync(draft, content);
    // git needs the index's own time, to spot the files that changed in the second in which it was written.
    utimesSync(draft, mtime, mtime);
    renameSync(draft, join(tree.scan, name));
  }
  return true;
}
