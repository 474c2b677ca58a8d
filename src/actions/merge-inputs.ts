import * as v from 'valibot';
import type { LandOptions } from '../core/landing/land';
import { gitName } from '../domain/config';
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
  base: v.optional(gitName),
  remote: v.optional(gitName),
  draft: flag,
};

export const REQUEST_OPTIONS = {
  '--base <branch>':
    'with --pr, the branch that it goes into (default: the one that your checkout was on at the start)',
  '--remote <name>': 'with --pr, where it is pushed (default: where your own push of a new branch would go)',
  '--draft': 'with --pr, open it as a draft',
};

export function requireFittingFlags({ message, commit, pr, resolve, force, base, remote, draft }: LandOptions): void {
  if ((base || remote || draft) && !pr)
    throw usageError('--base, --remote and --draft are for a pull request.', 'Add --pr.');
  if (message !== undefined && !commit && !pr) throw usageError('--message is for a commit.', 'Add --commit or --pr.');
  if (resolve && (pr || force))
    throw usageError(`--resolve does not go with ${pr ? '--pr' : '--force'}.`, 'Leave out one of them.');
}
