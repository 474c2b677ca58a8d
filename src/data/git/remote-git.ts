import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../domain/refusal';
import { logCall, logError, withoutPasswords } from '../os/debug-log';
import { signal } from '../os/processes';
import { baseEnvironment, QUIET } from './git';

export interface RemoteResult {
  ok: boolean;
  timedOut: boolean;
  /** The end of what git printed on both streams, with no password in any URL. */
  output: string;
}

const NO_PROMPTS = { SSH_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never' };
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const GRACE_MS = 300;
const KEPT_OUTPUT = 16_384;

/**
 * A fetch or a push with the user's settings and, unless asked for, none of their hooks. It runs in a session of its own, so neither git
 * nor ssh has a terminal to ask at, and all that it started ends at the time-out.
 */
export async function remoteGit(
  cwd: string,
  args: string[],
  timeoutMs: number,
  { withHooks = false } = {},
): Promise<RemoteResult> {
  const env = { ...baseEnvironment(), ...NO_PROMPTS };
  const logEnd = logCall('git', args, cwd);
  const child = spawn('git', [...(withHooks ? [] : QUIET), ...args], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const closed = new Promise((done) => child.on('close', done));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-KEPT_OUTPUT);
    });
  }
  const signalGroup = (name: NodeJS.Signals): void => {
    if (child.pid) signal(-child.pid, name);
  };
  const passOn = (name: NodeJS.Signals): void => {
    signalGroup('SIGTERM');
    if (process.listenerCount(name) === 0) process.kill(process.pid, name);
  };
  for (const name of ENDING_SIGNALS) process.once(name, passOn);
  try {
    const exit = await Promise.race([once(child, 'exit'), delay(Math.max(0, timeoutMs), null, { ref: false })]);
    // TERM lets git remove its lock files.
    if (!exit) signalGroup('SIGTERM');
    // A shared ssh connection outlives git and keeps the pipes open.
    await Promise.race([closed, delay(GRACE_MS, null, { ref: false })]);
    if (!exit) {
      signalGroup('SIGKILL');
      return { ok: false, timedOut: true, output: 'the remote did not answer in time' };
    }
    return { ok: exit[0] === 0, timedOut: false, output: withoutPasswords(output).trim() };
  } catch (error) {
    logError('starting git', error);
    return { ok: false, timedOut: false, output: messageOf(error) };
  } finally {
    logEnd(child.exitCode);
    for (const name of ENDING_SIGNALS) process.off(name, passOn);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
