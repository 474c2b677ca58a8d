import { join } from 'node:path';
import * as v from 'valibot';
import { TargetSchema } from '../../domain/agent';
import { OperationSchema } from '../../domain/operation';
import { readDocument, readIfKnown, readIfSound, writeDocument } from '../os/documents';
import { diskUse, listFolder, makeFolder } from '../os/files';
import { ITEM_OF_VERSION_1, takeMoveOut } from './migrate/trash';
import { orVersion1 } from './migrate/upgrade';
import { worktreeFolders } from './worktree-folder';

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

export const PackedForSchema = v.object({ repos: v.array(v.string()), packs: v.string() });

/** One removed agent. */
const TrashItemSchema = v.object({
  version: v.literal(2),
  name: v.string(),
  removedAt: v.number(),
  worktrees: v.array(WorktreeSchema),
  manifestEntry: v.optional(v.record(v.string(), v.unknown())),
  /** Set when the workspace or a repo has moved since: the workspace that its record names, and its targets now. */
  moved: v.optional(v.object({ oldRoot: v.string(), targets: v.array(TargetSchema) })),
  /** The disk that it took when it was last measured. */
  bytes: v.optional(v.number()),
  /** The first of the files and folders that are in no checkpoint, and cannot be made again. */
  onlyCopies: v.optional(v.array(v.string())),
  /** Its stores hold all that its worktrees' git folders name. */
  hasObjects: v.optional(v.boolean()),
  /** What can be made again is gone. */
  isSlim: v.optional(v.boolean()),
  /** The repos of its stores, and a digest of the packs that they had when `gc` packed it. */
  packedFor: v.optional(PackedForSchema),
});
export type TrashItem = v.InferOutput<typeof TrashItemSchema>;
const AnyItemSchema = orVersion1(TrashItemSchema, ITEM_OF_VERSION_1);

/** Present while an agent is on its way into the trash or out of it. */
const TrashMoveSchema = v.object({
  version: v.literal(1),
  operation: OperationSchema,
  places: v.array(PlaceSchema),
});
export type TrashMove = v.InferOutput<typeof TrashMoveSchema>;

/** What is taken out of one worktree, and how to put it back. It is written before anything is deleted. */
const SlimmingSchema = v.object({
  version: v.literal(1),
  /** The snapshot whose files are taken, but for those that are `left`. */
  tree: v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/)),
  left: v.array(v.string()),
  umask: v.number(),
  /** The permission bits that `umask` does not tell. */
  modes: v.array(v.tuple([v.string(), v.number()])),
  /** Where git's index differs from the snapshot. Without this, the index itself is kept. */
  index: v.optional(v.array(v.object({ path: v.string(), to: v.nullable(v.string()) }))),
  /** The folders of packages and build output. */
  remade: v.array(v.pipe(v.string(), v.regex(/^(?!(.*\/)?\.\.?\/)[^/].*\/$/s))),
});
export type Slimming = v.InferOutput<typeof SlimmingSchema>;

/** The ending of an item's folder while it is being deleted. */
export const PURGING = '.purging';
const MOVE = '.move';

export function trashFolder(root: string, ...parts: string[]): string {
  return join(root, '.trash', ...parts);
}

export function heldGitDir(root: string, id: string, worktree: number): string {
  return trashFolder(root, id, `git-${worktree}`);
}

/** Ids of items. One look at the folder tells all of this, however many there are. */
export interface TrashListing {
  ids: string[];
  moving: string[];
  purging: string[];
}

export function listTrashFolder(root: string): TrashListing {
  const names = listFolder(trashFolder(root));
  const listing: TrashListing = { ids: [], moving: [], purging: [] };
  for (const name of names) {
    if (!name.includes('.')) listing.ids.push(name);
    else if (name.endsWith(MOVE)) listing.moving.push(name.slice(0, -MOVE.length));
    else if (name.endsWith(PURGING)) listing.purging.push(name.slice(0, -PURGING.length));
  }
  return listing;
}

export function readTrashItem(root: string, id: string): TrashItem | undefined {
  return readDocument(trashFolder(root, id, 'item.json'), AnyItemSchema, 2);
}

/** For a caller that can do without one that is damaged, or of a newer version. */
export function readSoundTrashItem(root: string, id: string): TrashItem | undefined {
  return readIfKnown(trashFolder(root, id, 'item.json'), AnyItemSchema, 2);
}

export function writeTrashItem(root: string, id: string, item: TrashItem): void {
  writeDocument(join(makeFolder(trashFolder(root, id), 0o700), 'item.json'), item, true);
}

/** Where the files of an item's worktrees lie. Those of a damaged item are found by their names. */
export function heldWorktrees(root: string, id: string, item: TrashItem | undefined): string[] {
  if (item) return item.worktrees.map(({ heldAt }) => heldAt);
  return [...new Set(worktreeFolders(root, trashFolder(root)))]
    .map((folder) => join(folder, '.trash'))
    .flatMap((folder) => listFolder(folder).flatMap((name) => (name.startsWith(`${id}-`) ? join(folder, name) : [])));
}

export function bytesOfItem(
  root: string,
  id: string,
  item: TrashItem | undefined,
  links = new Map<number, number>(),
): number {
  return [trashFolder(root, id), ...heldWorktrees(root, id, item)].reduce((sum, path) => sum + diskUse(path, links), 0);
}

export function trashMovePath(root: string, id: string): string {
  return trashFolder(root, `${id}${MOVE}`);
}

/** undefined also for a damaged one. The caller holds the trash's lock. */
export function readTrashMove(root: string, id: string): TrashMove | undefined {
  takeMoveOut(trashFolder(root, id), trashMovePath(root, id));
  return readIfSound(trashMovePath(root, id), TrashMoveSchema);
}

export function writeTrashMove(root: string, id: string, move: TrashMove): void {
  writeDocument(trashMovePath(root, id), move, true);
}

export function readSlimming(root: string, id: string, worktree: number): Slimming | undefined {
  return readDocument(trashFolder(root, id, `slim-${worktree}.json`), SlimmingSchema);
}

export function writeSlimming(root: string, id: string, worktree: number, slimming: Slimming): void {
  writeDocument(trashFolder(root, id, `slim-${worktree}.json`), slimming, true);
}
