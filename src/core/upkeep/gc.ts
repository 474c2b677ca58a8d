import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as packing from '../../data/git/trees/packing';
import { Sharing } from '../../data/git/trees/sharing';
import { type Tree, targetTree } from '../../data/git/trees/tree';
import { remove } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { checkpointBytes } from '../../data/store/checkpoint-size';
import { readLedger, writeLedger } from '../../data/store/ledger';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { allAgents } from '../../data/store/workspace';
import type { Checkpoint } from '../../domain/checkpoint';
import { removeCopies } from '../checks/copy-pool';
import { remeasure } from '../fleet/size-warning';
import { readState } from '../fleet/state';
import { neededCheckpoints } from '../history/log';
import { hasRoomFor, packFolderRepo, removeIndexes, repoOf, storesOf } from '../lifecycle/trash/agent-stores';
import { patchPath } from '../record/changes';
import { ignoredRef, snapshotRef } from '../record/checkpoint';
import { specOf } from '../record/recording';
import { removeSpentImages } from '../record/spent-images';
import { exclusively } from '../runtime/action-lock';
import type { OperationContext } from '../runtime/context';
import { collectTrash } from './gc-trash';

export interface GcRequest {
  /** By default, every agent. */
  agent?: AgentPaths;
  keepTurns: number;
}

interface GcResult {
  droppedTurns: number;
  bytesBefore: number;
  bytes: number;
  /** The agents whose checkpoints could not be packed, because the disk has too little room. */
  unpacked: string[];
  /** What failed in the trash. */
  warnings: string[];
}

/** An agent of pi-shadow-git has no spec, and its repo is left as it is. */
export function agentsToCollect(root: string, { agent }: GcRequest): AgentPaths[] {
  const agents = agent ? [agent] : allAgents(root);
  return agents.filter((each) => existsSync(each.file('agent.json')));
}

/** The checkpoints whose target snapshots can go: older than the last `keepTurns` turns, and of no use to undo or redo. */
export function droppable(paths: AgentPaths, keepTurns: number): Checkpoint[] {
  const agent = new LoadedAgent(paths);
  const { targets } = agent.spec;
  if (!targets.length) return [];
  const { ledger } = agent;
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

/** Keeps actions and the recorder out. Unlike `withRecording` it saves no state, so it works on a full disk. */
function withAgentLocked<T>(agent: AgentPaths, work: () => T): Promise<T> {
  return exclusively(agent, () => withLock(agent.file('lock'), work));
}

/** Drops old checkpoints, and deletes what needs no free space to be deleted. Returns how many turns it dropped. */
function dropCheckpoints(agent: AgentPaths, keepTurns: number): number {
  const dropped = droppable(agent, keepTurns);
  const ids = new Set(dropped.map(({ id }) => id));
  const ledger = readLedger(agent).map((checkpoint) =>
    ids.has(checkpoint.id) ? { ...checkpoint, dropped: true } : checkpoint,
  );
  removeIndexes(agent);
  removeSpentImages(agent, readState(agent));
  // The ledger goes first, so that no checkpoint is offered once its objects may be gone. On a full disk it must wait.
  const isSaved = !ids.size || hasRoomFor(() => writeLedger(agent, ledger));
  for (const [index, target] of specOf(agent).targets.entries()) {
    for (const { id, turn, kind } of ledger.filter((checkpoint) => checkpoint.dropped)) {
      for (const ref of [snapshotRef, ignoredRef]) remove(join(targetTree(agent, target).store, ref(id, index + 1)));
      if (kind === 'turn') remove(patchPath(agent.root, agent.name, turn, index + 1));
    }
  }
  for (const tree of storesOf(agent)) {
    packing.prune(tree);
    if (!isSaved) packing.shrinkPacks(tree, packing.packsIn(tree.objects).filter(packing.isLinkedElsewhere));
  }
  if (!isSaved) writeLedger(agent, ledger);
  return dropped.filter(({ kind }) => kind === 'turn').length;
}

/** What the stores of one repo can share. */
interface Shared {
  sharing: Sharing;
  /** The packs of what is common to them, as far as they are made yet. */
  packs: string[];
}

/** It takes no lock. If an agent moves on meanwhile, only a little less is shared. */
function planSharing(stores: readonly Tree[]): Shared {
  const sharing = new Sharing();
  for (const tree of stores.length > 1 ? stores : []) sharing.note(tree, packing.neededObjects(tree));
  return { sharing, packs: [] };
}

/** Without `shared`, the other agents are not being packed, so the packs that it shares with them stay. */
function packStore(tree: Tree, shared: Shared | undefined): boolean {
  const others = shared?.packs ?? packing.packsIn(tree.objects).filter(packing.isLinkedElsewhere);
  const kept = packing.linkPacks(tree, [...packing.packsIn(join(repoOf(tree), 'objects')), ...others]);
  const pack = (): void => {
    if (shared) {
      const needed = packing.neededObjects(tree);
      const lines = [...needed].flatMap(([id, line]) => (shared.sharing.common.has(id) ? line : []));
      const made = packing.packObjects(tree, lines, kept);
      for (const list of [kept, shared.packs]) list.push(...made);
      kept.push(...shared.sharing.groupPacks(tree, needed, kept));
    }
    packing.repack(tree, kept);
  };
  if (hasRoomFor(pack)) return true;
  packing.prune(tree);
  packing.shrinkPacks(tree, kept);
  return false;
}

/** Drops the target snapshots of old turns, and packs the rest. All deleting comes first, to make room for packing. */
export async function collectGarbage(request: GcRequest, { root, progress }: OperationContext): Promise<GcResult> {
  const agents = agentsToCollect(root, request);
  const bytesBefore = checkpointBytes(root, agents);
  if (!request.agent) await removeCopies(root);
  let droppedTurns = 0;
  const drop = (agent: AgentPaths): void => {
    progress(`Dropping old turns of ${agent.name}`);
    droppedTurns += dropCheckpoints(agent, request.keepTurns);
  };
  // One that frees too little for its own ledger gets the room that the others free.
  const waiting: AgentPaths[] = [];
  for (const agent of agents)
    if (!(await withAgentLocked(agent, () => hasRoomFor(() => drop(agent))))) waiting.push(agent);
  for (const agent of waiting) await withAgentLocked(agent, () => drop(agent));
  const stores = request.agent ? [] : agents.flatMap(storesOf);
  const repos = [...new Set(stores.map(repoOf))];
  const sharing = new Map(repos.map((repo) => [repo, planSharing(stores.filter((tree) => repoOf(tree) === repo))]));
  const unpacked: string[] = [];
  for (const agent of agents) {
    progress(`Packing ${agent.name}`);
    const results = await withAgentLocked(agent, () => {
      removeIndexes(agent);
      return [...storesOf(agent).map((tree) => packStore(tree, sharing.get(repoOf(tree)))), packFolderRepo(agent)];
    });
    if (results.includes(false)) unpacked.push(agent.name);
  }
  const warnings = request.agent ? [] : collectTrash(root, progress);
  remeasure(root);
  return { droppedTurns, bytesBefore, bytes: checkpointBytes(root, agents), unpacked, warnings };
}
