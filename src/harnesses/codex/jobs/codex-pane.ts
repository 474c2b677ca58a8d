import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { readState } from '../../../core/fleet/state';
import { noteHandled } from '../../../core/record/inbox';
import { recordSafely, specOf } from '../../../core/record/recording';
import { debugLog, logError } from '../../../data/os/debug-log';
import { duringScratch, realPath, remove } from '../../../data/os/files';
import { readScreen } from '../../../data/os/tmux';
import { waitUntil } from '../../../data/os/waiting';
import { AgentPaths } from '../../../data/store/paths';
import type { AgentSpec } from '../../../domain/agent';
import type { Prompt } from '../../../domain/prompt';
import { argumentsFor, clientArguments, laterOpening, openingFor, settingsFor, trustArguments } from '../arguments';
import { relayQuestions } from '../asking';
import { NO_SERVER } from '../channel';
import { socketLink } from '../folders';
import { INPUT_BOX } from '../input-box';
import { aloneArguments, type Job, JobSchema } from '../launch';
import { isBuiltIn } from '../offer';
import { steer } from '../steering';
import { openTap, type Tap } from '../tap';

/**
 * Runs Codex as two processes that end together: its app-server, on a private socket, and its terminal interface.
 * The server is experimental. Where that cannot start, Codex runs as one process, and is recorded all the same.
 */

const LISTEN_MS = 15_000;
const LEAVE_MS = 5000;
const FOCUS_MS = 2000;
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

interface Run {
  agent: AgentPaths;
  spec: AgentSpec;
  job: Job;
}

function clearScreen(): void {
  process.stdout.write('\u001bc');
}

/**
 * With a server, Codex would ask whether to trust this one worktree. Alone it asks about the repo, so it runs that way
 * until the user has answered. Gives its process if the user has left instead.
 */
async function askForTrust({ agent, spec, job }: Run): Promise<ChildProcess | undefined> {
  const asking = start(await aloneArguments({ ...job, session: undefined }, spec), 'inherit');
  let askedAt = Date.now();
  const asksNothing = (): boolean => {
    const { pane } = readState(agent).launch;
    const screen = pane && readScreen(pane);
    if (!screen || !INPUT_BOX.hasFocus(screen)) askedAt = Date.now();
    return Date.now() - askedAt > FOCUS_MS;
  };
  await waitUntil(() => hasExited(asking) || !!trustArguments(spec) || asksNothing(), Number.POSITIVE_INFINITY, 200);
  if (hasExited(asking)) return asking;
  await end(asking);
  clearScreen();
  return isEnding ? asking : undefined;
}

/** Gives the process that ended first, or undefined if no conversation was opened this way. */
async function runWithServer({ agent, spec, job }: Run, socket: string): Promise<ChildProcess | undefined> {
  const tapped = `${socket}-tap`;
  const [{ cwd }, args] = [spec, argumentsFor(spec)];
  const flags = [...job.hooks, ...(trustArguments(spec) ?? []), ...settingsFor(args, cwd).flags];
  const server = start(['app-server', '--listen', `unix://${socket}`, ...flags], 'ignore');
  let tap: Tap | undefined;
  try {
    await waitUntil(() => existsSync(socket) || hasExited(server), LISTEN_MS);
    if (isEnding) return server;
    if (!existsSync(socket) || hasExited(server)) return undefined;
    tap = await openTap(tapped, socket, openingFor(args, cwd));
    const { opening } = tap;
    tap.listen(
      ({ method, params }) => method === 'opened' && params.isFirst && Object.assign(opening, laterOpening(args)),
    );
    relayQuestions(agent, tap);
    steer(agent, tap);
    const options = [
      ...(job.session ? ['resume', job.session] : []),
      '-C',
      cwd,
      ...clientArguments(args, !!job.session),
    ];
    const client = start(['--remote', `unix://${tapped}`, ...options], 'inherit');
    const first = await Promise.race([exitOf(server), exitOf(client)]);
    await end(client);
    return isEnding || first === server || tap.thread || !REFUSED.includes(client.exitCode ?? 0) ? first : undefined;
  } finally {
    tap?.close();
    await end(server);
  }
}

/** The prompt that it was launched for, if arguments can give that. */
function promptAlone({ agent, spec }: Run): Prompt | undefined {
  const { prompt } = readState(agent).inbox;
  if (!prompt || !(isBuiltIn(prompt) || spec.mode === 'plan')) return prompt ?? undefined;
  recordSafely(agent, (recording) => noteHandled(recording, NO_SERVER));
  return undefined;
}

/** Gives the process whose exit is that of the whole. */
async function runInPane(run: Run): Promise<ChildProcess> {
  // Ctrl-C is Codex's.
  process.on('SIGINT', () => undefined);
  const ended = await duringScratch(async (scratch) => {
    const socket = join(realPath(scratch), 'codex');
    // From here on, the supervisor types no message.
    symlinkSync(socket, socketLink(run.agent));
    const left = trustArguments(run.spec) ? undefined : await askForTrust(run);
    return left ?? runWithServer(run, socket);
  }).finally(() => remove(socketLink(run.agent)));
  if (ended) return ended;
  debugLog('codex runs without its app-server', {});
  clearScreen();
  return exitOf(start(await aloneArguments(run.job, run.spec, promptAlone(run)), 'inherit'));
}

export async function run([json = '']: string[]): Promise<void> {
  const job = v.parse(JobSchema, JSON.parse(json));
  const agent = new AgentPaths(job.root, job.name);
  const spec = { ...specOf(agent), cwd: process.cwd(), headless: false };
  const { exitCode, signalCode } = await runInPane({ agent, spec, job });
  if (signalCode) process.removeAllListeners(signalCode).kill(process.pid, signalCode);
  else process.exit(exitCode);
}
