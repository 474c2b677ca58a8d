import * as v from 'valibot';
import type { LandOptions } from '../core/operations/land';
import { usageError } from '../domain/refusal';
import { flag, promptText } from './inputs';

/** The flags that `merge` and `goal merge` share. */

export const LANDING_INPUTS = {
  force: flag,
  commit: flag,
  message: v.optional(promptText),
  check: flag,
  rm: flag,
  resolve: flag,
  pr: flag,
};

export function requireFittingFlags({ message, commit, pr, resolve, force }: LandOptions): void {
  if (message !== undefined && !commit && !pr) throw usageError('--message is for a commit.', 'Add --commit or --pr.');
  if (resolve && (pr || force))
    throw usageError(`--resolve does not go with ${pr ? '--pr' : '--force'}.`, 'Leave out one of them.');
}
