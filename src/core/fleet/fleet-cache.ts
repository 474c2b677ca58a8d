import { hash } from 'node:crypto';
import { dirname } from 'node:path';
import { logError, orLog } from '../../data/os/debug-log';
import { makeFolder, readText, writePrivate } from '../../data/os/files';
import { cacheFolder, slugOf } from '../../data/os/user-folders';
import type { ReaderState } from './agent-reader';
import { CACHE_VERSION } from './saved-summary';

function cachePath(root: string): string {
  return cacheFolder(`${slugOf(root)}.json`);
}

function checksum(body: string): string {
  return `${CACHE_VERSION} ${hash('sha1', body)}`;
}

/** Skips validation: the checksum proves that the file is whole, and of this format. */
export function loadFleetCache(root: string): Map<string, ReaderState> {
  try {
    const [header, body = ''] = (readText(cachePath(root)) ?? '').split('\n');
    return new Map(header === checksum(body) ? JSON.parse(body) : []);
  } catch (error) {
    logError('reading the cache', error);
    return new Map();
  }
}

export function saveFleetCache(root: string, states: [string, ReaderState][]): void {
  // Without a cache the next start is only slower.
  orLog('saving the cache', () => {
    const body = JSON.stringify(states);
    makeFolder(dirname(cachePath(root)), 0o700);
    writePrivate(cachePath(root), `${checksum(body)}\n${body}`);
  });
}
