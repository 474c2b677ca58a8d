import { join } from 'node:path';
import { diffArrays } from 'diff';
import { blobsAt, readBlob } from '../../data/git/objects';
import { type Tree, treesOf } from '../../data/git/trees/tree';
import { orLog } from '../../data/os/debug-log';
import { linkStatOf, readRange } from '../../data/os/files';
import { readTimeline } from '../../data/store/audit-tail';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { splitPatch } from '../../domain/patch';
import type { FileRef, ReviewedFile, WorkSummary } from '../../domain/review';
import { lineOf } from '../../domain/timeline';
import { worktreesOf } from './agent-work';
import { diffOfWork, type TreeDiff } from './diff';
import { previewMerge } from './merge/preview';

const MOST_PATCH_BYTES = 32 * 1024 * 1024;

/** null for an agent that has no worktree, or while the checkout is in the middle of a rebase or the like. */
function unmergedPaths(agent: LoadedAgent): Set<string> | null {
  if (!worktreesOf(agent).length) return null;
  const preview = orLog(`previewing a merge of ${agent.name}`, () => previewMerge(agent));
  return preview ? new Set(preview.files.map(({ path }) => path)) : null;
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

const MOST_VERSIONS = 300;
const MOST_BYTES = 2 * 1024 * 1024;
const DIFF_MS = 500;

interface Version {
  /** The turn that made it from the version before; null if someone else did. */
  turn: number | null;
  bytes(): Buffer;
}

/** Each content that the file had along the turns that stand. */
function savedVersions(agent: LoadedAgent, tree: Tree, index: number, path: string): Version[] {
  const standing = lineOf(readTimeline(agent.audit));
  const checkpoints = agent.ledger.filter(
    ({ turn, trees, dropped }) => !dropped && trees[index] && (turn === null || standing.has(turn)),
  );
  const snapshots = checkpoints.map(({ trees }) => trees[index]?.tree ?? '');
  const blobs = blobsAt(tree, snapshots, path);
  return checkpoints.flatMap(({ turn, author }, at) => {
    const blob = blobs[at];
    if (at > 0 && blob === blobs[at - 1]) return [];
    const bytes = (): Buffer => (blob ? readBlob(tree, blob) : Buffer.alloc(0));
    return { turn: author === 'agent' ? turn : null, bytes };
  });
}

/**
 * For each line of a file as it is now, the turn that wrote it. It walks the file's versions, and a line keeps its turn
 * for as long as it is unchanged:
 *
 *     start      turn 3       turn 5
 *     a  null    a  null      a  null
 *                b  3         B  5
 *                c  3         c  3
 */
export function lineTurns(agent: LoadedAgent, { folder, path }: FileRef): (number | null)[] {
  const trees = treesOf(agent, agent.spec.targets);
  const index = trees.findIndex(({ root }) => root === folder);
  const [tree, stats] = [trees[index], linkStatOf(join(folder, path))];
  if (!tree || !stats?.isFile() || stats.size > MOST_BYTES || path.includes('\n')) return [];
  const now: Version = { turn: null, bytes: () => readRange(join(folder, path), 0, stats.size) };
  let lines: string[] = [];
  let turns: (number | null)[] = [];
  for (const [at, { turn, bytes }] of [...savedVersions(agent, tree, index, path), now]
    .slice(-MOST_VERSIONS)
    .entries()) {
    const next = bytes().toString('latin1').split(/\r?\n/);
    const changes = at ? diffArrays(lines, next, { timeout: DIFF_MS }) : undefined;
    const before = turns;
    let old = 0;
    turns = (changes ?? []).flatMap(({ added, removed, count }) => {
      if (added) return new Array<number | null>(count).fill(turn);
      old += count;
      return removed ? [] : before.slice(old - count, old);
    });
    if (!changes) turns = next.map(() => null);
    lines = next;
  }
  return turns;
}
