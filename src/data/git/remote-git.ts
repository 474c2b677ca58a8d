import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../domain/refusal';
import type { AtTerminal, TerminalCommand, TerminalEnd } from '../../domain/terminal-command';
import { logCall, logError, withoutPasswords } from '../os/debug-log';
import { signal } from '../os/processes';
import { baseEnvironment } from './environment';
import { QUIET } from './git';
import type { Reach, RemoteResult } from './reach';

/** The runner for git that uses the network or may ask the user. Unlike the other, it hands on none of our locks. */

const NO_PROMPTS = { SSH_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never', GPG_TTY: undefined };
/** How git, ssh and Git LFS say that they would have had to ask. */
const NEEDS_ANSWER =
  /could not read (Username|Password)|Permission denied \(|Host key verification|Authentication failed|credentials|failed to sign|\/dev\/tty/i;
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const GRACE_MS = 300;
const KEPT_OUTPUT = 16_384;

function resultOf(status: number | null, stdout: string, stderr: string): RemoteResult {
  const output = withoutPasswords((stdout + stderr).slice(-KEPT_OUTPUT)).trim();
  return { ok: status === 0, status, timedOut: false, stdout, output };
}

/** In a session of its own, so neither git nor ssh has a terminal to ask at, and all that it started ends at the time-out. */
async function runUnattended(cwd: string, args: string[], { timeoutMs, stop }: Reach): Promise<RemoteResult> {
  const env = { ...baseEnvironment(), ...NO_PROMPTS };
  const child = spawn('git', args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = new Promise((done) => child.on('close', done));
  let [stdout, stderr] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    stdout += text;
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-KEPT_OUTPUT);
  });
  const signalGroup = (name: NodeJS.Signals): void => {
    if (child.pid) signal(-child.pid, name);
  };
  // TERM lets git remove its lock files.
  const end = (): void => signalGroup('SIGTERM');
  const passOn = (name: NodeJS.Signals): void => {
    end();
    if (process.listenerCount(name) === 0) process.kill(process.pid, name);
  };
  for (const name of ENDING_SIGNALS) process.once(name, passOn);
  stop?.addEventListener('abort', end);
  try {
    const exit = await Promise.race([once(child, 'exit'), delay(Math.max(0, timeoutMs), null, { ref: false })]);
    if (!exit) end();
    // A shared ssh connection outlives git and keeps the pipes open.
    await Promise.race([closed, delay(GRACE_MS, null, { ref: false })]);
    if (exit) return resultOf(exit[0], stdout, stderr);
    signalGroup('SIGKILL');
    return { ok: false, status: null, timedOut: true, stdout, output: 'the remote did not answer in time' };
  } catch (error) {
    logError('starting git', error);
    return resultOf(null, '', messageOf(error));
  } finally {
    for (const name of ENDING_SIGNALS) process.off(name, passOn);
    stop?.removeEventListener('abort', end);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}

/**
 * git on the network, with the user's settings and none of their hooks. It gets the terminal only
 * once it has failed for want of one.
 */
export async function remoteGit(cwd: string, args: string[], reach: Reach): Promise<RemoteResult> {
  reach.stop?.throwIfAborted();
  const logEnd = logCall('git', args, cwd);
  const all = [...QUIET, ...args];
  let result = await runUnattended(cwd, all, reach);
  if (!result.ok && reach.atTerminal && NEEDS_ANSWER.test(result.output)) {
    const env = { ...baseEnvironment(), GIT_TERMINAL_PROMPT: process.env.GIT_TERMINAL_PROMPT };
    const end = await reach.atTerminal({ purpose: 'Logging in to the remote', argv: ['git', ...all], cwd, env });
    result = resultOf(end.status, end.stdout, end.stderr);
  }
  logEnd(result.status);
  return result;
}

/** git as the user would run it, with a terminal at which it or a program of theirs can ask. */
export async function terminalGit(
  cwd: string,
  args: string[],
  { purpose, env }: Pick<TerminalCommand, 'purpose' | 'env'>,
  atTerminal: AtTerminal,
): Promise<TerminalEnd> {
  const logEnd = logCall('git', args, cwd);
  const end = await atTerminal({ purpose, argv: ['git', ...args], cwd, env });
  logEnd(end.status);
  return end;
}
