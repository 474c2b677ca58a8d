import { copyFileSync, existsSync, rmSync } from 'node:fs';
import { quote } from 'shell-quote';
import { MAX_PATCH_BYTES } from '../../domain/bounds';
import { errorCode, Refusal } from '../../domain/refusal';
import { childProcess } from '../os/child-process';
import { logCall } from '../os/debug-log';
import { heldLocks } from '../os/lock';
import { baseEnvironment } from './environment';

export interface GitOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  /** Exit codes besides 0 that are answers and not failures. */
  allow?: (code: number) => boolean;
  /** A file descriptor for output that need not pass through memory. */
  stdout?: number | 'ignore';
  /** A second git command that runs at the same time. Its output is the result's `beside`. */
  beside?: string[];
  /** The index that the first command may replace. `beside` reads a copy: some disks fail a replaced file's reader. */
  replaces?: string;
  /** A second git command that runs once the first has succeeded. The result has the output of both. */
  next?: string[];
}

export interface GitResult {
  code: number;
  bytes: Buffer;
  text: string;
  /** Those that are not empty. */
  lines: string[];
  stderr: string;
  beside: { bytes: Buffer };
}

export type Git = (args: string[], options?: GitOptions) => GitResult;

export const [OUR_NAME, OUR_EMAIL] = ['mission-control', 'mission-control@localhost'];

export const AS_US = ['-c', `user.name=${OUR_NAME}`, '-c', `user.email=${OUR_EMAIL}`];

const ISOLATION = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_COUNT: undefined,
  GIT_CONFIG_PARAMETERS: undefined,
  // We write some refs as files and expect these ids, whatever a newer git would choose.
  GIT_DEFAULT_REF_FORMAT: 'files',
  GIT_DEFAULT_HASH: 'sha1',
  GIT_AUTHOR_NAME: OUR_NAME,
  GIT_AUTHOR_EMAIL: OUR_EMAIL,
  GIT_COMMITTER_NAME: OUR_NAME,
  GIT_COMMITTER_EMAIL: OUR_EMAIL,
};

export const QUIET = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'commit.gpgSign=false',
  'gc.auto=0',
  'core.quotePath=false',
].flatMap((setting) => ['-c', setting]);

export function anyExit(): boolean {
  return true;
}

function copyOf(index: string): string {
  return `${index}.beside`;
}

/** A shell runs a group: Node can wait for only one child at a time, and is much slower than a shell to start one. */
function commandLine(args: string[], { beside, next, replaces }: GitOptions): [string, string[]] {
  if (!beside && !next) return ['git', [...QUIET, ...args]];
  const lineOf = (other: string[]): string => quote(['git', ...QUIET, ...other]);
  const main = next ? `git "$@" && ${beside ? '' : 'exec '}${lineOf(next)}` : 'git "$@"';
  const index = replaces ? `GIT_INDEX_FILE=${quote([copyOf(replaces)])} ` : '';
  const all = beside ? `${index}${lineOf(beside)} >&3 & ${main}; code=$?; wait $! && exit $code` : main;
  return ['/bin/sh', ['-c', all, 'sh', ...QUIET, ...args]];
}

function run(cwd: string, env: NodeJS.ProcessEnv, args: string[], options: GitOptions = {}): GitResult {
  const { input, stdout = 'pipe', beside, next, replaces } = options;
  const repo = options.env?.GIT_DIR ?? env.GIT_DIR;
  const located = repo ? [`--git-dir=${repo}`] : [];
  const calls = [args, beside, next].flatMap((call) => (call ? logCall('git', [...located, ...call], cwd) : []));
  if (replaces && existsSync(replaces)) copyFileSync(replaces, copyOf(replaces));
  const result = childProcess().spawnSync(...commandLine(args, options), {
    cwd,
    env: { ...env, ...options.env },
    input,
    maxBuffer: MAX_PATCH_BYTES,
    stdio: [input === undefined ? 'ignore' : 'pipe', stdout, 'pipe', beside ? 'pipe' : 'ignore', ...heldLocks()],
  });
  if (replaces) rmSync(copyOf(replaces), { force: true });
  for (const logEnd of calls) logEnd(result.status);
  if (errorCode(result.error) === 'ENOENT') {
    if (!existsSync(cwd))
      throw new Refusal(
        'folder_missing',
        `${cwd} is gone.`,
        'If it was moved, run `mission-control doctor --fix` in the repo at its new place. Or put it back, then try again.',
      );
    throw new Refusal('git_missing', 'git is not on the PATH.', 'Install git 2.32 or later.');
  }
  const stderr = result.stderr?.toString().trim() ?? '';
  const code = result.status ?? -1;
  if (code === -1 || (code !== 0 && !options.allow?.(code))) {
    const cause = stderr.slice(-600) || (result.error?.message ?? `ended by ${result.signal ?? code}`);
    throw new Refusal(
      'git_failed',
      `git ${args[args[0] === '-c' ? 2 : 0]} failed in ${cwd}: ${cause}`,
      'Mend what git reports, then try again.',
    );
  }
  const bytes = result.stdout ?? Buffer.alloc(0);
  return {
    code,
    bytes,
    stderr,
    beside: { bytes: result.output[3] ?? Buffer.alloc(0) },
    get text(): string {
      return bytes.toString().replace(/\n$/, '');
    },
    get lines(): string[] {
      return bytes.toString().split('\n').filter(Boolean);
    },
  };
}

/** git in a repo of the user's: their settings apply, but none of their hooks run. */
export function userGit(cwd: string): Git {
  const env = baseEnvironment();
  return (args, options) => run(cwd, env, args, options);
}

/** The same for one command, whose failure is an answer too. */
export function tryGit(cwd: string, args: string[], options?: GitOptions): GitResult {
  return userGit(cwd)(args, { ...options, allow: anyExit });
}

/** git in a repo of ours, without the user's settings and identity. */
export function privateGit(cwd: string, locations: NodeJS.ProcessEnv): Git {
  const env = { ...baseEnvironment(), ...ISOLATION, ...locations };
  return (args, options) => run(cwd, env, args, options);
}

export function withVariables(git: Git, env: NodeJS.ProcessEnv): Git {
  return (args, options) => git(args, { ...options, env: { ...env, ...options?.env } });
}

export function nulSeparated({ bytes }: Pick<GitResult, 'bytes'>): string[] {
  return bytes.length ? bytes.toString().split('\0').slice(0, -1) : [];
}

/** For output in which two fields stand for each file, such as its status and its path. */
export function nulPairs(result: GitResult): [string, string][] {
  return nulSeparated(result).flatMap((field, at, fields) => (at % 2 ? [] : [[field, fields[at + 1] ?? '']]));
}

export function nulJoined(items: Iterable<string>): string {
  return [...items].map((item) => `${item}\0`).join('');
}

export function lineJoined(items: readonly string[]): string {
  return items.map((item) => `${item}\n`).join('');
}
