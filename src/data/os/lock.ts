import { closeSync, openSync } from 'node:fs';
import { tryLock } from 'fs-native-extensions';
import { Refusal } from '../../domain/refusal';
import { blockUntil } from './waiting';

const WAIT_MS = 60_000;
const held = new Set<number>();

/** Git children inherit these, so a lock outlasts a killed holder until its last git command ends. */
export function heldLocks(): number[] {
  return [...held];
}

/** Takes a kernel lock, which needs no clean-up after a crash. Returns its release, or null when it stayed taken. */
export function acquire(path: string, waitMs: number): (() => void) | null {
  const fd = openSync(path, 'a', 0o600);
  if (!blockUntil(() => tryLock(fd), waitMs)) {
    closeSync(fd);
    return null;
  }
  held.add(fd);
  return () => {
    held.delete(fd);
    closeSync(fd);
  };
}

export function withLock<T>(path: string, work: () => T): T {
  const release = acquire(path, WAIT_MS);
  if (!release) {
    throw new Refusal('busy', `Another process has held ${path} for a minute.`, 'Resume or end it, then try again.');
  }
  try {
    return work();
  } finally {
    release();
  }
}

export function isLocked(path: string): boolean {
  const release = acquire(path, 0);
  release?.();
  return !release;
}
