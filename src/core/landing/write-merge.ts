import type { ScratchRepo } from '../../data/git/merge/scratch';
import { copyObjects } from '../../data/git/objects';
import { editTree } from '../../data/git/trees/edit';
import { writeRef } from '../../data/git/trees/store';
import type { Tree } from '../../data/git/trees/tree';
import { type Change, isGitlink } from '../../domain/checkpoint';
import type { MergeEffect, Operation, OperationName } from '../../domain/operation';
import type { LockedCheckouts } from '../checkout/checkout';
import type { TreePlan } from '../checkout/tree-plan';
import { carryOut } from '../history/journal';
import { newOperation } from '../history/log';
import type { Recording } from '../record/recording';

/** Writes a planned merge, or the reverse of one, to the project's checkout. */

export interface Written {
  operation: Operation;
  warnings: string[];
}

type Files = Pick<TreePlan, 'tree' | 'present' | 'changes'>;
type Rest = Pick<MergeEffect, 'project' | 'indexChanges' | 'work' | 'commit' | 'hookChanges'>;

/** Saves the checkout as it is, writes the plan, and logs it. */
export function writeToProject(
  recording: Recording,
  checkouts: LockedCheckouts,
  name: OperationName,
  { tree, present, changes }: Files,
  rest: Rest,
): Written {
  const { agent, spec } = recording;
  const { project, indexChanges, commit } = rest;
  const operation = newOperation(agent.name, spec.id, name, { type: 'merge', ...rest, changes, head: present.head });
  writeRef(tree, `refs/merges/${operation.id}-before`, present.tree);
  writeRef(tree, `refs/merges/${operation.id}-after`, editTree(tree, present.tree, changes));
  const trees = [{ target: project, changes, indexChanges, commit }];
  return { operation, warnings: carryOut(recording, checkouts, { operation, trees }) };
}

/** The next merge needs these files to tell whether the checkout still holds them. The caller holds the agent's lock. */
export function keepWork(repo: ScratchRepo, store: Tree, changes: readonly Change[]): void {
  const files = changes.filter(({ to }) => to && !isGitlink(to));
  const id = editTree(repo, null, files);
  copyObjects(repo, store, id);
  writeRef(store, `refs/merges/work-${id}`, id);
}
