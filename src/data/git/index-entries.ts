import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import type { IndexEntry } from '../../domain/git-state';
import { Refusal } from '../../domain/refusal';
import { blockUntil } from '../os/waiting';
import { type Git, nulJoined, nulSeparated, userGit } from './git';
import { indexInfo } from './trees/edit';

const LOCK_WAIT_MS = 2000;

/** The sides of each conflict in the index. */
export function readUnmerged(git: Git): IndexEntry[] {
  return nulSeparated(git(['ls-files', '-z', '--unmerged'])).map((line) => {
    const tab = line.indexOf('\t');
    const [mode, id, stage] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), stage: Number(stage), entry: `${mode} ${id}` };
  });
}

export function requireIndexUnlocked({ gitDir }: Target): void {
  const lock = join(gitDir, 'index.lock');
  if (blockUntil(() => !existsSync(lock), LOCK_WAIT_MS)) return;
  throw new Refusal(
    'target_busy',
    `Another git command holds ${lock}. Nothing was changed.`,
    'Wait for it to end. If none is running, delete that file.',
  );
}

/** Replaces whatever a checkout's index holds for each of these paths. */
export function setIndexEntries({ path: root, objectFormat }: Target, entries: readonly IndexEntry[]): void {
  if (!entries.length) return;
  const removals = entries.map(({ path }) => ({ path, to: null }));
  const additions = entries.flatMap(({ path, stage, entry }) => (entry ? `${entry} ${stage}\t${path}` : []));
  userGit(root)(['update-index', '-z', '--index-info'], {
    input: indexInfo(removals, objectFormat) + nulJoined(additions),
  });
}
