import { join } from 'node:path';
import { diffArrays } from 'diff';
import { blobsAt, readBlob } from '../../data/git/objects';
import { type Tree, treesOf } from '../../data/git/trees/tree';
import { linkStatOf, readRange } from '../../data/os/files';
import { readTimeline } from '../../data/store/audit-tail';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { FileRef } from '../../domain/review';
import { lineOf } from '../../domain/timeline';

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
