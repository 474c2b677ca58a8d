import { hash } from 'node:crypto';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { orLog } from '../os/debug-log';
import { readIfKnown } from '../os/documents';
import { makeFolder, writePrivate } from '../os/files';
import { cacheFolder, slugOf } from '../os/user-folders';
import { hasMoveInside } from './migrate/trash';
import {
  bytesOfItem,
  listTrashFolder,
  PackedForSchema,
  readSoundTrashItem,
  type TrashListing,
  trashFolder,
} from './trash';

/**
 * Caches what commands need to know of the trash, so that none of them reads each item. There is a row for each, and
 * a summary of those, which is all that most commands read.
 */

const RowSchema = v.object({
  id: v.string(),
  /** Empty for an item that cannot be read. */
  name: v.string(),
  bytes: v.number(),
  /** The branches that we made for it, each with a space and its tip. */
  branches: v.array(v.string()),
  /** Stands for its repos and the folders that hold its worktrees. */
  places: v.string(),
  /** When it was removed, while it still has what can be made again. */
  wholeSince: v.optional(v.number()),
  packedFor: v.optional(PackedForSchema),
});
type TrashRow = v.InferOutput<typeof RowSchema>;

const RowsSchema = v.object({ version: v.literal(1), rows: v.array(RowSchema) });

const SummarySchema = v.object({
  version: v.literal(1),
  /** Stands for the ids of the items that it is about. */
  digest: v.string(),
  agents: v.number(),
  bytes: v.number(),
  /** The earliest of the rows'. */
  wholeSince: v.optional(v.number()),
  /** One item for each kind of `places`. */
  samples: v.array(v.string()),
  /** Each different one of the rows'. null stands for those with none. */
  packedFor: v.array(v.nullable(PackedForSchema)),
});
type Summary = v.InferOutput<typeof SummarySchema>;

function cachePath(root: string, part: 'rows' | 'summary'): string {
  return cacheFolder(`${slugOf(root)}.trash-${part}.json`);
}

function summaryOf(rows: readonly TrashRow[]): Summary {
  const times = rows.flatMap(({ wholeSince }) => wholeSince ?? []);
  return {
    version: 1,
    digest: hash('sha1', rows.map(({ id }) => id).join()),
    agents: rows.length,
    bytes: rows.reduce((sum, { bytes }) => sum + bytes, 0),
    wholeSince: times.length ? times.reduce((a, b) => Math.min(a, b)) : undefined,
    samples: [...new Map(rows.map(({ places, id }) => [places, id])).values()],
    packedFor: [...new Map(rows.map(({ packedFor }) => [packedFor?.packs, packedFor ?? null])).values()],
  };
}

function save(root: string, rows: readonly TrashRow[]): void {
  orLog('saving the index of the trash', () => {
    makeFolder(cacheFolder(), 0o700);
    writePrivate(cachePath(root, 'rows'), JSON.stringify({ version: 1, rows }));
    writePrivate(cachePath(root, 'summary'), JSON.stringify(summaryOf(rows)));
  });
}

function rowOf(root: string, id: string): TrashRow {
  const item = readSoundTrashItem(root, id);
  const { name = '', worktrees = [], packedFor } = item ?? {};
  const places = worktrees.flatMap(({ target, heldAt }) => [target.commonDir, target.project, dirname(heldAt)]);
  return {
    id,
    name,
    bytes: item?.bytes ?? bytesOfItem(root, id, item),
    branches: worktrees.flatMap(({ target, tips }) => target.branches.map((branch) => `${branch} ${tips[branch]}`)),
    places: hash('sha1', places.join()).slice(0, 12),
    wholeSince: item && !item.isSlim ? item.removedAt : undefined,
    packedFor,
  };
}

/** An item that is on its way in or out has no row. */
function currentRows(root: string, { ids, moving }: TrashListing, stale: readonly string[]): TrashRow[] {
  const known = new Map(
    ids.length ? readIfKnown(cachePath(root, 'rows'), RowsSchema)?.rows.map((row) => [row.id, row]) : [],
  );
  for (const id of stale) known.delete(id);
  return ids.flatMap((id) =>
    moving.includes(id) ? [] : (known.get(id) ?? (hasMoveInside(trashFolder(root, id)) ? [] : rowOf(root, id))),
  );
}

export function trashRows(root: string): TrashRow[] {
  return currentRows(root, listTrashFolder(root), []);
}

/** Reads these items again, after they were changed. `fields` are noted in the index alone. */
export function renewTrashRows(root: string, ids: readonly string[], fields: Partial<TrashRow> = {}): void {
  const changed = new Set(ids);
  const rows = currentRows(root, listTrashFolder(root), ids);
  save(
    root,
    rows.map((row) => (changed.has(row.id) ? { ...row, ...fields } : row)),
  );
}

type TrashSummary = Summary & Pick<TrashListing, 'moving' | 'purging'>;

export function trashSummary(root: string): TrashSummary {
  const listing = listTrashFolder(root);
  const { ids, moving, purging } = listing;
  const saved = ids.length && !moving.length ? readIfKnown(cachePath(root, 'summary'), SummarySchema) : undefined;
  if (saved && saved.digest === hash('sha1', ids.join())) return { ...saved, moving, purging };
  const rows = currentRows(root, listing, []);
  if (rows.length) save(root, rows);
  const resting = new Set(rows.map(({ id }) => id));
  return { ...summaryOf(rows), moving: [...new Set([...moving, ...ids.filter((id) => !resting.has(id))])], purging };
}

export type TrashTotals = Pick<Summary, 'agents' | 'bytes'>;

/** As each item was last measured: at its removal, when it was slimmed, or by `gc`. */
export function trashTotals(root: string): TrashTotals {
  const { agents, bytes } = trashSummary(root);
  return { agents, bytes };
}
