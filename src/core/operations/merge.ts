import { join } from 'node:path';
import { requireIndexUnlocked } from '../../data/git/index-entries';
import { fetchSubmoduleCommit } from '../../data/git/submodule';
import { editTree } from '../../data/git/trees/edit';
import { targetTree } from '../../data/git/trees/tree';
import type { AgentPaths } from '../../data/store/paths';
import { blobOf, isGitlink } from '../../domain/checkpoint';
import type { Operation } from '../../domain/operation';
import { type Plan, requireApproved } from '../../domain/plan';
import { errorCode, Refusal } from '../../domain/refusal';
import { type Recording, withRecording } from '../agent/recording';
import { withCheckouts } from '../checkout/checkout';
import { requireFeasible } from '../checkout/tree-plan';
import { projectOf, requireWorktrees } from './agent-worktrees';
import { exclusively } from './exclusive';
import { requireFinished } from './journal';
import { type MergeOptions, type MergePreview, type Part, planPart, previewOf } from './merge-preview';
import { commitToProject, writeToProject } from './write-merge';

export interface MergeResult extends MergePreview {
  operations: Operation[];
}

/** An edit that is saved in the middle of a merge stops it, and it is worked out again. */
const MOST_TRIES = 3;

function requireChecked(part: Part | undefined, checkedTree: string | undefined): void {
  if (!part || !checkedTree) return;
  const { tree, present, changes } = part.plan;
  if (editTree(tree, present.tree, changes) === checkedTree) return;
  const hint = 'Try again once the agent and the checkout are at rest.';
  throw new Refusal('changed_since_check', 'Files changed while the checks ran. Nothing was merged.', hint);
}

function mergeOnce(recording: Recording, options: MergeOptions, approved: Plan | undefined): MergeResult {
  const { agent } = recording;
  const pairs = requireWorktrees(agent).map((worktree) => ({ worktree, tree: targetTree(agent, projectOf(worktree)) }));
  const trees = pairs.map(({ tree }) => tree);
  return withCheckouts(trees, (checkouts) => {
    const parts = pairs.map(({ worktree, tree }) => planPart(agent, worktree, tree, options, true));
    const result: MergeResult = { ...previewOf(agent, parts, options.force), operations: [] };
    requireApproved(approved, result);
    requireChecked(parts[0], options.checkedTree);
    const busy = parts.filter(({ plan, commit }) => plan.changes.length || plan.indexChanges.length || commit);
    for (const { project, plan, commit } of busy) {
      requireFeasible(plan);
      if (plan.indexChanges.length || commit) requireIndexUnlocked(project);
    }
    for (const { worktree, project, work, plan, commit } of busy) {
      const { indexChanges } = plan;
      for (const { path, to } of indexChanges) {
        if (isGitlink(to)) fetchSubmoduleCommit(join(project.path, path), join(worktree.path, path), blobOf(to));
      }
      const name = { kind: 'merge', label: `merged into ${project.path}` } as const;
      const rest = { project, indexChanges, work: plan.changes.length || commit ? work.changes : [] };
      const { operation, warnings } = commit
        ? commitToProject(recording, checkouts, name, plan, rest, commit)
        : writeToProject(recording, checkouts, name, plan, rest);
      result.operations.push(operation);
      result.warnings.push(...warnings);
    }
    return result;
  });
}

/** Brings the agent's work into the project's checkout, as uncommitted changes or as a commit. */
export function mergeAgent(agent: AgentPaths, options: MergeOptions, approved?: Plan): Promise<MergeResult> {
  requireWorktrees(agent);
  return exclusively(agent, () => {
    requireFinished(agent);
    for (let tries = 1; ; tries++) {
      try {
        return withRecording(agent, (recording) => mergeOnce(recording, options, approved));
      } catch (error) {
        if (errorCode(error) !== 'changed_meanwhile' || tries === MOST_TRIES) throw error;
      }
    }
  });
}
