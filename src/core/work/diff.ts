import { existsSync } from 'node:fs';
import { withScratchRepo } from '../../data/git/merge/scratch';
import { readableTree } from '../../data/git/merge/working-form';
import { isPresent } from '../../data/git/repo';
import { changesBetween, type FileStat, patchBetween, statsBetween } from '../../data/git/trees/compare';
import { editTree } from '../../data/git/trees/edit';
import { withPreview, withPreviews } from '../../data/git/trees/preview';
import { snapshot } from '../../data/git/trees/snapshot';
import { folderTree, type Tree, targetTree, treesOf } from '../../data/git/trees/tree';
import { readTimeline } from '../../data/store/audit-tail';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { type Checkpoint, type Point, stateAt, type TreeState, turnBase } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { pointName } from '../../domain/timeline';
import { intervalsAlong } from '../authorship/intervals';
import { Judge, pathHistories } from '../authorship/judge';
import { requireCheckpoint } from '../fleet/points';
import { agentWork } from './agent-work';

/** What an agent changed in one of its folders. */
export interface TreeDiff {
  folder: string;
  isTarget: boolean;
  files: FileStat[];
  patch: Buffer;
}

function diffOf(tree: Tree, from: TreeState, to: TreeState): TreeDiff {
  const files = statsBetween(tree, from, to);
  return {
    folder: tree.target?.path ?? tree.root,
    isTarget: tree.target !== null,
    files,
    patch: files.length ? patchBetween(tree, from, to) : Buffer.alloc(0),
  };
}

/** What an agent changed in one tree between two checkpoints. In a shared target, files that only others touched are left out. */
function diffBetween(agent: LoadedAgent, real: Tree, index: number, first: Checkpoint, last: Checkpoint): TreeDiff[] {
  const { ledger } = agent;
  const [from, to] = [stateAt(ledger, first, index), stateAt(ledger, last, index)];
  if (!from || !to) return [];
  return withPreview(real, (tree) => {
    if (tree.target?.owned !== false) return [diffOf(tree, from, to)];
    const between = ledger.filter(({ id }) => id > first.id && id <= last.id);
    const intervals = intervalsAlong(tree, index, { at: first.at, state: from }, between);
    const histories = pathHistories(intervals, new Judge(agent, tree, readTimeline(agent.audit).turns));
    const changes = changesBetween(tree, from, to).filter(({ path }) => histories.get(path)?.changes.length);
    return [diffOf(tree, from, { ...to, tree: editTree(tree, from.tree, changes) })];
  });
}

/** A turn stands for what changed in it. A checkpoint's id at the beginning of a range stands for that moment. */
export function diffOfRange(agent: LoadedAgent, first: Point, last: Point): TreeDiff[] {
  const { ledger } = agent;
  const [start, to] = [requireCheckpoint(agent, ledger, first), requireCheckpoint(agent, ledger, last)];
  if (to.id < start.id) throw new Refusal('usage', 'The range ends before it begins.', 'Name the earlier point first.');
  const from = typeof first === 'string' && first !== last ? start : turnBase(ledger, start);
  if (from.dropped)
    throw new Refusal('no_checkpoint', `gc dropped what came before ${pointName(first)}.`, 'Start at a later turn.');
  return treesOf(agent, agent.spec.targets).flatMap((tree, index) => diffBetween(agent, tree, index, from, to));
}

/** All of the agent's work. For a worktree that is what `merge` brings, whether it is merged yet or not. */
export function diffOfWork(agent: LoadedAgent): TreeDiff[] {
  const { ledger } = agent;
  const start = requireCheckpoint(agent, ledger, null);
  const { maxFileBytes } = agent.config;
  return treesOf(agent, agent.spec.targets).flatMap((tree, index) => {
    const { target } = tree;
    if (!target?.owned || !existsSync(target.commonDir))
      return diffBetween(agent, tree, index, start, ledger.at(-1) ?? start);
    return withScratchRepo(tree, target, (repo) => {
      const { base, tree: now } = agentWork(agent, repo, target, 'keep');
      const side = (id: string, other: string): TreeState => ({
        tree: readableTree(repo, id, other, maxFileBytes),
        skipped: [],
        modes: [],
      });
      return diffOf(repo, side(base, now), side(now, base));
    });
  });
}

/** The folder that holds an agent's result: its first target, or else its own. */
function resultTree(agent: LoadedAgent): Tree {
  const [target] = agent.spec.targets;
  return target ? targetTree(agent, target) : folderTree(agent);
}

/** What an agent changed in the folder that holds its result. */
export function resultFiles(agent: LoadedAgent): FileStat[] {
  return diffOfWork(agent)[resultTree(agent).target ? 1 : 0]?.files ?? [];
}

/** The way from the files of `one` agent to those of each of the `others`. */
export function compareAgents(one: LoadedAgent, others: readonly LoadedAgent[]): TreeDiff[] {
  const now = (agent: LoadedAgent, tree: Tree): TreeState => {
    const last = tree.target && !isPresent(tree.target) && agent.ledger.at(-1);
    return (last && stateAt(agent.ledger, last, 1)) || snapshot(tree, agent.config);
  };
  const compare = ([left = resultTree(one), ...rest]: Tree[]): TreeDiff[] => {
    const from = now(one, left);
    return others.map((other, at) => diffOf(left, from, now(other, rest[at] ?? left)));
  };
  return withPreviews([one, ...others].map(resultTree), compare, true);
}
