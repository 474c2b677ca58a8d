import { anyExit, nulSeparated, userGit } from '../../data/git/git';
import { inspectTarget, readHead, requireAtRest } from '../../data/git/repo';
import { heldChanges } from '../../data/git/trees/compare';
import { withPreviews } from '../../data/git/trees/preview';
import { snapshot } from '../../data/git/trees/snapshot';
import { writeRef } from '../../data/git/trees/store';
import { type Tree, targetTree } from '../../data/git/trees/tree';
import { configOrDefaults } from '../../data/store/config';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { inverse, type TreeState } from '../../domain/checkpoint';
import type { Plan, PlanFile } from '../../domain/plan';
import { type Problem, Refusal } from '../../domain/refusal';
import { listSome, plural } from '../../domain/text';
import { type Recording, specOf } from '../agent/recording';
import { type ProposedChange, replay } from '../checkout/proposed-change';
import { planTree, type TreePlan } from '../checkout/tree-plan';
import { editedState } from '../checkout/write-files';
import { carryOut, requireFeasible } from './journal';
import { afterStep, type Direction, type MergeOperation, readOperations } from './operations';

/** A change to the project's checkout: an agent's work, or the way back from it. */
export interface Merge {
  agent: AgentPaths;
  direction: Direction;
  project: Target;
  /** The agent's worktree, for a new merge; else the operation to step through. */
  source: Target | MergeOperation;
  force: boolean;
}

interface MergePlan {
  plan: Plan;
  tree: TreePlan;
  merged: TreeState | null;
}

export function newMerge(
  agent: AgentPaths,
  force: boolean,
  source = specOf(agent).targets.find(({ owned }) => owned),
): Merge {
  if (source)
    return {
      agent,
      direction: 'do',
      project: { ...inspectTarget(source.project), store: source.store },
      source,
      force,
    };
  const [shared] = specOf(agent).targets;
  throw new Refusal(
    'nothing_to_merge',
    shared
      ? `${agent.name} works in ${shared.path} itself, so its work is already there.`
      : `${agent.name} has no target.`,
    shared ? 'Review it there with git.' : `Its files are in ${agent.dir}.`,
  );
}

function committedSince({ path }: Target, head: string | undefined): Set<string> {
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', head ?? 'HEAD', 'HEAD'];
  return new Set(nulSeparated(userGit(path)(args, { allow: anyExit })));
}

function workOf(
  agent: AgentPaths,
  worktree: Tree,
  maxFileBytes: number,
): { now: TreeState; changes: ProposedChange[] } {
  const index = specOf(agent).targets.findIndex(({ path }) => path === worktree.root) + 1;
  const base =
    (index === 1 && readOperations(agent).merged) || readLedger(agent).find(({ trees }) => trees[index])?.trees[index];
  if (!base)
    throw new Refusal(
      'no_checkpoint',
      `${agent.name} has no checkpoint to tell its work by.`,
      `Merge its branch with git.`,
    );
  const now = snapshot(worktree, { maxFileBytes });
  return { now, changes: heldChanges(worktree, base, now) };
}

function blockedBy({ agent, direction, project }: Merge, files: readonly PlanFile[]): Problem | undefined {
  const paths = files.filter(({ action }) => action === 'conflict').map(({ path }) => path);
  if (!paths.length) return undefined;
  const { branches = [] } = specOf(agent).targets[0] ?? {};
  const [cause, hint] =
    direction === 'do'
      ? [
          `${agent.name}'s work conflicts with ${project.path}`,
          `Commit both sides and run \`git merge ${branches.at(-1)}\`, or send the agent a message to bring in your changes. --force takes the agent's version, after saving yours.`,
        ]
      : ['Committed or edited since the merge', 'Reverse it there with git.'];
  return { code: 'conflict', message: `${cause}: ${listSome(paths, 20)}. Nothing was changed.`, hint };
}

function planMerge(merge: Merge, [projectTree, worktree]: Tree[]): MergePlan {
  const { agent, direction, project, source, force } = merge;
  const { maxFileBytes } = configOrDefaults(agent.root);
  if (!projectTree) throw new Error('a merge needs the project');
  for (const target of [project, worktree?.target]) if (target) requireAtRest(target);
  const { now, changes } =
    'kind' in source
      ? { now: source.merged, changes: source.changes }
      : workOf(agent, worktree ?? projectTree, maxFileBytes);
  const committed = 'kind' in source ? committedSince(project, source.head) : new Set();
  const byPath = new Map(changes.map((change) => [change.path, [change]]));
  const wisher = (present: TreeState): ProposedChange[] =>
    replay(projectTree, present, byPath, 'both changed the same lines').map((wish) => {
      if (direction === 'do') return wish;
      const isEdited = wish.from !== byPath.get(wish.path)?.[0]?.from;
      return {
        ...wish,
        conflict: committed.has(wish.path) ? 'committed since' : isEdited ? 'edited since' : undefined,
      };
    });
  const tree = planTree(projectTree, wisher, { maxFileBytes, force });
  const added = new Set(tree.changes.filter(({ from }) => !from).map(({ path }) => path));
  const files = tree.files.map((file): PlanFile => {
    const isNewWork = file.action === 'restore' && direction !== 'undo';
    return isNewWork ? { ...file, action: added.has(file.path) ? 'add' : 'change' } : file;
  });
  const unheld = (direction === 'do' && now?.skipped) || [];
  const skipped = unheld.map(({ path, why }) => `${path} (${why})`);
  const plan: Plan = {
    title:
      direction === 'undo'
        ? `Take ${agent.name}'s work out of ${project.path}?`
        : `Merge ${agent.name} into ${project.path}?`,
    lines: [
      files.length
        ? `Changes ${plural(tree.changes.length, 'file')} there, and commits nothing.`
        : 'There is nothing to change.',
      ...(skipped.length ? [`Not brought over: ${listSome(skipped, 4)}.`] : []),
    ],
    files,
    closing: `The checkout is saved first: ${direction === 'undo' ? 'redo' : 'undo'} takes this back.`,
    blocked: blockedBy(merge, files),
    nothingToDo: files.length === 0,
    data: { skipped: unheld.map(({ path }) => path) },
  };
  return { plan, tree, merged: now };
}

function treesFor({ agent, project, source }: Merge): Tree[] {
  return [project, ...('kind' in source ? [] : [source])].map((target) => targetTree(agent, target));
}

export function previewMerge(merge: Merge): Plan {
  return withPreviews(treesFor(merge), (trees) => planMerge(merge, trees).plan, true);
}

export function applyMerge(recording: Recording, merge: Merge, approved: Plan | undefined): Plan {
  const { agent, direction, project } = merge;
  const { plan, tree: planned, merged } = planMerge(merge, treesFor(merge));
  const { tree, present, changes } = planned;
  requireFeasible(plan, approved, [planned]);
  if (direction === 'do' && !changes.length) return plan;
  const stamp = Date.now();
  const kept = { before: present, after: editedState(tree, present, changes), source: merged };
  for (const [name, state] of Object.entries(kept))
    if (state) writeRef(tree, `refs/merges/${stamp}-${name}`, state.tree);
  const operations = readOperations(agent);
  const label = `merged into ${project.path}`;
  const { head } = readHead(project.path);
  const wayBack: MergeOperation = {
    kind: 'merge',
    label,
    project,
    changes: changes.map(inverse),
    head,
    merged: operations.merged,
  };
  carryOut(recording, {
    trees: [{ target: project, changes }],
    event: 'merge',
    message: direction === 'undo' ? `undid: ${label}` : label,
    operations: { ...afterStep(operations, direction, wayBack), merged },
  });
  return plan;
}
