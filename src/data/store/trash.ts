import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { TargetSchema } from '../../domain/agent';
import { OperationSchema } from '../../domain/operation';
import { listFolder, makeFolder } from '../os/files';
import { readDocument, readIfSound, writeDocument } from './documents';

const WorktreeSchema = v.object({
  target: TargetSchema,
  /** Where its files wait. That is beside the worktree, which may be on another disk than the workspace. */
  heldAt: v.string(),
  /** The branch that it was on. */
  branch: v.optional(v.string()),
  /** The tips of that branch and of those that we made for it. */
  tips: v.record(v.string(), v.string()),
});
export type TrashedWorktree = v.InferOutput<typeof WorktreeSchema>;

/** Where a worktree comes back. Its path, its git folder or a branch may have been taken meanwhile. */
const PlaceSchema = v.object({ path: v.string(), gitDir: v.string(), branches: v.record(v.string(), v.string()) });
export type WorktreePlace = v.InferOutput<typeof PlaceSchema>;

/** One removed agent. */
const TrashItemSchema = v.object({
  version: v.literal(1),
  name: v.string(),
  removedAt: v.number(),
  worktrees: v.array(WorktreeSchema),
  manifestEntry: v.optional(v.record(v.string(), v.unknown())),
  /** Set when the workspace or a repo has moved since: the workspace that its record names, and its targets now. */
  moved: v.optional(v.object({ oldRoot: v.string(), targets: v.array(TargetSchema) })),
});
export type TrashItem = v.InferOutput<typeof TrashItemSchema>;

/** Present while an agent is on its way into the trash or out of it. */
const TrashMoveSchema = v.object({
  version: v.literal(1),
  operation: OperationSchema,
  places: v.array(PlaceSchema),
});
export type TrashMove = v.InferOutput<typeof TrashMoveSchema>;

export function trashFolder(root: string, ...parts: string[]): string {
  return join(root, '.trash', ...parts);
}

export function trashItemIds(root: string): string[] {
  return listFolder(trashFolder(root)).filter((id) => existsSync(trashFolder(root, id, 'item.json')));
}

export function readTrashItem(root: string, id: string): TrashItem | undefined {
  return readDocument(trashFolder(root, id, 'item.json'), TrashItemSchema);
}

/** For a caller that can do without a damaged one. */
export function readSoundTrashItem(root: string, id: string): TrashItem | undefined {
  return readIfSound(trashFolder(root, id, 'item.json'), TrashItemSchema);
}

export function writeTrashItem(root: string, id: string, item: TrashItem): void {
  writeDocument(join(makeFolder(trashFolder(root, id), 0o700), 'item.json'), item, true);
}

export function trashMovePath(root: string, id: string): string {
  return trashFolder(root, id, 'move.json');
}

export function readTrashMove(root: string, id: string): TrashMove | undefined {
  return readDocument(trashMovePath(root, id), TrashMoveSchema);
}

export function writeTrashMove(root: string, id: string, move: TrashMove): void {
  writeDocument(trashMovePath(root, id), move, true);
}
