import type { ChildProcess, IOType } from 'node:child_process';
import { join } from 'node:path';
import { childProcess } from './child-process';
import { logError } from './debug-log';
import { TAG_VARIABLE } from './process-table';

interface Traits {
  /** The workspace, or `/` for a job that must keep no folder in use. Otherwise whoever starts it chooses. */
  folder?: 'workspace' | '/';
  /** Nobody waits for it, so agents and keys come first. */
  isLowPriority?: true;
  /** It takes calls on its standard input, and answers on its output. */
  takesCalls?: true;
}

/** `args` is never set. It only carries the type. */
function job<Args extends string[]>(traits: Traits): Traits & { args?: Args } {
  return traits;
}

/**
 * Every process of ours that no user starts, with its arguments. `entries/program.ts` runs all but the supervisor.
 * Each has a file, `dist/KIND.js`, so that `ps` and the debug log name the job.
 */
export const JOBS = {
  'auto-check': job<[root: string, agent: string, id: string]>({ folder: '/' }),
  'dev-server': job<[root: string, agent: string, line: string]>({ folder: '/' }),
  dispatch: job<[]>({ takesCalls: true }),
  engine: job<[root: string, run: string]>({ folder: 'workspace' }),
  'limit-watcher': job<[root: string, agent: string, ...harness: string[]]>({ folder: 'workspace' }),
  measure: job<[root: string]>({ folder: '/', isLowPriority: true }),
  monitor: job<[root: string, id: string]>({ folder: 'workspace' }),
  'prompt-reader': job<[]>({ folder: '/', takesCalls: true }),
  runner: job<[root: string, ...mode: 'once'[]]>({ folder: 'workspace' }),
  sandbox: job<[root: string, agent: string, ...args: string[]]>({}),
  'slim-trash': job<[root: string]>({ folder: '/', isLowPriority: true }),
  step: job<[root: string]>({ takesCalls: true }),
  supervisor: job<[root: string, agent: string]>({ folder: 'workspace' }),
  'work-reader': job<[]>({ takesCalls: true }),
};

export type JobKind = keyof typeof JOBS;
export type JobArguments = { [Kind in JobKind]: NonNullable<(typeof JOBS)[Kind]['args']> };

interface JobOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** It never has the tag of the agent whose shell started it, or it would be ended with that agent. */
  tag?: string;
  stderr?: IOType | number;
}

/** For a job that tmux or a script starts, or that runs in the foreground. */
export function jobCommand<Kind extends JobKind>(kind: Kind, args: JobArguments[Kind]): [string, ...string[]] {
  return [process.execPath, join(__dirname, `${kind}.js`), ...args];
}

/** The job outlives this process and its terminal. One that could not be started has no `pid`. */
export function startJob<Kind extends JobKind>(
  kind: Kind,
  args: JobArguments[Kind],
  { cwd, env = process.env, tag, stderr = 'ignore' }: JobOptions = {},
): ChildProcess {
  const { folder, takesCalls } = JOBS[kind];
  const [node, ...argv] = jobCommand(kind, args);
  const stream = takesCalls ? 'pipe' : 'ignore';
  const child = childProcess().spawn(node, argv, {
    cwd: folder === 'workspace' ? args[0] : (folder ?? cwd),
    env: { ...env, [TAG_VARIABLE]: tag },
    stdio: [stream, stream, stderr],
    detached: true,
  });
  child.on('error', (error) => logError(`starting the job ${kind}`, error));
  if (!takesCalls) child.unref();
  return child;
}
