import { join } from 'node:path';
import { readText, remove } from '../../os/files';

/** Release 0.1 noted what it provided only for the worktrees of a run of stories, in two lists. */
const LISTS = ['mission-control-ready', 'mission-control-untracked'];

export function readProvidedLists(
  gitDir: string,
): { version: 1; ignored: string[]; untracked: string[]; asMade: [] } | undefined {
  const [ignored, untracked = []] = LISTS.map((name) => readText(join(gitDir, name))?.split('\0').filter(Boolean));
  return ignored && { version: 1, ignored, untracked, asMade: [] };
}

export function removeProvidedLists(gitDir: string): void {
  for (const name of LISTS) remove(join(gitDir, name));
}
