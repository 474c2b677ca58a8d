import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { keepWorktreeObjects } from '../../../data/git/worktree-objects';
import { findGitDir } from '../../../data/git/worktrees';
import { logError } from '../../../data/os/debug-log';
import { diskUse, linkStatOf, listFolder, makeFolder, moveFolder, remove } from '../../../data/os/files';
import type { LoadedAgent } from '../../../data/store/loaded-agent';
import { manifestEntry, updateManifestEntry } from '../../../data/store/manifest';
import { appendOperation, hasOperation } from '../../../data/store/operation-log';
import { AgentPaths, patchFolder } from '../../../data/store/paths';
import { readSpec } from '../../../data/store/spec';
import * as store from '../../../data/store/trash';
import { freeName } from '../../../domain/names';
import type { Operation, OperationName, TrashEffect } from '../../../domain/operation';
import { Refusal } from '../../../domain/refusal';
import { listSome } from '../../../domain/text';
import { manifestIfReadable } from '../../fleet/agent-reader';
import type { Harnesses } from '../../harness/harness';
import { newOperation } from '../../history/log';
import { withRecording } from '../../record/recording';
import { worktreesOf } from '../../work/agent-work';
import { forget, patchFilesOf } from '../forget';
import { relocateRecord } from '../relocate';
import { type TrashEntry, withItem, withTrash } from './items';
import { lostBySlimming, refill } from './slim';
import { describeWorktree, placeFor, targetAt, trashWorktree, untrashWorktree } from './worktree';

/** Moves agents to the trash and back. Each move is written down first and can be run again, so a kill leaves none half way. */

const MOST_NOTED = 50;

function movePatches(
  files: readonly string[],
  from: string,
  to: string,
  rename = (file: string): string => file,
): void {
  for (const file of files) renameSync(join(from, file), join(makeFolder(to), rename(file)));
}

function moveIn(root: string, { id, item }: TrashEntry, { operation }: store.TrashMove): string[] {
  const agent = new AgentPaths(root, item.name);
  const held = (...parts: string[]): string => store.trashFolder(root, id, ...parts);
  if (!linkStatOf(held('agent'))) moveFolder(agent.dir, held('agent'));
  const keptBranches = item.worktrees.flatMap((worktree, at) =>
    trashWorktree(worktree, store.heldGitDir(root, id, at)),
  );
  // After a kill, the name may be another's by now.
  if (!linkStatOf(agent.dir)) {
    movePatches(patchFilesOf(agent), patchFolder(root), held('patches'));
    forget(agent);
  }
  appendOperation(root, operation);
  remove(store.trashMovePath(root, id));
  return keptBranches;
}

/** Nothing in it is needed any more. */
function dropItem(root: string, id: string): void {
  remove(store.trashFolder(root, id));
  remove(store.trashMovePath(root, id));
}

