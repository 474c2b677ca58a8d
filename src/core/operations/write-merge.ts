import { type Committed, commitChanges } from '../../data/git/commit';
import { keepCommit } from '../../data/git/kept-objects';
import { changesBetween } from '../../data/git/trees/compare';
import { editTree } from '../../data/git/trees/edit';
import { snapshot } from '../../data/git/trees/snapshot';
import { writeRef } from '../../data/git/trees/store';
import type { Tree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { type Change, inverse, type TreeState, whySkipped } from '../../domain/checkpoint';
import { type MergeEffect, type Operation, type OperationName, reversalOf } from '../../domain/operation';
import { Refusal } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import type { Recording } from '../agent/recording';
import type { LockedCheckouts } from '../checkout/checkout';
import type { TreePlan } from '../checkout/tree-plan';
import type { CommitPlan } from './commit-plan';
import { newOperation } from './history';
import { carryOut, type Work } from './journal';

/** Writes a planned merge, or the reverse of one, to the project's checkout. */

export interface Written {
  operation: Operation;
  warnings: string[];
}

type Files = Pick<TreePlan, 'tree' | 'present' | 'changes'>;
type Rest = Pick<MergeEffect, 'project' | 'indexChanges' | 'work' | 'commit'>;

function workOf(operation: Operation, effect: MergeEffect): Work {
  const { project, changes, indexChanges, commit } = effect;
  return { operation: { ...operation, effect }, trees: [{ target: project, changes, indexChanges, commit }] };
}

function saveFirst(
  { agent, spec }: Recording,
  name: OperationName,
  files: Files,
  rest: Rest,
): [Operation, MergeEffect] {
  const { tree, present, changes } = files;
  const effect: MergeEffect = { type: 'merge', ...rest, changes, head: present.head };
  const operation = newOperation(agent.name, spec.id, name, effect);
  writeRef(tree, `refs/merges/${operation.id}-before`, present.tree);
  writeRef(tree, `refs/merges/${operation.id}-after`, editTree(tree, present.tree, changes));
  return [operation, effect];
}

/** Saves the checkout as it is, writes the plan, and logs it. */
export function writeToProject(
  recording: Recording,
  checkouts: LockedCheckouts,
  name: OperationName,
  files: Files,
  rest: Rest,
): Written {
  const [operation, effect] = saveFirst(recording, name, files, rest);
  return { operation, warnings: carryOut(recording, checkouts, workOf(operation, effect)) };
}

/** One list for `first` followed by `then`. */
function chained(first: readonly Change[], then: readonly Change[]): Change[] {
  const byPath = new Map(first.map((change) => [change.path, change]));
  for (const change of then) {
    const { from, fromMode } = byPath.get(change.path) ?? change;
    byPath.set(change.path, { ...change, from, fromMode });
  }
  return [...byPath.values()];
}

function editsBetween(tree: Tree, before: TreeState, after: TreeState): Change[] {
  return changesBetween(tree, before, after).filter(({ path }) => !whySkipped(path, before, after));
}

/**
 * The same, and commits the work. The user's hooks run once the files are written, and may change any of them. What they
 * change becomes part of the operation. If the commit is refused, all of it is taken back, and `redo` has the rest.
 */
export function commitToProject(
  recording: Recording,
  checkouts: LockedCheckouts,
  name: OperationName,
  files: Files,
  rest: Rest,
  plan: CommitPlan & { message: string },
): Written {
  const { agent, config } = recording;
  const { tree } = files;
  const { project } = rest;
  const [planned, effect] = saveFirst(recording, name, files, { ...rest, indexChanges: plan.indexChanges });
  const look = (): TreeState => snapshot(tree, { ...config, include: files.changes.map(({ path }) => path) });
  const attempt: { end?: Committed | Refusal; edited: string[]; after: Files; operation: Operation } = {
    edited: [],
    after: files,
    operation: planned,
  };

  const commit = (): Work => {
    const before = look();
    const end = commitChanges(project, plan);
    const present = look();
    const edits = editsBetween(tree, before, present);
    if (end instanceof Refusal && !edits.length) throw end;
    writeRef(tree, `refs/merges/${planned.id}-hooks`, present.tree);
    const changes = chained(files.changes, edits);
    const work =
      end instanceof Refusal
        ? workOf(planned, { ...effect, changes, indexChanges: [] })
        : workOf(
            { ...planned, label: `${name.label}, as commit ${end.commit.slice(0, 7)}` },
            {
              ...effect,
              changes,
              indexChanges: chained(plan.indexChanges, end.hookChanges),
              commit: { branch: plan.branch, from: plan.head, to: end.commit },
            },
          );
    Object.assign(attempt, {
      end,
      edited: edits.map(({ path }) => path),
      after: { tree, present, changes },
      operation: work.operation,
    });
    return work;
  };
  const warnings = carryOut(recording, checkouts, workOf(planned, effect), commit);
  const { end, edited, after, operation } = attempt;

  if (end instanceof Refusal) {
    const back = { ...after, changes: after.changes.map(inverse) };
    writeToProject(recording, checkouts, reversalOf(operation), back, { project, indexChanges: [] });
    throw new Refusal(
      end.code,
      `${end.message}\nChanged while it ran: ${listSome(edited)}. That is saved, and the checkout is as it was before.`,
      `\`mission-control redo ${agent.name}\` brings the merge back with those changes, uncommitted.`,
    );
  }
  try {
    // For a redo after `git gc`.
    if (end) keepCommit(agent, project, end.commit, plan.head);
  } catch (error) {
    logError('keeping a copy of the commit', error);
  }
  const touched = [...new Set([...edited, ...(end?.hookChanges ?? []).map(({ path }) => path)])];
  if (touched.length) warnings.push(`A git hook changed ${listSome(touched)}. undo takes that back too.`);
  return { operation, warnings };
}
