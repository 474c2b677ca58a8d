import { spawn } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { killProcessTree, refOf, TAG_VARIABLE } from '../../../data/os/processes';
import type { MonitorEnd } from '../events';
import { BoundedOutput, shortTail } from './output';

export const GRACE_MS = 5000;
/** How long output may trail the exit. A process that it left behind can hold the pipe for ever. */
const DRAIN_MS = 500;

interface Job {
  command: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  tag: string;
  /** In seconds. 0 is none. */
  timeout: number;
  outputFile?: string;
  stop: AbortSignal;
}

/** Runs a monitor's command or a goal's check. A time-out or a stop ends its whole process tree. */
export async function execute({ command, cwd, env, tag, timeout, outputFile, stop }: Job): Promise<MonitorEnd> {
  const [program = '', ...args] = command.length === 1 ? ['/bin/sh', '-c', ...command] : command;
  const output = new BoundedOutput(outputFile);
  const child = spawn(program, args, {
    cwd,
    env: { ...env, [TAG_VARIABLE]: tag },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const streams = [child.stdout, child.stderr];
  for (const stream of streams) stream.on('data', (chunk: Buffer) => output.push(chunk));
  const roots = child.pid ? [refOf(child.pid)] : [];
  const closed = new Promise((resolve) => child.on('close', resolve));
  let ending: Promise<boolean> | undefined;
  let timedOut = false;
  const end = (): void => {
    ending ??= killProcessTree({ tag, roots, graceMs: GRACE_MS });
  };
  const expire = (): void => {
    timedOut = true;
    end();
  };
  const timer = timeout ? setTimeout(expire, timeout * 1000) : undefined;
  stop.addEventListener('abort', end);
  const exit = await new Promise<Pick<MonitorEnd, 'exitCode' | 'outcome'>>((resolve) => {
    child.on('error', ({ message }) => resolve({ exitCode: null, outcome: `could not start in ${cwd} (${message})` }));
    child.on('exit', (exitCode, signal) =>
      resolve({ exitCode, outcome: signal ? `was killed by ${signal}` : `exited with status ${exitCode}` }),
    );
  });
  clearTimeout(timer);
  await Promise.race([closed, delay(DRAIN_MS, undefined, { ref: false })]);
  stop.removeEventListener('abort', end);
  await ending;
  for (const stream of streams) stream.destroy();
  const outcome = timedOut ? `timed out after ${timeout} s` : exit.outcome;
  return { exitCode: ending ? null : exit.exitCode, timedOut, outcome, tail: shortTail(output.flush()) };
}
