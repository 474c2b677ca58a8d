import { chmodSync, type Stats, statSync } from 'node:fs';
import { orLog } from './debug-log';

const FOR_OTHERS = 0o077;

function statIfOpen(path: string): Stats | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && stats.uid === process.getuid?.() && stats.mode & FOR_OTHERS ? stats : undefined;
  } catch {
    // What we cannot look at, we cannot close either.
    return undefined;
  }
}

/** Whether it is this user's, and others have any right to it. */
export function isOpen(path: string): boolean {
  return statIfOpen(path) !== undefined;
}

/** Takes every right from the group and from others. It never throws, since a disk may be read-only. */
export function close(path: string): void {
  const stats = statIfOpen(path);
  if (stats) orLog(`closing ${path} to other users`, () => chmodSync(path, stats.mode & 0o7700));
}
