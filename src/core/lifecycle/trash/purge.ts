import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeWorktree } from '../../../data/git/worktrees';
import { linkStatOf, listFolder, remove, removeAllBut } from '../../../data/os/files';
import { acquire } from '../../../data/os/lock';
import { appendOperation } from '../../../data/store/operation-log';
import { AgentPaths } from '../../../data/store/paths';
import { readSpec, readSpecFile } from '../../../data/store/spec';
import * as store from '../../../data/store/trash';
import { agentsWithSpec } from '../../../data/store/workspace';
import type { Operation } from '../../../domain/operation';
import { newOperation } from '../../history/log';
import { forget } from '../forget';
import { withItem, withTrash } from './items';

/**
 * Deletes agents for good. The disk may be full, so a purge is written down by renaming a folder. What names the rest
 * is deleted last, and so the next command can finish a purge that was killed.
 */

/** `.removed-OPERATION-NAME` in `agents/`. Releases up to 0.2 left `.removed-PID`. */
const HIDDEN = /^\.removed-(?:([0-9a-f]{8})-(.+)|\d+)$/s;

function purgeOperation(name: string, agentId: string): Operation {
  const effect = { type: 'trash', item: 'purged', wasForced: true } as const;
  return newOperation(name, agentId, { kind: 'rm', label: 'removed for good' }, effect);
}

/** Returns the branches that stay. Without an operation, the agent's name is not known. */
function deleteHidden(hidden: AgentPaths, operation: Operation | undefined): string[] {
  const { root, name, dir, repo, home } = hidden;
  const owned = (readSpecFile(hidden) ?? (operation && readSpec(hidden)))?.targets.filter(({ owned }) => owned) ?? [];
  // After a kill, a new agent may have got the same path.
  const taken = new Set(
    agentsWithSpec(root).flatMap(({ spec }) => spec.targets.flatMap((t) => (t.owned ? t.path : []))),
  );
  removeAllBut(dir, ['.git']);
  removeAllBut(repo, ['mission-control']);
  removeAllBut(home, ['agent.json', 'saved-state.json', 'action.lock']);
  const keptBranches = owned.flatMap((worktree) => (taken.has(worktree.path) ? [] : removeWorktree(worktree)));
  remove(hidden.file('saved-state.json'));
  if (operation) {
    const agent = new AgentPaths(root, name);
    if (!linkStatOf(agent.dir)) forget(agent);
    appendOperation(root, operation);
  }
  remove(dir);
  return keptBranches;
}

/** The agent must be stopped, and the caller holds its action lock. */
export function purgeAgent(agent: AgentPaths, agentId: string): { operation: Operation; keptBranches: string[] } {
  const operation = purgeOperation(agent.name, agentId);
  const hidden = join(dirname(agent.dir), `.removed-${operation.id}-${agent.name}`);
  renameSync(agent.dir, hidden);
  return { operation, keptBranches: deleteHidden(new AgentPaths(agent.root, agent.name, hidden), operation) };
}

export function hiddenAgents(root: string): string[] {
  return listFolder(join(root, 'agents')).filter((folder) => HIDDEN.test(folder));
}

/** `folder` is one of `hiddenAgents`. Returns what the user must be told. */
export function finishAgentPurge(root: string, folder: string): string[] {
  const [, id, name = 'an agent'] = HIDDEN.exec(folder) ?? [];
  const hidden = new AgentPaths(root, name, join(root, 'agents', folder));
  const release = existsSync(hidden.home) ? acquire(hidden.file('action.lock'), 0) : undefined;
  if (release === null) return [];
  try {
    const agentId = readSpecFile(hidden)?.id ?? `folder ${name}`;
    deleteHidden(hidden, id ? { ...purgeOperation(name, agentId), id } : undefined);
    return [`Finished the interrupted purge of ${name} first.`];
  } finally {
    release?.();
  }
}

/** The caller holds the trash's lock. */
export function deletePurging(root: string, id: string): void {
  const folder = `${id}${store.PURGING}`;
  for (const held of store.heldWorktrees(root, id, store.readSoundTrashItem(root, folder))) remove(held);
  removeAllBut(store.trashFolder(root, folder), ['item.json']);
  remove(store.trashFolder(root, folder));
}

/** Deletes these items of the trash. All are marked first, so none of them comes back in part. */
export function purgeItems(root: string, ids: readonly string[]): void {
  if (!ids.length) return;
  withTrash(root, () => {
    const present = ids.filter((id) => existsSync(store.trashFolder(root, id)));
    for (const id of present) {
      withItem(root, id, () =>
        renameSync(store.trashFolder(root, id), store.trashFolder(root, `${id}${store.PURGING}`)),
      );
    }
    for (const id of present) deletePurging(root, id);
  });
}