/** Returns what could not come back. */
function moveOut(
  root: string,
  { id, item }: TrashEntry,
  { operation, places }: store.TrashMove,
  harnesses: Harnesses,
): string[] {
  const [old, agent] = [new AgentPaths(item.moved?.oldRoot ?? root, item.name), new AgentPaths(root, operation.agent)];
  const held = (...parts: string[]): string => store.trashFolder(root, id, ...parts);
  if (linkStatOf(held('agent'))) moveFolder(held('agent'), agent.dir);
  const warnings: string[] = [];
  const worktrees = item.worktrees.map((worktree, at) => {
    const place = places[at];
    if (place) warnings.push(...untrashWorktree(agent, worktree, store.heldGitDir(root, id, at), place));
    return place ? targetAt(worktree, place) : worktree.target;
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
  appendOperation(root, operation);
  dropItem(root, id);
  return warnings;
}

/** Returns false if the repo is in no state for it. Its files matter most then, so the removal goes on. */
function keepObjects(agent: AgentPaths, worktree: store.TrashedWorktree): boolean {
  try {
    const gitDir = findGitDir(worktree.target);
    if (gitDir) keepWorktreeObjects(agent, worktree, gitDir);
    return true;
  } catch (error) {
    logError(`keeping the git objects of ${worktree.target.path}`, error);
    return false;
  }
}

/** The agent must be stopped, and the caller holds its action lock. */
export function moveToTrash(
  agent: LoadedAgent,
  name: OperationName,
  wasForced: boolean,
  onlyCopies: readonly string[],
): { operation: Operation; keptBranches: string[] } {
  const { root } = agent;
  const id = crypto.randomUUID().slice(0, 8);
  const operation = newOperation(agent.name, agent.id, name, { type: 'trash', item: id, wasForced });
  const worktrees = worktreesOf(agent).map((target, at) => describeWorktree(target, `${id}-${at}`));
  const hasObjects = !worktrees.map((worktree) => keepObjects(agent, worktree)).includes(false);
  const patches = patchFilesOf(agent).map((file) => join(patchFolder(root), file));
  const parts = [agent.dir, ...patches, ...worktrees.flatMap(({ target }) => [target.path, target.gitDir])];
  const links = new Map<number, number>();
  const item: store.TrashItem = {
    version: 2,
    name: agent.name,
    removedAt: operation.ts,
    worktrees,
    manifestEntry: manifestEntry(manifestIfReadable(root), agent.name),
    bytes: parts.reduce((sum, path) => sum + diskUse(path, links), 0),
    onlyCopies: onlyCopies.slice(0, MOST_NOTED),
    hasObjects,
  };
  const move: store.TrashMove = { version: 1, operation, places: [] };
  return withTrash(root, () => {
    try {
      store.writeTrashMove(root, id, move);
      store.writeTrashItem(root, id, item);
    } catch (error) {
      dropItem(root, id);
      throw error;
    }
    return { operation, keptBranches: moveIn(root, { id, item }, move) };
  });
}

function freeAgentName(root: string, wanted: string): string {
  return freeName(wanted, (name) => linkStatOf(new AgentPaths(root, name).dir) !== undefined);
}

interface Returning extends TrashEntry {
  /** The name that it comes back under. */
  name: string;
  warnings: string[];
}

/** The item that a removal made. */
export function findInTrash(root: string, { agent }: Operation, { item: id }: TrashEffect): Returning {
  const [item, record] = [store.readTrashItem(root, id), store.trashFolder(root, id, 'agent')];
  if (!item && linkStatOf(record)) {
    const message = `${store.trashFolder(root, id, 'item.json')} is missing, so ${agent} cannot be brought back.`;
    throw new Refusal('corrupt_file', message, `Put it back from a backup. The agent's record is in ${record}.`);
  }
  if (!item || !linkStatOf(record)) {
    const message = `${agent} is no longer in the trash: it was deleted for good, as by \`rm --purge\`.`;
    throw new Refusal('purged', message, 'If it had commits of its own, its git branch is still in the repo.');
  }
  const lost = lostBySlimming(root, { id, item });
  const warnings = lost.length
    ? [`Its packages and build output were not kept, so install and build again: ${listSome(lost)}.`]
    : [];
  return { id, item, name: freeAgentName(root, item.name), warnings };
}

/** Saves where each part comes back. What `earlier` chose may have been taken since. */
function planReturn(
  root: string,
  { id, item }: TrashEntry,
  operation: Operation,
  earlier: store.WorktreePlace[] = [],
): store.TrashMove {
  const agent = linkStatOf(store.trashFolder(root, id, 'agent')) ? freeAgentName(root, item.name) : operation.agent;
  const places = item.worktrees.map((worktree, at) =>
    placeFor(worktree, store.heldGitDir(root, id, at), [item.name, agent], earlier[at]),
  );
  const move: store.TrashMove = { version: 1, operation: { ...operation, agent }, places };
  store.writeTrashMove(root, id, move);
  return move;
}

/** The `agent` of the operation is the name that it came back under. */
export function bringBack(
  root: string,
  removal: Operation,
  effect: TrashEffect,
  name: OperationName,
  harnesses: Harnesses,
): { operation: Operation; warnings: string[] } {
  return withTrash(root, () =>
    withItem(root, effect.item, () => {
      const entry = findInTrash(root, removal, effect);
      refill(root, entry);
      const earlier = store.readTrashMove(root, entry.id)?.places;
      const move = planReturn(
        root,
        entry,
        newOperation(entry.name, removal.agentId, name, { ...effect, type: 'untrash' }),
        earlier,
      );
      return { operation: move.operation, warnings: [...entry.warnings, ...moveOut(root, entry, move, harnesses)] };
    }),
  );
}

/** The caller holds the trash's lock. Returns what the user must be told. */
export function finishTrashMove(root: string, id: string, harnesses: Harnesses): string[] {
  const move = store.readTrashMove(root, id);
  const isRemoval = move?.operation.effect.type === 'trash';
  const isLogged = !!move && hasOperation(root, move.operation.id);
  if (!move || (isLogged && isRemoval)) {
    remove(store.trashMovePath(root, id));
    return [];
  }
  const item = isLogged ? undefined : store.readTrashItem(root, id);
  if (!item) {
    // It had not begun, or had ended.
    if (linkStatOf(store.trashFolder(root, id, 'agent'))) remove(store.trashMovePath(root, id));
    else dropItem(root, id);
    return [];
  }
  if (isRemoval) {
    moveIn(root, { id, item }, move);
    return [`Finished the interrupted removal of ${item.name} first.`];
  }
  const now = planReturn(root, { id, item }, move.operation, move.places);
  const warnings = moveOut(root, { id, item }, now, harnesses);
  const as = now.operation.agent === item.name ? '' : `, as ${now.operation.agent}`;
  return [`Finished the interrupted return of ${item.name} first${as}.`, ...warnings];
}
