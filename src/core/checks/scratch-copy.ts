import { hash } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import { anyExit, userGit } from '../../data/git/git';
import { borrowObjects } from '../../data/git/merge/scratch';
import { prepareWorktree } from '../../data/git/prepare-worktree';
import { entriesIn } from '../../data/git/trees/compare';
import { clearIndexLock } from '../../data/git/trees/store';
import { ensureScanFolder, type Tree } from '../../data/git/trees/tree';
import { listFolder, makeFolder, readText, remove, stampOf, statOf } from '../../data/os/files';
import { acquire } from '../../data/os/lock';
import { killProcessTree } from '../../data/os/processes';
import type { CommandResult } from '../../data/os/run-command';
import { slugOf } from '../../data/os/user-folders';
import { readIfSound, writeDocument } from '../../data/store/documents';
import { makeWorktreeFolder, worktreeFolder, worktreeFolders } from '../../data/store/worktree-folder';
import type { Suite } from '../../domain/check';
import type { TreeState } from '../../domain/checkpoint';
import { extraFiles, resetCopy } from '../checkout/reset-copy';
import type { Harnesses } from '../runtime/harness';
import { type CheckRequest, runCheck } from './run-check';

/** Each project has one copy in which checks run. It is prepared once, and checks take turns in it. */

export interface CheckContext {
  root: string;
  harnesses: Harnesses;
  progress(text: string): void;
  stop?: AbortSignal;
}

/** Files to check: a git tree that `source` can read. */
export interface Candidate {
  source: Tree;
  state: TreeState;
}

export interface ScratchCopy {
  path: string;
  /** Gives the copy these files. Returns remarks on what it lacks. */
  load(candidate: Candidate): Promise<string[]>;
  run(request: Omit<CheckRequest, 'cwd' | 'tag' | 'stop' | 'confinement'>): Promise<CommandResult>;
}

type Preparation = Pick<Suite, 'setup' | 'sandbox'>;

const MemorySchema = v.object({
  version: v.literal(1),
  /** Stands for the set-up command, and for the files that say what it installs. */
  setUpFor: v.string(),
  /** What the set-up added to the copy. */
  kept: v.array(v.string()),
  remarks: v.array(v.string()),
  /** Stands for the clone's HEAD and index, as we left them. */
  gitStamp: v.string(),
});
type Memory = v.InferOutput<typeof MemorySchema>;

/** No agent can have this name. */
const COPIES = '.checks';
const QUEUE_POLL_MS = 100;
export const LOCKFILES = [
  ...['package-lock.json', 'npm-shrinkwrap.json', 'yarn.lock', 'pnpm-lock.yaml', 'bun.lock', 'bun.lockb'],
  ...['requirements.txt', 'uv.lock', 'poetry.lock', 'Pipfile.lock', 'Gemfile.lock', 'composer.lock', 'mix.lock'],
];

function copyIn(folder: string, source: Tree): Tree {
  const [root, scan] = [join(folder, 'files'), join(folder, 'scan')];
  const target = source.target && { ...source.target, path: root, gitDir: join(root, '.git') };
  return { root, scan, store: scan, objects: join(scan, 'objects'), target, excluded: [] };
}

function gitStampOf({ root }: Tree, head: string | undefined): string {
  return [head, readText(join(root, '.git', 'HEAD')), stampOf(statOf(join(root, '.git', 'index')))].join();
}

/** A clone, and not a worktree: a check may need git, and must leave nothing in the user's repo. */
function makeAfresh(copy: Tree): void {
  const { root, scan, target } = copy;
  for (const folder of [root, scan]) remove(folder);
  makeFolder(root);
  ensureScanFolder(copy);
  if (!target) return;
  const flags = ['-q', '--template='];
  const clone = ['clone', ...flags, '--shared', '--no-checkout', '--', target.commonDir, '.'];
  userGit(root)(existsSync(target.commonDir) ? clone : ['init', ...flags]);
}

function setHead({ root, target }: Tree, head: string | undefined): void {
  if (!target || !head) return;
  const git = userGit(root);
  remove(join(target.gitDir, 'index.lock'));
  git(['update-ref', '--no-deref', 'HEAD', head], { allow: anyExit });
  git(['read-tree', '--reset', '-i', head], { allow: anyExit });
}

