import { hash } from 'node:crypto';
import { readFileSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { logError } from '../../os/debug-log';
import { listFolder, makeFolder, orElse, writePrivate } from '../../os/files';
import { cacheFolder } from '../../os/user-folders';
import type { Tree } from './tree';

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
  try {
    const names = listFolder(tree.scan).filter((name) => /^(sharedindex\.\w+|memory\.json)$/.test(name));
    // The index goes last, since it marks a scan folder as seeded.
    const files = [...names, 'index'].map((name): SavedFile => {
      const path = join(tree.scan, name);
      return { name, content: readFileSync(path), mtime: statSync(path).mtime };
    });
    const body = serialize(files);
    if (body.length < FROM_BYTES) return;
    makeFolder(dirname(cachePath(tree)), 0o700);
    writePrivate(cachePath(tree), Buffer.concat([digestOf(key, body), body]));
  } catch (error) {
    // The next agent then seeds its own.
    logError('keeping a seeded index', error);
  }
}

/** Returns whether there was one for this key. It needs no validation: the digest proves that this build wrote it. */
export function takeSeed(tree: Tree, key: string): boolean {
  let files: SavedFile[];
  try {
    const saved = orElse(() => readFileSync(cachePath(tree)), Buffer.alloc(0));
    const body = saved.subarray(DIGEST_BYTES);
    if (!digestOf(key, body).equals(saved.subarray(0, DIGEST_BYTES))) return false;
    files = deserialize(body);
  } catch (error) {
    logError('reading a seeded index', error);
    return false;
  }
  for (const { name, content, mtime } of files) {
    const draft = join(tree.scan, 'seed');
    writeFileSync(draft, content);
    // git needs the index's own time, to spot the files that changed in the second in which it was written.
    utimesSync(draft, mtime, mtime);
    renameSync(draft, join(tree.scan, name));
  }
  return true;
}
