import { setTimeout as delay } from 'node:timers/promises';

export async function waitUntil(done: () => boolean, timeoutMs: number, everyMs = 20): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (!done()) {
    if (performance.now() >= deadline) return false;
    await delay(everyMs);
  }
  return true;
}

/** Blocks the thread. The recorder must not yield: a harness may exit or run its next tool as soon as it does. */
export function blockUntil(done: () => boolean, timeoutMs: number): boolean {
  const deadline = Date.now() + timeoutMs;
  while (!done()) {
    if (Date.now() >= deadline) return false;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4);
  }
  return true;
}
