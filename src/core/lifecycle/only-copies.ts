import { join } from 'node:path';
import { newFiles } from '../../data/git/status';
import { logError } from '../../data/os/debug-log';
import { linkStatOf } from '../../data/os/files';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { TreeState } from '../../domain/checkpoint';
import { sortIgnored } from '../checkout/own-files';
import { isPresent } from '../work/agent-work';

/** A file or folder of an agent's worktree that no checkpoint holds. */
export interface Unsaved {
  root: string;
  path: string;
  why: string;
  /** An install or a build makes it again. Of all others, this may be the only copy. */
  isRemade: boolean;
}

function unsavedIn(root: string, skipped: TreeState['skipped'], maxFileBytes: number): Unsaved[] {
  const { remade, own } = sortIgnored(root);
  const reasons = new Map(skipped.flatMap(({ path, why }) => (linkStatOf(join(root, path)) ? [[path, why]] : [])));
  // These may have come since the last checkpoint.
  for (const path of newFiles(root)) {
    if (path.endsWith('/')) reasons.set(path, 'a nested repo');
    else if ((linkStatOf(join(root, path))?.size ?? 0) > maxFileBytes) reasons.set(path, 'over the size cap');
  }
  for (const path of own) reasons.set(path, 'ignored by git');
  return [
    ...[...reasons].map(([path, why]) => ({ root, path, why, isRemade: false })),
    ...remade.map((path) => ({ root, path, why: 'ignored by git', isRemade: true })),
  ];
}

/** It only looks. */
export function unsavedFiles(agent: LoadedAgent): Unsaved[] {
  const { maxFileBytes } = agent.config;
  return agent.spec.targets.flatMap((target, at) => {
    if (!target.owned || !isPresent(target)) return [];
    const { path: root } = target;
    try {
      return unsavedIn(root, agent.ledger.at(-1)?.trees[at + 1]?.skipped ?? [], maxFileBytes);
    } catch (error) {
      // A worktree that git cannot read must still be removable.
      logError(`listing the files of ${root}`, error);
      return [];
    }
  });
}

export function onlyCopies(unsaved: readonly Unsaved[]): string[] {
  return unsaved.flatMap(({ path, isRemade }) => (isRemade ? [] : path));
}
