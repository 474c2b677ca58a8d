import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { logError } from '../../data/os/debug-log';
import { expandHome } from '../../data/os/home';
import { type AgentSpec, EXTERNAL_HARNESS } from '../../domain/agent';
import type { Change } from '../../domain/checkpoint';
import type { ToolUse } from '../../domain/timeline';
import { NamedPaths } from './named-paths';
import { type Name, named } from './programs';
import { ShellLine } from './shell-line';

/** Where an agent's tools ran. */
export interface Workplace {
  /** The tree whose changes are judged. */
  root: string;
  /** The agent's current folder. */
  cwd: string;
  /** Nobody else works in it. */
  isOwn: boolean;
}

/** An agent that reports through `record` does not say where it runs, so its paths count from the top of each tree. */
export function workplaceOf({ harness, cwd }: AgentSpec, root: string, isOwn: boolean): Workplace {
  return { root, cwd: harness === EXTERNAL_HARNESS ? root : cwd, isOwn };
}

export interface TimedChange extends Change {
  /** A time by which the file had had its last change, where that is known. */
  madeBy?: number;
}

/** A call whose result follows sooner than this may have been reported after it ran. */
const LEAST_RUN_MS = 20;
/** A file's time is known only so exactly. */
const SLACK_MS = 100;
const MOST_PATH = 4096;
/** How the harnesses say that a call was not allowed to run. */
const WAS_REFUSED =
  /^(Error: )?(The user (doesn't want|said no|rejected)|Permission to use|Claude requested permissions|it did not run)|rejected by user/;

/** Where a change lies in time against a call, as far as that is sure. */
function timing({ startedAt, endedAt = startedAt }: ToolUse, { madeBy }: TimedChange): 'before' | 'after' | undefined {
  if (madeBy === undefined || endedAt - startedAt < LEAST_RUN_MS) return undefined;
  if (madeBy < startedAt) return 'before';
  return madeBy > endedAt + SLACK_MS ? 'after' : undefined;
}

function namesIn(
  { reach, state, message = '' }: ToolUse,
  cwd: string,
  root: string,
): { written: Name[]; staged: Name[] } {
  const { paths, anywhere, command } = reach;
  // An edit that failed has written nothing, and often fails because the user has just changed that file.
  if (state === 'failed' && (!anywhere || WAS_REFUSED.test(message.slice(0, 200)))) return { written: [], staged: [] };
  // pi drops the @ with which people mention a file.
  const typed = new Set(paths.flatMap((path) => [path, path.replace(/^@/, '')]));
  const files = named(
    [...typed].map((path) => resolve(cwd, expandHome(path))),
    { isLiteral: true, holds: anywhere ? 'part' : undefined },
  );
  try {
    const line = command?.length ? new ShellLine(command, cwd) : undefined;
    const staged = line?.stagesAnything ? named([root], { holds: 'all', isLiteral: true }) : line?.staged;
    return {
      written: [...files, ...(line?.written ?? [])].filter(({ word }) => word.length < MOST_PATH),
      staged: staged ?? [],
    };
  } catch (error) {
    // What it changed is then unclear.
    logError("reading a tool's shell line", error);
    return { written: files, staged: [] };
  }
}

/** What one tool call says about the files of a tree. */
export class Claim {
  readonly use: ToolUse;
  private readonly written: NamedPaths;
  private readonly guessed: NamedPaths;
  private readonly staged: NamedPaths;

  constructor(use: ToolUse, { root, cwd: usual, isOwn }: Workplace) {
    const { written, staged } = namesIn(use, resolve(use.cwd ?? usual, use.reach.folder ?? '.'), root);
    // A branch has its source's paths in its log, and a repo that was moved its old ones.
    const hasMoved = use.cwd ? !existsSync(use.cwd) : written.every(({ word }) => !existsSync(dirname(word)));
    const inTree = (names: Name[]): NamedPaths => new NamedPaths(root, isOwn || hasMoved, names);
    this.use = use;
    this.written = inTree(written.filter(({ isGuess }) => !isGuess));
    this.guessed = inTree(written.filter(({ isGuess }) => isGuess));
    this.staged = inTree(staged);
  }

  private wasRunning(change: TimedChange): boolean {
    const when = timing(this.use, change);
    return when !== 'before' && (when !== 'after' || this.use.goesOn);
  }

  private isAmong(names: NamedPaths, change: TimedChange): boolean {
    const { path, from, to } = change;
    if (names.hasExactly(path)) return true;
    if (!this.wasRunning(change)) return false;
    // A line that failed may not have come as far as the folder.
    const mayHaveRun = this.use.state !== 'failed' || !to;
    return names.hasByGlob(path, !!from && !!to) || (mayHaveRun && names.hasByFolder(path, !!from && !!to));
  }

  /** Whether it names the file, a glob that matches it, or a folder that holds it. */
  names(change: TimedChange): boolean {
    return this.writes(change) || (this.wasRunning(change) && this.isAmong(this.guessed, change));
  }

  /** The same, and as one to write. A program that we do not know may only read what it names. */
  writes(change: TimedChange): boolean {
    return this.isAmong(this.written, change);
  }

  /** Whether it runs a git command that can change what is staged of the file. */
  stages(path: string): boolean {
    return this.staged.hasExactly(path) || this.staged.hasByGlob(path, true) || this.staged.hasByFolder(path, true);
  }

  /** Whether it may have made a change that it does not name. What a shell starts can outlive it, so its end is no limit. */
  mayHaveMade(change: TimedChange): boolean {
    return this.use.reach.anywhere && timing(this.use, change) !== 'before';
  }
}
