import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { diskUse, linkStatOf, listFolder, makeFolder, moveFolder, remove } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { manifestEntry, updateManifestEntry } from '../../data/store/manifest';
import { appendOperation } from '../../data/store/operation-log';
import { AgentPaths, patchFolder } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import * as store from '../../data/store/trash';
import { freeName } from '../../domain/names';
import type { Operation, OperationName, TrashEffect } from '../../domain/operation';
import { Refusal } from '../../domain/refusal';
import { manifestIfReadable } from '../agent/agent-reader';
import { withRecording } from '../agent/recording';
import type { Harnesses } from '../runtime/harness';
import { worktreesOf } from './agent-worktrees';
import { forget, patchFilesOf } from './forget';
import { agentIdOf, newOperation } from './history';
import { relocateRecord } from './relocate';
import { describeWorktree, placeFor, trashWorktree, untrashWorktree } from './trash-worktree';

/** Removed agents. Each move is written down first and can be run again, so a kill leaves none half way for good. */

export const TRASH_DAYS = 7;
const DAY_MS = 86_400_000;

export interface TrashEntry {
  id: string;
  item: store.TrashItem;
}

function withTrash<T>(root: string, work: () => T): T {
  return withLock(join(makeFolder(store.trashFolder(root), 0o700), '.lock'), work);
}

export function listTrash(root: string): TrashEntry[] {
  return store.trashItemIds(root).flatMap((id) => {
    const item = store.readTrashItem(root, id);
    return item ? { id, item } : [];
  });
}

function foldersOf(root: string, { id, item }: TrashEntry): string[] {
  // The item's own folder is last, since it names the others.
  return [
    ...item.worktrees.map(({ heldAt }) => heldAt),
    store.trashFolder(root, id, 'agent'),
    store.trashFolder(root, id),
  ];
}

export function trashBytes(root: string, { id, item }: TrashEntry): number {
  return item.worktrees.reduce((sum, { heldAt }) => sum + diskUse(heldAt), diskUse(store.trashFolder(root, id)));
}

function movePatches(
  files: readonly string[],
  from: string,
  to: string,
  rename = (file: string): string => file,
): void {
  for (const file of files) renameSync(join(from, file), join(makeFolder(to), rename(file)));
}

function moveIn(root: string, { id, item }: TrashEntry): string[] {
  const agent = new AgentPaths(root, item.name);
  const held = (...parts: string[]): string => store.trashFolder(root, id, ...parts);
  if (!linkStatOf(held('agent'))) moveFolder(agent.dir, held('agent'));
  const keptBranches = item.worktrees.flatMap((worktree, at) => trashWorktree(worktree, held(`git-${at}`)));
  movePatches(patchFilesOf(agent), patchFolder(root), held('patches'));
  forget(agent);
  return keptBranches;
}

function moveOut(
  root: string,
  { id, item }: TrashEntry,
  { operation, places }: store.TrashMove,
  harnesses: Harnesses,
): void {
  const [old, agent] = [new AgentPaths(item.moved?.oldRoot ?? root, item.name), new AgentPaths(root, operation.agent)];
  const held = (...parts: string[]): string => store.trashFolder(root, id, ...parts);
  if (linkStatOf(held('agent'))) moveFolder(held('agent'), agent.dir);
  const worktrees = item.worktrees.map((worktree, at) => {
    const place = places[at];
    return place ? untrashWorktree(agent, worktree, held(`git-${at}`), place) : worktree.target;
  });
  const before = readSpec(agent)?.targets;
  const targets = (item.moved?.targets ?? before)?.map(
    (target) => worktrees[item.worktrees.findIndex((worktree) => worktree.target.path === target.path)] ?? target,
  );
  if (targets && (old.dir !== agent.dir || !isDeepStrictEqual(targets, before))) {
    withRecording(agent, (recording) => relocateRecord(recording, old, targets, harnesses));
  }
  const renamed = (file: string): string => agent.name + file.slice(old.name.length);
  movePatches(listFolder(held('patches')), held('patches'), patchFolder(root), renamed);
  if (item.manifestEntry) updateManifestEntry(root, agent.name, item.manifestEntry);
}

