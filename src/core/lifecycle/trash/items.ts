import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder, statOf } from '../../../data/os/files';
import { acquire, withLock } from '../../../data/os/lock';
import { AgentPaths } from '../../../data/store/paths';
import * as store from '../../../data/store/trash';
import { errorCode } from '../../../domain/refusal';

/** Finding the removed agents, and their locks. */

export interface TrashEntry {
  id: string;
  item: store.TrashItem;
}

/** An item that cannot be read is left out, so that it is in the way of no other. */
export function listTrash(root: string): TrashEntry[] {
  return store.listTrashFolder(root).ids.flatMap((id) => {
    const item = store.readSoundTrashItem(root, id);
    return item ? { id, item } : [];
  });
}

/** A removed agent's record, where it lies in the trash. */
export function heldAgent(root: string, { id, item }: TrashEntry): AgentPaths {
  return new AgentPaths(root, item.name, store.trashFolder(root, id, 'agent'));
}

export function withTrash<T>(root: string, work: () => T): T {
  return withLock(join(makeFolder(store.trashFolder(root), 0o700), '.lock'), work);
}

/** Keeps out whoever slims or packs the item. The caller holds the trash's lock. */
export function withItem<T>(root: string, id: string, work: () => T): T {
  return statOf(store.trashFolder(root, id))?.isDirectory()
    ? withLock(store.trashFolder(root, id, 'lock'), work)
    : work();
}

/** For upkeep, which does not hold up the rest of the trash. It passes over an item that is in use, moving or gone. */
export function ifAtRest<T>(root: string, id: string, work: (entry: TrashEntry) => T): T | undefined {
  let release: (() => void) | null = null;
  try {
    release = acquire(store.trashFolder(root, id, 'lock'), 0);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
  try {
    const item = release && !existsSync(store.trashMovePath(root, id)) && store.readSoundTrashItem(root, id);
    return item && existsSync(store.trashFolder(root, id, 'agent')) ? work({ id, item }) : undefined;
  } finally {
    release?.();
  }
}
