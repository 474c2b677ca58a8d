import { hash } from 'node:crypto';
import { dirname } from 'node:path';
import { makeFolder, readText, writePrivate } from '../../data/os/files';
import { cacheFolder, slugOf } from '../../data/os/user-folders';
import type { ReaderState } from './agent-reader';

/** Set by the build to a digest of the source, so no build ever reads the cache of another. */
declare const BUILD_ID: string;

function cachePath(root: string): string {
  return cacheFolder(`${slugOf(root)}.json`);
}

function seal(body: string): string {
  return `${BUILD_ID} ${hash('sha1', body)}`;
}

/** The seal stands in for a schema: what passes it was written whole by this very build. */
export function loadFleetCache(root: string): Map<string, ReaderState> {
  try {
    const [header, body = ''] = (readText(cachePath(root)) ?? '').split('\n');
    return new Map(header === seal(body) ? JSON.parse(body) : []);
  } catch {
    return new Map();
  }
}

export function saveFleetCache(root: string, states: [string, ReaderState][]): void {
  try {
    const body = JSON.stringify(states);
    makeFolder(dirname(cachePath(root)), 0o700);
    writePrivate(cachePath(root), `${seal(body)}\n${body}`);
  } catch {
    // Without a cache the next start is only slower.
  }
}
