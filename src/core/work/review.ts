import { logError } from '../../data/os/debug-log';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { splitPatch } from '../../domain/patch';
import type { ReviewedFile, WorkSummary } from '../../domain/review';
import { worktreesOf } from './agent-worktrees';
import { diffOfWork, type TreeDiff } from './diff';
import { previewMerge } from './merge/preview';

const MOST_PATCH_BYTES = 32 * 1024 * 1024;

/** null for an agent that has no worktree, or while the checkout is in the middle of a rebase or the like. */
function unmergedPaths(agent: LoadedAgent): Set<string> | null {
  try {
    return worktreesOf(agent).length ? new Set(previewMerge(agent).files.map(({ path }) => path)) : null;
  } catch (error) {
    logError(`previewing a merge of ${agent.name}`, error);
    return null;
  }
}

/** git lists the files in the same order in both. Only the list has their exact names. */
function filesOf({ folder, files, patch }: TreeDiff, unmerged: Set<string> | null): ReviewedFile[] {
  const parts = splitPatch(patch.toString('utf8', 0, MOST_PATCH_BYTES));
  const cut = patch.length > MOST_PATCH_BYTES ? parts.length - 1 : parts.length;
  const tooLong = '@@ -0 +0 @@ The diff is too long to show here. `mission-control diff` prints all of it.';
  return files.map((file, at) => ({
    ...file,
    folder,
    isMerged: unmerged?.has(file.path) === false,
    text: (at < cut && parts[at]?.text) || tooLong,
  }));
}

/** All of an agent's work in its targets, or else in its own folder. It takes no lock and writes nothing. */
export function reviewWork(
  agent: LoadedAgent,
  { findsMerged }: { findsMerged: boolean },
): { summary: WorkSummary; files: ReviewedFile[] } {
  const diffs = diffOfWork(agent).filter(({ files }) => files.length);
  const inTargets = diffs.filter(({ isTarget }) => isTarget);
  const unmerged = findsMerged && inTargets.length ? unmergedPaths(agent) : null;
  const files = (inTargets.length ? inTargets : diffs).flatMap((diff) => filesOf(diff, unmerged));
  const total = (count: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[count], 0);
  const summary = { files: files.length, added: total('added'), removed: total('removed') };
  return { summary: { ...summary, unmerged: unmerged?.size ?? null }, files };
}
