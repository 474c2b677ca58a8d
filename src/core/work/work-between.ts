import { changesBetween } from '../../data/git/trees/compare';
import { editTree } from '../../data/git/trees/edit';
import type { Tree } from '../../data/git/trees/tree';
import { readTimeline } from '../../data/store/audit-tail';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { type Checkpoint, stateAt, type TreeState } from '../../domain/checkpoint';
import { intervalsAlong } from '../authorship/intervals';
import { Judge, pathHistories } from '../authorship/judge';

export interface Work {
  tree: Tree;
  from: TreeState;
  to: TreeState;
}

/**
 * What an agent changed in one tree between two checkpoints. In a shared target, files that only
 * others touched are left out. `tree` must be a preview, since a tree is written for that.
 */
export function workBetween(
  agent: LoadedAgent,
  tree: Tree,
  index: number,
  first: Checkpoint,
  last: Checkpoint,
): Work | undefined {
  const { ledger } = agent;
  const [from, to] = [stateAt(ledger, first, index), stateAt(ledger, last, index)];
  if (!from || !to) return undefined;
  const between = ledger.filter(({ id }) => id > first.id && id <= last.id);
  if (tree.target?.owned !== false) return { tree, from, to };
  const intervals = intervalsAlong(tree, index, { at: first.at, state: from }, between);
  const histories = pathHistories(intervals, new Judge(agent, tree, readTimeline(agent.audit).turns));
  const changes = changesBetween(tree, from, to).filter(({ path }) => histories.get(path)?.changes.length);
  return { tree, from, to: { ...to, tree: editTree(tree, from.tree, changes) } };
}
