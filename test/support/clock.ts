import { join } from 'node:path';

/**
 * Options for a world's `run`, `json` or `refusal`, with which the command, and every Node that it starts, finds the
 * clock moved on by this many days. The times of files and git's own clock stay as they are.
 */
export function daysLater(days: number) {
  const preload = JSON.stringify(join(import.meta.dirname, 'moved-clock.cjs'));
  return { env: { NODE_OPTIONS: `--require ${preload}`, TEST_DAYS_LATER: String(days) } };
}