function setUpFor(copy: Tree, state: TreeState, { setup, sandbox }: Preparation): string {
  const project = copy.target?.project;
  const included = project && readText(join(project, '.worktreeinclude'));
  const lockfiles = setup ? [...entriesIn(copy, state, LOCKFILES)] : [];
  return hash('sha1', JSON.stringify([setup, sandbox?.kind, included, lockfiles]));
}

function openCopy(folder: string, source: Tree, preparation: Preparation, context: CheckContext): ScratchCopy {
  const { root, harnesses, progress, stop } = context;
  const { sandbox } = preparation;
  const copy = copyIn(folder, source);
  const { target } = copy;
  const memoryPath = join(folder, 'copy.json');
  const worktree = target ?? { path: copy.root, commonDir: copy.objects };
  const confinement = sandbox && { root, sandbox, harnesses, worktree };
  const run: ScratchCopy['run'] = (request) => {
    // A sandbox mounts this path read-only.
    if (sandbox) makeFolder(join(copy.root, '.git'));
    return runCheck({ ...request, cwd: copy.root, tag: tagOf(folder), stop, confinement });
  };

  async function load({ source: from, state }: Candidate): Promise<string[]> {
    const isWhole = existsSync(target?.gitDir ?? copy.root) && existsSync(join(copy.scan, 'HEAD'));
    const before = isWhole ? readIfSound(memoryPath, MemorySchema) : undefined;
    if (!before) {
      progress('Making a scratch copy');
      makeAfresh(copy);
    }
    borrowObjects(copy, [from.objects]);
    clearIndexLock(copy);
    const wanted = setUpFor(copy, state, preparation);
    const isSetUp = before?.setUpFor === wanted;
    const memory: Memory = isSetUp
      ? { ...before }
      : { version: 1, setUpFor: wanted, kept: [], remarks: [], gitStamp: '' };
    // If the set-up is cut short, the next check makes the copy afresh.
    if (!isSetUp) remove(memoryPath);
    resetCopy(copy, state, memory.kept);
    if (memory.gitStamp !== gitStampOf(copy, state.head)) setHead(copy, state.head);
    if (!isSetUp && target && existsSync(target.project)) {
      memory.remarks = await prepareWorktree(target.project, copy.root, { root, progress, stop, run });
      memory.kept = extraFiles(copy);
      resetCopy(copy, state, memory.kept);
    }
    memory.gitStamp = gitStampOf(copy, state.head);
    if (JSON.stringify(memory) !== JSON.stringify(before)) writeDocument(memoryPath, memory);
    return memory.remarks;
  }
  return { path: copy.root, load, run };
}

function tagOf(folder: string): string {
  return `check-${hash('sha1', folder)}`;
}

async function waitForTurn(folder: string, { progress, stop }: CheckContext): Promise<() => void> {
  for (let tries = 0; ; tries++) {
    const release = acquire(`${folder}.lock`, 0);
    if (release) return release;
    if (!tries) progress('Waiting for an earlier check');
    await delay(QUEUE_POLL_MS);
    stop?.throwIfAborted();
  }
}

/** Lends the copy of the project that `source` belongs to, once no other check is using it. */
export async function withScratchCopy<T>(
  source: Tree,
  preparation: Preparation,
  context: CheckContext,
  work: (copy: ScratchCopy) => Promise<T>,
): Promise<T> {
  const { root } = context;
  const project = source.target?.project ?? source.root;
  const copies = join(makeWorktreeFolder(root, worktreeFolder(root, project)), COPIES);
  // What ran in a sandbox must not leave installed code behind for a check that runs outside.
  const name = [slugOf(project), preparation.sandbox?.kind].filter(Boolean).join('-');
  const folder = join(makeFolder(copies, 0o700), name);
  const release = await waitForTurn(folder, context);
  const inUse = join(makeFolder(folder), 'in-use');
  try {
    // The commands of a check that was killed may still be running.
    if (existsSync(inUse)) await killProcessTree({ tag: tagOf(folder), roots: [], graceMs: 2000 });
    writeFileSync(inUse, '');
    return await work(openCopy(folder, source, preparation, context));
  } finally {
    remove(inUse);
    release();
  }
}

/** Deletes the workspace's copies that no check is using. */
export function removeScratchCopies(root: string): void {
  for (const copies of worktreeFolders(root, join(root, COPIES)).map((folder) => join(folder, COPIES))) {
    for (const lock of listFolder(copies).filter((name) => name.endsWith('.lock'))) {
      const release = acquire(join(copies, lock), 0);
      if (release) remove(join(copies, basename(lock, '.lock')));
      release?.();
    }
  }
}
