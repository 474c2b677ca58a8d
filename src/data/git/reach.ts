import type { AtTerminal } from '../../domain/terminal-command';

/** How long a remote may take, and how it can ask for a password. */
export interface Reach {
  timeoutMs: number;
  stop?: AbortSignal;
  atTerminal?: AtTerminal;
}

export interface RemoteResult {
  ok: boolean;
  /** git's exit status, where it ended by itself. */
  status: number | null;
  timedOut: boolean;
  stdout: string;
  /** The end of what git printed on both streams, with no password in any URL. */
  output: string;
}

const REMOTE_TIMEOUT_MS = 10 * 60_000;

export function reachOf({ stop, atTerminal }: Pick<Reach, 'stop' | 'atTerminal'>): Reach {
  return { timeoutMs: REMOTE_TIMEOUT_MS, stop, atTerminal };
}
