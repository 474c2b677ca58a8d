import * as v from 'valibot';
import { knownLines } from '../../core/harness/parsing';
import { sizeOf } from '../../data/os/files';
import { readLines } from '../../data/store/transcripts';
import type { Usage } from '../../domain/usage';
import { type PiEvent, UsageSchema } from './api';

/** A request that pi made for itself: a compaction, a summary of a branch, or one that keeps the cache warm. */
const SideRequestSchema = v.object({
  type: v.picklist(['compaction', 'branch_summary', 'usage']),
  usage: UsageSchema,
  model: v.optional(v.string()),
});

export function usageOf({ usage, model }: Pick<NonNullable<PiEvent['message']>, 'usage' | 'model'>): Usage {
  if (!usage) return { model };
  const { cost, ...tokens } = usage;
  // pi gives 0 for a model that has no price, and that is not the same as free.
  return { tokens, cost: cost?.total || undefined, model };
}

/** Follows a session's file from its present end. Each call gives the side requests that it has gained. */
export function sideRequestReader(file: string | undefined): (model: string | undefined) => Usage[] {
  let start = file ? sizeOf(file) : 0;
  return (model) => {
    if (!file) return [];
    const { lines, offset } = readLines(file, start);
    start = offset;
    return knownLines(SideRequestSchema, lines, '"usage"').map((request) => usageOf({ model, ...request }));
  };
}
