import { type ChildProcess, type IOType, spawn } from 'node:child_process';
import { join } from 'node:path';
import { logError } from './debug-log';
import { TAG_VARIABLE } from './process-table';

/** Every job, which is a process of ours that no user starts, with its arguments. `entries/program.ts` runs them. */
export interface JobArguments {
  'auto-check': [root: string, agent: string, id: string];
  dispatch: [];
  engine: [root: string, run: string];
  'limit-watcher': [root: string, agent: string, ...harness: string[]];
  measure: [root: string];
  monitor: [root: string, id: string];
  runner: [root: string, ...mode: 'once'[]];
  sandbox: [root: string, agent: string, ...args: string[]];
  'slim-trash': [root: string];
  step: [root: string];
  supervisor: [root: string, agent: string];
  'work-reader': [];
}

export type JobKind = keyof JobArguments;

interface Traits {
  /** The workspace, or `/` for a job that must keep no folder in use. Otherwise whoever starts it chooses. */
  folder?: 'workspace' | '/';
  /** Nobody waits for it, so agents and keys come first. */
  isLowPriority?: true;
  /** It takes calls on its standard input, and answers on its output. */
  takesCalls?: true;
}

/** The build gives each a file, `dist/KIND.js`, so that `ps` and the debug log name the job. */
export const JOBS: Record<JobKind, Traits> = {
  'auto-check': { folder: '/' },
  dispatch: { takesCalls: true },
  engine: { folder: 'workspace' },
  'limit-watcher': { folder: 'workspace' },
  measure: { folder: '/', isLowPriority: true },
  monitor: { folder: 'workspace' },
  runner: { folder: 'workspace' },
  sandbox: {},
  'slim-trash': { folder: '/', isLowPriority: true },
  step: { takesCalls: true },
  supervisor: { folder: 'workspace' },
  'work-reader': { takesCalls: true },
};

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
  const child = spawn(node, argv, {
    cwd: folder === 'workspace' ? args[0] : (folder ?? cwd),
    env: { ...env, [TAG_VARIABLE]: tag },
    stdio: [stream, stream, stderr],
    detached: true,
  });
  child.on('error', (error) => logError(`starting the job ${kind}`, error));
  if (!takesCalls) child.unref();
  return child;
}
