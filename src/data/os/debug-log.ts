import { appendFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';

const LOG_VARIABLE = 'MISSION_CONTROL_LOG';

// Our other processes run in other folders, so they inherit the absolute path.
if (process.env[LOG_VARIABLE]) process.env[LOG_VARIABLE] = resolve(process.env[LOG_VARIABLE]);

/** Appends one JSON line to the file that `MISSION_CONTROL_LOG` names, if it names one. It never throws. */
export function debugLog(event: string, fields: Record<string, unknown>): void {
  const path = process.env[LOG_VARIABLE];
  if (!path) return;
  const line = { time: new Date().toISOString(), pid: process.pid, program: basename(process.argv[1] ?? ''), event };
  try {
    appendFileSync(path, `${JSON.stringify({ ...line, ...fields })}\n`, { mode: 0o600 });
  } catch {
    // There is nowhere left to report this, and a log must not break what it describes.
  }
}

export function withoutPasswords(text: string): string {
  return text.replace(/(?<=:\/\/)[^/@\s]+@/g, '');
}

/** For an error that we go on from. `during` says what we were doing, as in "saving the cache". */
export function logError(during: string, error: unknown): void {
  if (!process.env[LOG_VARIABLE]) return;
  const text = error instanceof Error ? (error.stack ?? error.message) : String(error);
  debugLog('error', { during, error: withoutPasswords(text) });
}

/** Commit messages quote prompts, and a URL can hold a password. */
function withoutPrivateText(args: readonly string[]): string[] {
  return args.map((word, at) => (args[at - 1] === '-m' ? '[message]' : withoutPasswords(word)));
}

/**
 * Call this as git or tmux starts, and call the result with its exit status (null if it was killed or never ran).
 * Its input, output and environment are never logged.
 */
export function logCall(
  program: 'git' | 'tmux',
  args: readonly string[],
  folder?: string,
): (status: number | null) => void {
  if (!process.env[LOG_VARIABLE]) return () => undefined;
  const startedAt = Date.now();
  return (status) => debugLog(program, { args: withoutPrivateText(args), folder, status, ms: Date.now() - startedAt });
}

/** For work that we can go on without. If it fails, that is logged, and this gives undefined. */
export function orLog<T>(during: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    logError(during, error);
    return undefined;
  }
}
