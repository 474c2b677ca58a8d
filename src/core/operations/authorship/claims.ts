import { resolve } from 'node:path';
import untildify from 'untildify';
import { type AgentSpec, EXTERNAL_HARNESS } from '../../../domain/agent';
import type { Change } from '../../../domain/checkpoint';
import type { ToolUse } from '../../../domain/timeline';
import { NamedPaths } from './named-paths';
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

function couldHaveMade({ startedAt, endedAt = startedAt }: ToolUse, { madeBy }: TimedChange): boolean {
  return madeBy === undefined || madeBy >= startedAt || endedAt - startedAt < LEAST_RUN_MS;
}

/** What one tool call says about the files of a tree. */
export class Claim {
  readonly use: ToolUse;
  private readonly written: NamedPaths;
  private readonly staged: NamedPaths;

  constructor(use: ToolUse, { root, cwd: usual, isOwn }: Workplace) {
    const { paths, anywhere, command, folder = '.' } = use.reach;
    const cwd = resolve(use.cwd ?? usual, folder);
    this.use = use;
    this.written = new NamedPaths(root, isOwn);
    this.staged = new NamedPaths(root, isOwn);
    // An edit that failed has written nothing, and often fails because the user has just changed that file.
    const typed = use.state === 'failed' && !anywhere ? [] : paths;
    // pi drops the @ with which people mention a file.
    for (const path of new Set(typed.flatMap((each) => [each, each.replace(/^@/, '')]))) {
      this.written.addPath({ word: resolve(cwd, untildify(path)), folder: anywhere ? 'part' : 'nothing' });
    }
    if (!command?.length) return;
    const line = new ShellLine(command, cwd);
    for (const name of line.written) this.written.addPathOrGlob(name);
    for (const name of line.staged) this.staged.addPathOrGlob(name);
    if (line.stagesAnything) this.staged.addPath({ word: root, folder: 'all' });
  }

  /** Whether it names the file, a glob that matches it, or a folder that holds it. */
  names(change: TimedChange): boolean {
    const { path, from, to } = change;
    return (
      this.written.hasExactly(path) || (couldHaveMade(this.use, change) && this.written.covers(path, !!from && !!to))
    );
  }

  /** Whether it runs a git command that can change what is staged of the file. */
  stages(path: string): boolean {
    return this.staged.hasExactly(path) || this.staged.covers(path, true);
  }

  /** Whether it may have made a change that it does not name. What a shell starts can outlive it, so its end is no limit. */
  mayHaveMade(change: TimedChange): boolean {
    return this.use.reach.anywhere && couldHaveMade(this.use, change);
  }
}
