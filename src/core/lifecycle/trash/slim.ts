import { existsSync } from 'node:fs';
import { type Tree, targetTree } from '../../../data/git/trees/tree';
import { ignoredInTrash, keepWorktreeObjects } from '../../../data/git/worktree-objects';
import { logError, orLog } from '../../../data/os/debug-log';
import { remove } from '../../../data/os/files';
import { startJob } from '../../../data/os/jobs';
import { acquire, isLocked } from '../../../data/os/lock';
import { readLedger } from '../../../data/store/ledger';
import type { AgentPaths } from '../../../data/store/paths';
import * as store from '../../../data/store/trash';
import { renewTrashRows, trashRows, trashSummary } from '../../../data/store/trash-index';
import { sortIgnored } from '../../checkout/own-files';
import { planSlimming, refillWorktree, slimWorktree } from '../../checkout/slim-worktree';
import { specOf } from '../../record/recording';
import { removeIndexes } from './agent-stores';
import { heldAgent, ifAtRest, type TrashEntry } from './items';

/** Deletes from a removed agent what can be made again, and nothing else. What goes is written down first. */

export const SLIM_DAYS = 7;
const DAY_MS = 86_400_000;
/** A command slims so many itself. More would hold it up, so they are left to a background process. */
const MOST_ON_THE_SPOT = 5;

function heldTree(agent: AgentPaths, { target, heldAt }: store.TrashedWorktree): Tree {
  return { ...targetTree(agent, target), root: heldAt };
}

function lastSnapshot(agent: AgentPaths, worktree: number): string | undefined {
  const place = specOf(agent).targets.flatMap(({ owned }, at) => (owned ? at + 1 : []))[worktree] ?? -1;
  return readLedger(agent).findLast(({ trees, dropped }) => trees[place] && !dropped)?.trees[place]?.tree;
}

function slimOne(root: string, entry: TrashEntry, worktree: store.TrashedWorktree, at: number): void {
  const { target, heldAt } = worktree;
  const [agent, gitDir] = [heldAgent(root, entry), store.heldGitDir(root, entry.id, at)];
  const tree = heldTree(agent, worktree);
  const hasRepo = existsSync(gitDir) && existsSync(target.commonDir);
  if (hasRepo && !entry.item.hasObjects) keepWorktreeObjects(agent, worktree, gitDir);
  if (!existsSync(heldAt)) return;
  let slimming = store.readSlimming(root, entry.id, at);
  if (!slimming) {
    const snapshot = lastSnapshot(agent, at);
    if (!snapshot) return;
    const remade = hasRepo ? sortIgnored(heldAt, ignoredInTrash(target, gitDir, heldAt)).remade : [];
    slimming = { ...planSlimming(tree, snapshot, gitDir), remade };
    store.writeSlimming(root, entry.id, at, slimming);
  }
  slimWorktree(tree, slimming, gitDir);
}

/** The caller holds the item's lock. */
export function slim(root: string, entry: TrashEntry): void {
  const { id, item } = entry;
  for (const [at, worktree] of item.worktrees.entries()) slimOne(root, entry, worktree, at);
  const agent = heldAgent(root, entry);
  removeIndexes(agent);
  // Each launch writes these afresh.
  remove(agent.file('bin'));
  store.writeTrashItem(root, id, { ...item, isSlim: true, bytes: store.bytesOfItem(root, id, item) });
}

/** The packages and build output that an item has lost. */
export function lostBySlimming(root: string, { id, item }: TrashEntry): string[] {
  return item.worktrees.flatMap((_, at) => store.readSlimming(root, id, at)?.remade ?? []);
}

/** Writes back the files that slimming took, while the item is still in the trash. The caller holds its lock. */
export function refill(root: string, entry: TrashEntry): void {
  const { id, item } = entry;
  if (item.isSlim) store.writeTrashItem(root, id, { ...item, isSlim: false, packedFor: undefined });
  for (const [at, worktree] of item.worktrees.entries()) {
    const slimming = store.readSlimming(root, id, at);
    if (slimming && existsSync(worktree.heldAt))
      refillWorktree(heldTree(heldAgent(root, entry), worktree), slimming, store.heldGitDir(root, id, at));
  }
}

function dueItems(root: string): string[] {
  const before = Date.now() - SLIM_DAYS * DAY_MS;
  if ((trashSummary(root).wholeSince ?? before) >= before) return [];
  return trashRows(root)
    .filter(({ wholeSince = before }) => wholeSince < before)
    .map(({ id }) => id);
}

function jobLock(root: string): string {
  return store.trashFolder(root, '.slimming.lock');
}

export function slimAllDue(root: string): void {
  const release = acquire(jobLock(root), 0);
  if (!release) return;
  try {
    for (const id of dueItems(root)) {
      try {
        ifAtRest(root, id, (entry) => entry.item.isSlim || slim(root, entry));
        renewTrashRows(root, [id]);
      } catch (error) {
        logError(`slimming ${id} in the trash`, error);
        // No later command tries it again, but `gc` does.
        renewTrashRows(root, [id], { wholeSince: undefined });
      }
    }
  } finally {
    release();
  }
}

/** What each command that changes anything does last, so that an undo finds its agent as the plan said. */
export function slimOldTrash(root: string): void {
  orLog('slimming the trash', () => {
    const { length } = dueItems(root);
    if (!length || isLocked(jobLock(root))) return;
    if (length <= MOST_ON_THE_SPOT) slimAllDue(root);
    else startJob('slim-trash', [root]);
  });
}
