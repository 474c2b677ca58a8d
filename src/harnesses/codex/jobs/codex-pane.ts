import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { debugLog, logError } from '../../../data/os/debug-log';
import { duringScratch, realPath, remove } from '../../../data/os/files';
import { waitUntil } from '../../../data/os/waiting';
import { AgentPaths } from '../../../data/store/paths';
import { connectTo, openThreads, withServer } from '../app-server';
import { relayQuestions } from '../asking';
import { socketLink } from '../folders';

/**
 * Runs Codex as two processes that end together: its app-server, on a private socket, and its terminal interface.
 * The server is experimental. Where that cannot start, Codex runs as one process, and is recorded all the same.
 */

const PaneLaunchSchema = v.object({
  /** The agent's workspace and name. */
  root: v.string(),
  name: v.string(),
  /** Codex's arguments as the server, as the interface to it, and as one process. */
  server: v.array(v.string()),
  client: v.array(v.string()),
  alone: v.array(v.string()),
});
export type PaneLaunch = v.InferOutput<typeof PaneLaunchSchema>;

const LISTEN_MS = 15_000;
const LEAVE_MS = 5000;
/** How Codex exits when it refuses its arguments. */
const REFUSED = [1, 2];

let isEnding = false;

function hasExited({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode !== null || signalCode !== null;
}

function start(args: string[], stdio: StdioOptions): ChildProcess {
  const child = spawn('codex', args, { stdio }).on('error', (error) => logError('starting Codex', error));
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      isEnding = true;
      child.kill('SIGTERM');
    });
  }
  return child;
}

function exitOf(child: ChildProcess): Promise<ChildProcess> {
  return new Promise((resolve) => (hasExited(child) ? resolve(child) : child.on('close', () => resolve(child))));
}

/** At the first signal, the server would wait for a running turn. */
async function end(child: ChildProcess): Promise<void> {
  child.kill('SIGTERM');
  const again = setInterval(() => child.kill('SIGTERM'), 500);
  if (!(await waitUntil(() => hasExited(child), LEAVE_MS))) child.kill('SIGKILL');
  clearInterval(again);
}

/** Gives the process that ended first, or undefined if no conversation was opened this way. */
async function runWithServer(launch: PaneLaunch, socket: string): Promise<ChildProcess | undefined> {
  const agent = new AgentPaths(launch.root, launch.name);
  remove(socketLink(agent));
  const server = start(['app-server', '--listen', `unix://${socket}`, ...launch.server], 'ignore');
  try {
    await waitUntil(() => existsSync(socket) || hasExited(server), LISTEN_MS);
    if (isEnding) return server;
    if (!existsSync(socket) || hasExited(server)) return undefined;
    symlinkSync(realPath(socket), socketLink(agent));
    // Without it, questions are answered in Codex's own terminal alone.
    const connection = await connectTo(socket).catch((error) => logError("joining Codex's app-server", error));
    if (connection) relayQuestions(agent, connection);
    const client = start(['--remote', `unix://${socket}`, ...launch.client], 'inherit');
    const first = await Promise.race([exitOf(server), exitOf(client)]);
    await end(client);
    if (isEnding || first === server || !REFUSED.includes(client.exitCode ?? 0)) return first;
    const threads = await withServer(socket, openThreads).catch((error) => logError('listing threads', error));
    return threads?.length ? first : undefined;
  } finally {
    remove(socketLink(agent));
    await end(server);
  }
}

/** Gives the process whose exit is that of the whole. */
async function runInPane(launch: PaneLaunch): Promise<ChildProcess> {
  // Ctrl-C is Codex's.
  process.on('SIGINT', () => undefined);
  const ended = await duringScratch((scratch) => runWithServer(launch, join(scratch, 'codex')));
  if (ended) return ended;
  debugLog('codex runs without its app-server', {});
  process.stdout.write('\u001bc');
  return exitOf(start(launch.alone, 'inherit'));
}

/** The prompt comes apart from the rest, since one argument can be only so long. */
export async function run([json = '', ...prompt]: string[]): Promise<void> {
  const launch = v.parse(PaneLaunchSchema, JSON.parse(json));
  for (const args of [launch.client, launch.alone]) args.push(...prompt);
  const { exitCode, signalCode } = await runInPane(launch);
  if (signalCode) process.removeAllListeners(signalCode).kill(process.pid, signalCode);
  else process.exit(exitCode);
}
