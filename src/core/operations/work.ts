import { changesBetween } from '../../data/git/trees/compare';
import type { Tree } from '../../data/git/trees/tree';
import { readTimeline } from '../../data/store/audit-tail';
import type { AgentPaths } from '../../data/store/paths';
import { type Checkpoint, stateAt, type TreeState } from '../../domain/checkpoint';
import { editedState } from '../checkout/write-files';
import { historiesOf } from './authorship';
import { neighboursIn } from './neighbours';
import { stepsAlong } from './steps';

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
  agent: AgentPaths,
  tree: Tree,
  index: number,
  ledger: readonly Checkpoint[],
  first: Checkpoint,
  last: Checkpoint,
): Work | undefined {
  const [from, to] = [stateAt(ledger, first, index), stateAt(ledger, last, index)];
  if (!from || !to) return undefined;
  const between = ledger.filter(({ id }) => id > first.id && id <= last.id);
  if (tree.target?.owned !== false) return { tree, from, to };
  const steps = stepsAlong(tree, index, { at: first.at, state: from }, between);
  const histories = historiesOf(steps, readTimeline(agent.audit).turns, neighboursIn(agent, tree.root));
  const changes = changesBetween(tree, from, to).filter(({ path }) => histories.get(path)?.changes.length);
  return { tree, from, to: { ...editedState(tree, from, changes), skipped: to.skipped } };
}
