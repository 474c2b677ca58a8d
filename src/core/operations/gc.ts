import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasRepo } from '../../data/git/agent-repo';
import { folderTree, storeGit, type Tree, treesOf } from '../../data/git/trees/tree';
import { linkStatOf, listFolder, remove } from '../../data/os/files';
import { readLedger, writeLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { Checkpoint } from '../../domain/checkpoint';
import { patchPath } from '../agent/changes';
import { snapshotRef } from '../agent/checkpoint';
import { type Recording, specOf } from '../agent/recording';
import { neededCheckpoints } from './history';

/** The checkpoints whose target snapshots can go: older than the last `keepTurns` turns, and of no use to undo or redo. */
export function droppable(agent: AgentPaths, keepTurns: number): Checkpoint[] {
  const { targets } = specOf(agent);
  if (!targets.length) return [];
  const ledger = readLedger(agent);
  const needed = neededCheckpoints(agent);
  const oldestId = ledger.filter(({ kind }) => kind === 'turn').at(-keepTurns)?.id;
  const oldest = ledger.findIndex(({ id }) => id === oldestId);
  const keepFrom = ledger[oldest - 1]?.kind === 'prompt' ? oldest - 1 : oldest;
  // In a shared target, going back to a checkpoint takes every later one.
  const neededFrom = targets.some(({ owned }) => !owned) ? Math.min(...needed) : Number.POSITIVE_INFINITY;
  const firsts = targets.map((_, at) => ledger.find(({ trees }) => trees[at + 1]));
  return ledger
    .slice(0, Math.max(0, keepFrom))
    .filter((checkpoint) => !checkpoint.dropped && !firsts.includes(checkpoint))
    .filter(({ id }) => id < neededFrom && !needed.includes(id));
}

/** A pack that is hard-linked costs nothing, and rewriting it would make a copy. */
function repack(tree: Tree): void {
  const folder = join(tree.objects, 'pack');
  const linked = listFolder(folder).filter(
    (file) => file.endsWith('.pack') && (linkStatOf(join(folder, file))?.nlink ?? 1) > 1,
  );
  const git = storeGit(tree);
  git(['repack', '-a', '-d', '-q', '-n', '--no-write-bitmap-index', ...linked.map((file) => `--keep-pack=${file}`)]);
  git(['prune', '--expire=now']);
}

export function collectGarbage({ agent, spec }: Recording, keepTurns: number): Checkpoint[] {
  const dropped = droppable(agent, keepTurns);
  const ids = new Set(dropped.map(({ id }) => id));
  // The ledger goes first: a checkpoint is never offered once its objects may be gone.
  const ledger = readLedger(agent).map((checkpoint) =>
    ids.has(checkpoint.id) ? { ...checkpoint, dropped: true } : checkpoint,
  );
  writeLedger(agent, ledger);
  const stores = [...treesOf(agent, spec.targets).entries()].filter(
    ([, { target, store }]) => target && existsSync(store),
  );
  for (const [at, tree] of stores) {
    for (const { id, turn, kind } of ledger.filter((checkpoint) => checkpoint.dropped)) {
      remove(join(tree.store, snapshotRef(id, at)));
      if (kind === 'turn') remove(patchPath(agent.root, agent.name, turn, at));
    }
  }
  // An index can name objects that no ref holds. The next snapshot starts a new one.
  for (const scan of listFolder(agent.file('scans')).filter((name) => name !== 'folder')) {
    const folder = join(agent.file('scans'), scan);
    const shared = listFolder(folder).filter((file) => file.startsWith('sharedindex.'));
    for (const file of ['index', 'memory.json', ...shared]) remove(join(folder, file));
  }
  for (const [, tree] of stores) repack(tree);
  if (hasRepo(agent)) storeGit(folderTree(agent))(['repack', '-d', '-q', '-n']);
  return dropped;
}
