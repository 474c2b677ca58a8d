import { join } from 'node:path';
import * as v from 'valibot';
import type { Target } from '../../domain/agent';
import { readIfSound, writeDocument } from '../os/documents';
import { remove } from '../os/files';
import { readProvidedLists, removeProvidedLists } from './migrate/provided';

/** What we put into a worktree when we prepared it. A folder ends in a slash, and stands for all that it holds. */
const ProvidedSchema = v.object({
  version: v.literal(1),
  /** The included files, and what `setup` made that git ignored. */
  ignored: v.array(v.string()),
  /** The rest of what `setup` made. */
  untracked: v.array(v.string()),
  /** Those files as it made them: each is its mode, a space, its id, a tab and its path. */
  asMade: v.array(v.string()),
  /** Ignored files that the user put there, ignored ones with a secret's name, and files that hold a copy of either. */
  secrets: v.optional(v.array(v.string())),
  /** The files that were copied from the checkout although `.worktreeinclude` does not name them. */
  unlisted: v.optional(v.array(v.string())),
});
export type Provided = v.InferOutput<typeof ProvidedSchema>;

/** In the worktree's git folder, which no sandbox can write to, and which goes to the trash with it. */
function pathOf({ gitDir }: Pick<Target, 'gitDir'>): string {
  return join(gitDir, 'mission-control-provided.json');
}

export function readProvided(worktree: Pick<Target, 'gitDir'>): Provided | undefined {
  return readIfSound(pathOf(worktree), ProvidedSchema) ?? readProvidedLists(worktree.gitDir);
}

export function writeProvided(worktree: Pick<Target, 'gitDir'>, provided: Provided): void {
  writeDocument(pathOf(worktree), provided);
}

export function forgetProvided(worktree: Pick<Target, 'gitDir'>): void {
  remove(pathOf(worktree));
  removeProvidedLists(worktree.gitDir);
}
