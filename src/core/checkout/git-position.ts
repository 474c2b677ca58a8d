import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readBranches } from '../../data/git/branches';
import { isAncestor } from '../../data/git/commits';
import {
  dropStash,
  OPERATION_FILES,
  readStash,
  SPARSE_PATTERNS,
  STATE_FILES,
  storeStash,
} from '../../data/git/git-state';
import {
  intendToAdd,
  reapplySparsePatterns,
  refreshIndex,
  resetIndex,
  setIndexEntries,
} from '../../data/git/index-entries';
import { reviveBlobs, reviveObjects } from '../../data/git/kept-objects';
import { attachHead, deleteRef, detachHead, setRef } from '../../data/git/refs';
import { readHead } from '../../data/git/repo';
import { moveSubmodule } from '../../data/git/submodule';
import { makeFolder, remove } from '../../data/os/files';
import { blockUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { blobOf, type Change, isAtOrUnder, isGitlink } from '../../domain/checkpoint';
import type { GitPosition, IndexEntry, Stash } from '../../domain/git-state';
import type { BranchMove } from '../../domain/operation';
import { Refusal } from '../../domain/refusal';

/** The agent is interrupted, so a lock in its worktree that outlasts a second is what a killed git left. */
function clearLocks({ gitDir, commonDir }: Target, branches: readonly string[]): void {
  const refs = branches.map((name) => join(commonDir, 'refs/heads', name));
  const locks = [join(gitDir, 'index'), join(gitDir, 'HEAD'), ...refs].map((file) => `${file}.lock`);
  if (!blockUntil(() => !locks.some((lock) => existsSync(lock)), 1000)) for (const lock of locks) remove(lock);
}

function setRefs(agent: AgentPaths, target: Target, { head, branch, tips }: GitPosition): void {
  // Detached first, so that the branch that it is on can be moved or deleted like any other.
  detachHead(target.path, head, 'restore');
  const existing = readBranches(target.path);
  for (const [name, tip] of Object.entries(tips))
    if (!tip && existing.has(name)) deleteRef(target.path, `refs/heads/${name}`);
  for (const [name, tip] of Object.entries(tips)) {
    if (tip && reviveObjects(agent, target, tip)) setRef(target.path, `refs/heads/${name}`, tip, 'restore');
  }
  if (branch) attachHead(target.path, branch);
}

function setStateFiles({ gitDir }: Target, files: GitPosition['files']): void {
  for (const name of files ? STATE_FILES : OPERATION_FILES) remove(join(gitDir, name));
  for (const [name, content] of Object.entries(files ?? {})) {
    const path = join(gitDir, name);
    if (!isAtOrUnder(path, gitDir)) continue;
    makeFolder(dirname(path));
    writeFileSync(path, content, 'base64');
  }
}

/** An entry whose blob is gone for good is left out, since it would make the next commit fail. */
function stage(agent: AgentPaths, target: Target, entries: readonly IndexEntry[]): void {
  const blobs = entries.flatMap(({ entry }) => (entry && !isGitlink(entry) ? blobOf(entry) : []));
  const present = reviveBlobs(agent, target, blobs);
  const usable = entries.filter(({ entry }) => !entry || isGitlink(entry) || present.has(blobOf(entry)));
  setIndexEntries(target, usable);
}

export function setIndex(
  agent: AgentPaths,
  target: Target,
  position: Pick<GitPosition, 'head' | 'indexTree' | 'staged' | 'intended'>,
  wasSparse: boolean,
): void {
  const { head, indexTree, staged, intended } = position;
  const tree = indexTree && reviveObjects(agent, target, indexTree) ? indexTree : head;
  resetIndex(target.path, tree, wasSparse);
  stage(agent, target, staged);
  intendToAdd(target.path, intended);
  refreshIndex(target.path);
  if (existsSync(join(target.gitDir, SPARSE_PATTERNS))) reapplySparsePatterns(target.path);
}

function setStashes(agent: AgentPaths, target: Target, from: readonly Stash[], to: readonly Stash[]): void {
  const placeOf = (commit: string): number => readStash(target).findIndex((stash) => stash.commit === commit);
  for (const { commit } of from.filter((stash) => !to.some((kept) => kept.commit === stash.commit))) {
    const place = placeOf(commit);
    if (place >= 0) dropStash(target, place);
  }
  for (const stash of to.toReversed()) {
    if (placeOf(stash.commit) < 0 && reviveObjects(agent, target, stash.commit)) storeStash(target, stash);
  }
}

/** Sets git's state in an agent's own worktree. Running it twice does no harm. Returns what it could not do. */
export function moveWorktree(
  agent: AgentPaths,
  target: Target,
  from: GitPosition | undefined,
  to: GitPosition,
): string[] {
  const { head } = readHead(target.path);
  if (from && head && head !== from.head && head !== to.head) {
    return [`The HEAD of ${target.path} has moved since, and stays where it is.`];
  }
  if (!reviveObjects(agent, target, to.head)) {
    return [
      `The commit ${to.head.slice(0, 7)} is gone from the repo, so the HEAD of ${target.path} stays where it is.`,
    ];
  }
  const wasSparse = existsSync(join(target.gitDir, SPARSE_PATTERNS));
  clearLocks(target, Object.keys(to.tips));
  setRefs(agent, target, to);
  setStateFiles(target, to.files);
  setIndex(agent, target, to, wasSparse);
  setStashes(agent, target, from?.stash ?? [], to.stash);
  return [];
}

/** Changes single entries of a checkout's index. A submodule follows its entry. Returns what it could not do. */
export function changeIndex(agent: AgentPaths, target: Target, changes: readonly Change[]): string[] {
  const entries = changes.map(({ path, to }) => ({ path, stage: 0, entry: to }));
  stage(agent, target, entries);
  return changes.flatMap(({ path, from, to }) => {
    if (!isGitlink(to)) return [];
    const folder = join(target.path, path);
    // Without a folder, git would take a new submodule for a deleted one.
    if (!from) makeFolder(folder);
    if (moveSubmodule(folder, blobOf(to))) return [];
    return [
      `The submodule ${path} is staged at ${blobOf(to).slice(0, 7)}. \`git submodule update --init\` checks that out.`,
    ];
  });
}

/** Whether a checkout's branch is still to be moved, has been, or has gone another way meanwhile. */
export function progressOf({ path }: Target, { branch, from, to }: BranchMove): 'open' | 'done' | 'overtaken' {
  const now = readHead(path);
  const tip = branch === now.branch ? now.head : branch && readBranches(path).get(branch)?.tip;
  if (!tip) return 'overtaken';
  if (tip === from) return branch === now.branch ? 'open' : 'overtaken';
  // A move back to the parent is done once the branch no longer holds the commit.
  const isDone = isAncestor(path, to, tip) && (isAncestor(path, from, to) || !isAncestor(path, from, tip));
  return isDone ? 'done' : 'overtaken';
}

/** Moves a branch of the user's in one step, if it is still checked out and where it was. */
export function moveBranch(agent: AgentPaths, target: Target, { branch, from, to }: BranchMove): void {
  const ref = branch ? `refs/heads/${branch}` : 'HEAD';
  const isThere = (): boolean => {
    const now = readHead(target.path);
    return now.head === from && now.branch === branch;
  };
  reviveObjects(agent, target, to);
  try {
    if (isThere()) return void setRef(target.path, ref, to, 'merge', from);
  } catch (error) {
    if (isThere()) throw error;
  }
  throw new Refusal(
    'changed_meanwhile',
    `${branch ?? 'HEAD'} in ${target.path} moved while we were at work.`,
    'Try again.',
  );
}