/** Returns the branches that stay in the repo. */
function carryOutMove(root: string, entry: TrashEntry, move: store.TrashMove, harnesses: Harnesses): string[] {
  const isRemoval = move.operation.effect.type === 'trash';
  const keptBranches = isRemoval ? moveIn(root, entry) : [];
  if (!isRemoval) moveOut(root, entry, move, harnesses);
  appendOperation(root, move.operation);
  remove(isRemoval ? store.trashMovePath(root, entry.id) : store.trashFolder(root, entry.id));
  return keptBranches;
}

/** The agent must be stopped, and the caller holds its action lock. */
export function moveToTrash(
  agent: AgentPaths,
  name: OperationName,
  wasForced: boolean,
): { operation: Operation; keptBranches: string[] } {
  const { root } = agent;
  const id = crypto.randomUUID().slice(0, 8);
  const operation = newOperation(agent.name, agentIdOf(agent), name, { type: 'trash', item: id, wasForced });
  const item: store.TrashItem = {
    version: 1,
    name: agent.name,
    removedAt: operation.ts,
    worktrees: worktreesOf(agent).map((target, at) => describeWorktree(target, `${id}-${at}`)),
    manifestEntry: manifestEntry(manifestIfReadable(root), agent.name),
  };
  const move: store.TrashMove = { version: 1, operation, places: [] };
  return withTrash(root, () => {
    try {
      store.writeTrashItem(root, id, item);
      store.writeTrashMove(root, id, move);
    } catch (error) {
      remove(store.trashFolder(root, id));
      throw error;
    }
    return { operation, keptBranches: carryOutMove(root, { id, item }, move, []) };
  });
}

/** The item that a removal made, and the name that the agent would come back under. */
export function findInTrash(
  root: string,
  { agent }: Operation,
  { item: id }: TrashEffect,
): TrashEntry & { name: string } {
  const item = store.readTrashItem(root, id);
  if (!item || !linkStatOf(store.trashFolder(root, id, 'agent'))) {
    const message = `${agent} is no longer in the trash: that is emptied after ${TRASH_DAYS} days, and by \`rm --purge\`.`;
    throw new Refusal('purged', message, 'If it had commits of its own, its git branch is still in the repo.');
  }
  return { id, item, name: freeName(item.name, (name) => linkStatOf(new AgentPaths(root, name).dir) !== undefined) };
}

/** Returns the operation, whose `agent` is the name that it came back under. */
export function bringBack(
  root: string,
  removal: Operation,
  effect: TrashEffect,
  name: OperationName,
  harnesses: Harnesses,
): Operation {
  return withTrash(root, () => {
    const entry = findInTrash(root, removal, effect);
    const operation = newOperation(entry.name, removal.agentId, name, { ...effect, type: 'untrash' });
    const places = entry.item.worktrees.map((worktree) => placeFor(worktree, entry.item.name, entry.name));
    const move: store.TrashMove = { version: 1, operation, places };
    store.writeTrashMove(root, entry.id, move);
    carryOutMove(root, entry, move, harnesses);
    return operation;
  });
}

/** Returns what the user must be told. */
export function finishTrashMoves(root: string, harnesses: Harnesses): string[] {
  if (!store.trashItemIds(root).some((id) => existsSync(store.trashMovePath(root, id)))) return [];
  return withTrash(root, () =>
    listTrash(root).flatMap((entry) => {
      const move = store.readTrashMove(root, entry.id);
      if (!move) return [];
      carryOutMove(root, entry, move, harnesses);
      const { effect, agent } = move.operation;
      return `Finished the interrupted ${effect.type === 'trash' ? 'removal' : 'return'} of ${agent} first.`;
    }),
  );
}

/** Deletes these for good. It writes nothing, so it works on a full disk. */
export function purge(root: string, entries: readonly TrashEntry[]): void {
  if (!entries.length) return;
  withTrash(root, () => {
    const settled = entries.filter(({ id }) => !existsSync(store.trashMovePath(root, id)));
    for (const folder of settled.flatMap((entry) => foldersOf(root, entry))) remove(folder);
  });
}

export function purgeExpired(root: string, now: number): void {
  const expired = listTrash(root).filter(({ item }) => now - item.removedAt > TRASH_DAYS * DAY_MS);
  purge(root, expired);
}
