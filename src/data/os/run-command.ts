import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { BoundedOutput } from './command-output';
import { logError } from './debug-log';
import { allProcesses, isAlive, killProcessTree, livingTags, refOf, TAG_VARIABLE } from './processes';
import { waitUntil } from './waiting';

export const GRACE_MS = 5000;
/** How long output may trail the exit. A process that the command left behind can hold the pipe for ever. */
const DRAIN_MS = 500;
const BACKGROUND_POLL_MS = 1000;

export interface CommandRequest {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Marks every process that the command starts, so that they can be found and ended. */
  tag: string;
  /** 0, the default, is no limit. */
  timeoutSeconds?: number;
  stop?: AbortSignal;
  /** Keeps the command on our terminal, where it can ask for a password and gets Ctrl-C. */
  foreground?: boolean;
  /** Keeps the end of the output while it runs. */
  outputFile?: string;
  onOutput?(chunk: Buffer): void;
  /** What it leaves in the background can go on printing. The caller ends that. */
  leavesRunning?: boolean;
  /** Its input stays open, since watchers end with it. It lasts while any of its processes does, and a failure ends them all. */
  isServer?: boolean;
}

export interface CommandResult {
  /** null if it never started, was killed, timed out or was stopped. */
  exitCode: number | null;
  timedOut: boolean;
  /** How it ended, to follow the command's name in a sentence: "exited with status 1". */
  outcome: string;
  /** The end of its standard output and error, in the order that they came. */
  output: string;
}

export function shellLine(line: string): string[] {
  return ['/bin/sh', '-c', line];
}

/** A command as a user gave it after `--`, where a single word is a shell line. */
export function argvOf(words: readonly string[]): string[] {
  return words.length === 1 ? shellLine(words.join()) : [...words];
}

export function outcomeOf(exitCode: number | null, signal: string | null): string {
  return signal ? `was killed by ${signal}` : `exited with status ${exitCode}`;
}

/** A daemon dies when it prints to a pipe that nobody reads. This reader outlives us, and ends with the last writer. */
function discardRest(stream: Readable): void {
  spawn('cat', { cwd: '/', env: { PATH: process.env.PATH }, stdio: [stream, 'ignore', 'ignore'], detached: true })
    .on('error', (error) => logError("reading a daemon's output", error))
    .unref();
}

/**
 * Runs a command of the user's. A time-out or a stop ends its whole process tree.
 * execa is not used because it ends only the direct child, and then waits for the others to close their output.
 */
export async function runCommand(request: CommandRequest): Promise<CommandResult> {
  const { argv, cwd, env, tag, timeoutSeconds, stop, foreground, outputFile, onOutput, leavesRunning, isServer } =
    request;
  const [program = '', ...args] = argv;
  const child = spawn(program, args, {
    cwd,
    env: { ...env, [TAG_VARIABLE]: tag },
    stdio: [isServer ? 'pipe' : 'ignore', 'pipe', 'pipe'],
    detached: !foreground,
  });
  const output = new BoundedOutput(outputFile);
  const streams = [child.stdout, child.stderr].filter((stream) => stream !== null);
  for (const stream of streams)
    stream.on('data', (chunk: Buffer) => {
      output.push(chunk);
      onOutput?.(chunk);
    });
  const roots = child.pid ? [refOf(child.pid)] : [];
  const closed = new Promise((resolve) => child.on('close', resolve));
  let killing: Promise<boolean> | undefined;
  let timedOut = false;
  // Task runners such as Turborepo drop our tag, and then an orphan is known only by its group.
  const noteGroup = (): void => {
    if (isServer) roots.push(...allProcesses().filter(({ group }) => group === child.pid));
  };
  const kill = (): void => {
    if (child.exitCode === null && !child.signalCode) noteGroup();
    killing ??= killProcessTree({ tag, roots, graceMs: GRACE_MS });
  };
  const expire = (): void => {
    timedOut = true;
    kill();
  };
  // Node fires a timer at once if its delay does not fit in 32 bits.
  const timer = timeoutSeconds ? setTimeout(expire, Math.min(timeoutSeconds * 1000, 2 ** 31 - 1)) : undefined;
  stop?.addEventListener('abort', kill);
  if (stop?.aborted) kill();
  const exit = await new Promise<Pick<CommandResult, 'exitCode' | 'outcome'>>((resolve) => {
    child.on('error', ({ message }) => resolve({ exitCode: null, outcome: `could not start in ${cwd} (${message})` }));
    child.on('exit', (exitCode, signal) => resolve({ exitCode, outcome: outcomeOf(exitCode, signal) }));
  });
  clearTimeout(timer);
  noteGroup();
  const isOver = (): boolean => !!killing || !(roots.some((root) => isAlive(root)) || livingTags().has(tag));
  // It may have put itself in the background.
  if (isServer && exit.exitCode === 0) await waitUntil(isOver, Number.POSITIVE_INFINITY, BACKGROUND_POLL_MS);
  await Promise.race([closed, delay(DRAIN_MS, undefined, { ref: false })]);
  stop?.removeEventListener('abort', kill);
  await killing;
  if (isServer) await killProcessTree({ tag, roots });
  if (leavesRunning) for (const stream of streams) if (!stream.readableEnded) discardRest(stream);
  for (const stream of [child.stdin, ...streams]) stream?.destroy();
  return {
    exitCode: killing ? null : exit.exitCode,
    timedOut,
    outcome: timedOut ? `timed out after ${timeoutSeconds} s` : exit.outcome,
    output: output.flush(),
  };
}
