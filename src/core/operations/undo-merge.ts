import { anyExit, nulSeparated, userGit } from '../../data/git/git';
import { requireIndexUnlocked } from '../../data/git/index-entries';
import { requireAtRest } from '../../data/git/repo';
import { withPreviews } from '../../data/git/trees/preview';
import { type Tree, targetTree } from '../../data/git/trees/tree';
import { configOrDefaults } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type Change, inverse, type TreeState } from '../../domain/checkpoint';
import type { MergeEffect, Operation, OperationName } from '../../domain/operation';
import { type Plan, type PlanFile, type Preview, requireApproved } from '../../domain/plan';
import type { Problem } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { withRecording } from '../agent/recording';
import { withCheckouts } from '../checkout/checkout';
import { type ProposedChange, takeBack } from '../checkout/proposed-change';
import { fingerprintOf, planTree, requireFeasible, type TreePlan } from '../checkout/tree-plan';
import { type FileChoice, matchesAny, requireKnownPaths } from './file-choice';
import { asNewWork, indexFiles, projectOf, worktreesOf, writeToProject } from './merge';

/** Takes back a merge, or the undo of one. */
export interface MergeReversal {
  agent: AgentPaths;
  name: OperationName;
  effect: MergeEffect;
  choice: FileChoice;
  /** The way to an earlier operation, for when this one cannot be taken back. */
  otherWay?: string;
}

interface ReversalPlan {
  plan: TreePlan;
  indexChanges: Change[];
  preview: Preview;
}

/** The repo may have moved since the merge. */
export function mergedInto({ agent, effect }: MergeReversal): Target {
  const current = worktreesOf(agent).filter(({ store }) => store === effect.project.store);
  return projectOf(current.find(({ project }) => project === effect.project.path) ?? current[0] ?? effect.project);
}

function committedSince({ path }: Target, head: string | undefined): Set<string> {
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', head ?? 'HEAD', 'HEAD'];
  return new Set(nulSeparated(userGit(path)(args, { allow: anyExit })));
}

function conflictIn({ name, otherWay }: MergeReversal, files: readonly PlanFile[]): Problem | undefined {
  const paths = files.filter(({ action }) => action === 'conflict').map(({ path }) => path);
  if (!paths.length) return undefined;
  const since = name.kind === 'undo' ? 'the merge' : 'the undo';
  const ways = 'Leave a file as it is with --keep PATH, or change it all the same with --force, which saves it first.';
  return {
    code: 'conflict',
    message: `Committed or edited since ${since}: ${listSome(paths, 20)}. Nothing was changed.`,
    hint: [ways, otherWay].filter(Boolean).join(' '),
  };
}

function planReversal(reversal: MergeReversal, project: Target, tree: Tree): ReversalPlan {
  const { agent, name, effect, choice } = reversal;
  requireAtRest(project);
  const committed = name.kind === 'undo' ? committedSince(project, effect.head) : new Set();
  const isKept = matchesAny(choice.keep, tree.root, choice.cwd);
  const propose = (present: TreeState): ProposedChange[] =>
    takeBack(tree, present, effect.changes).map((change) => ({
      ...change,
      conflict: committed.has(change.path) ? 'committed since' : change.conflict,
      keep: isKept(change.path) ? 'as you asked' : undefined,
    }));
  const plan = planTree(tree, propose, {
    force: choice.force,
    maxFileBytes: configOrDefaults(agent.root).maxFileBytes,
  });
  const indexChanges = effect.indexChanges.filter(({ path }) => !isKept(path)).map(inverse);
  const staged = indexFiles(plan, indexChanges).map((file): PlanFile => {
    return committed.has(file.path) && !choice.force ? { ...file, action: 'conflict', note: 'committed since' } : file;
  });
  const files = [...(name.kind === 'redo' ? asNewWork(plan) : plan.files), ...staged];
  requireKnownPaths([{ tree, files }], choice);
  const preview = {
    files,
    warnings: [],
    blocked: conflictIn(reversal, files),
    fingerprint: fingerprintOf(plan.changes),
  };
  return { plan, indexChanges, preview };
}

export function previewMergeReversal(reversal: MergeReversal): Preview {
  const project = mergedInto(reversal);
  const real = targetTree(reversal.agent, project);
  return withPreviews([real], ([tree = real]) => planReversal(reversal, project, tree).preview);
}

/** The caller holds the agent's action lock. */
export function reverseMerge(reversal: MergeReversal, approved: Plan | undefined): Preview & { operation: Operation } {
  const project = mergedInto(reversal);
  const tree = targetTree(reversal.agent, project);
  return withRecording(reversal.agent, (recording) =>
    withCheckouts([tree], (checkouts) => {
      const { plan, indexChanges, preview } = planReversal(reversal, project, tree);
      requireApproved(approved, preview);
      requireFeasible(plan);
      if (indexChanges.length) requireIndexUnlocked(project);
      return { ...preview, ...writeToProject(recording, checkouts, reversal.name, plan, { project, indexChanges }) };
    }),
  );
}
