import { join } from 'node:path';
import { quote } from 'shell-quote';
import { requireIndexUnlocked } from '../../data/git/index-entries';
import { mergeBases } from '../../data/git/merge/merge-base';
import { type ScratchRepo, withScratchRepo } from '../../data/git/merge/scratch';
import { inspectTarget, readHead, requireAtRest } from '../../data/git/repo';
import { fetchSubmoduleCommit } from '../../data/git/submodule';
import { editTree } from '../../data/git/trees/edit';
import { withPreviews } from '../../data/git/trees/preview';
import { copyObjects, writeRef } from '../../data/git/trees/store';
import { type Tree, targetTree } from '../../data/git/trees/tree';
import { configOrDefaults } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { blobOf, type Change, isGitlink } from '../../domain/checkpoint';
import { type MergeEffect, type Operation, type OperationName, undoneIds } from '../../domain/operation';
import { type Plan, type PlanFile, type Preview, requireApproved } from '../../domain/plan';
import { errorCode, type Problem, Refusal } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { type Recording, specOf, withRecording } from '../agent/recording';
import { type LockedCheckouts, withCheckouts } from '../checkout/checkout';
import { fingerprintOf, requireFeasible, type TreePlan } from '../checkout/tree-plan';
import { type AgentWork, agentWork, isPresent } from './agent-work';
import { exclusively } from './exclusive';
import { newOperation, operationsOf } from './history';
import { carryOut, requireFinished } from './journal';
import { wasCopied } from './left-behind';
import { type MergePlan, planMerge } from './merge-plan';

export interface MergePreview extends Preview {
  /** The checkouts that it writes to. */
  projects: string[];
  /** The agent has changed something, merged or not. */
  hasWork: boolean;
}

export interface MergeResult extends MergePreview {
  operations: Operation[];
}

/** The merge of one worktree. */
interface Part {
  worktree: Target;
  project: Target;
  work: AgentWork;
  plan: MergePlan;
  warnings: string[];
}

/** An edit that is saved in the middle of a merge stops it, and it is worked out again. */
const MOST_TRIES = 3;

export function worktreesOf(agent: AgentPaths): Target[] {
  return specOf(agent).targets.filter(({ owned }) => owned);
}

export function projectOf({ project, store }: Target): Target {
  return { ...inspectTarget(project), store };
}

function requireWorktrees(agent: AgentPaths): Target[] {
  const worktrees = worktreesOf(agent);
  if (worktrees.length) return worktrees;
  const [shared] = specOf(agent).targets;
  const [message, hint] = shared
    ? [`works in ${shared.path} itself, so its work is already there.`, 'Review it there with git.']
    : ['has no target.', `Its files are in ${agent.dir}.`];
  throw new Refusal('nothing_to_merge', `${agent.name} ${message}`, hint);
}

function earlierMerges(agent: AgentPaths, { store }: Target): MergeEffect[] {
  const operations = operationsOf(agent);
  const undone = undoneIds(operations);
  return operations.flatMap(({ id, kind, effect }) =>
    kind === 'merge' && effect.type === 'merge' && effect.project.store === store && !undone.has(id) ? effect : [],
  );
}

function branchWarnings({ name }: AgentPaths, repo: ScratchRepo, { began }: AgentWork): string[] {
  const { path } = repo.target;
  const { head, branch } = readHead(path);
  if (began.projectBranch && began.projectBranch !== branch) {
    const now = branch ? `the branch ${branch}` : 'a detached HEAD';
    return [`${name} began on the branch ${began.projectBranch}, and ${path} has since switched to ${now}.`];
  }
  if (!head || !began.commit || mergeBases(repo, head, [began.commit]).includes(began.commit)) return [];
  return [`${name} began on ${began.commit.slice(0, 7)}, which ${branch ?? 'HEAD'} in ${path} does not hold.`];
}

function planPart(agent: AgentPaths, worktree: Target, tree: Tree, force: boolean, isReal: boolean): Part {
  const project = tree.target ?? worktree;
  for (const target of isPresent(worktree) ? [project, worktree] : [project]) requireAtRest(target);
  return withScratchRepo(tree, project, (repo) => {
    const work = agentWork(agent, repo, worktree, 'drop');
    const { maxFileBytes } = configOrDefaults(agent.root);
    const plan = planMerge({
      repo,
      tree,
      worktree,
      work,
      earlierMerges: earlierMerges(agent, worktree),
      force,
      maxFileBytes,
    });
    const warnings = branchWarnings(agent, repo, work);
    if (!isPresent(worktree)) warnings.push(`The worktree of ${agent.name} is gone, so its last checkpoint is merged.`);
    if (isReal && plan.changes.length) {
      // The next merge needs this work to tell whether the checkout still holds it.
      const files = work.changes.filter(({ to }) => to && !isGitlink(to));
      const id = editTree(repo, null, files);
      copyObjects(repo, tree, id);
      writeRef(tree, `refs/merges/work-${id}`, id);
    }
    return { worktree, project, work, plan, warnings };
  });
}

/** The plan's rows for changes that only the index shows. */
export function indexFiles({ tree: { root }, changes }: TreePlan, indexChanges: readonly Change[]): PlanFile[] {
  const listed = new Set(changes.map(({ path }) => path));
  return indexChanges
    .filter(({ path }) => !listed.has(path))
    .map(({ path, from, to }) => ({
      action: to ? (from ? 'change' : 'add') : 'delete',
      path,
      root,
      note: isGitlink(to ?? from) ? 'a submodule: the change is staged' : 'the change is staged',
    }));
}

/** In a merge, a file is added or changed, and not restored. */
export function asNewWork({ files, changes }: TreePlan): PlanFile[] {
  const added = new Set(changes.filter(({ from }) => !from).map(({ path }) => path));
  return files.map((file) =>
    file.action === 'restore' ? { ...file, action: added.has(file.path) ? 'add' : 'change' } : file,
  );
}

function filesOf({ worktree, work, plan }: Part, force: boolean): PlanFile[] {
  const { root } = plan.tree;
  const conflicts = force ? [] : plan.conflicts;
  const files: PlanFile[] = [
    ...asNewWork(plan),
    ...indexFiles(plan, plan.indexChanges),
    ...conflicts.map((path): PlanFile => ({ action: 'conflict', path, root, note: 'both sides changed it' })),
    ...[...work.skipped, ...plan.skipped].map(({ path, why }): PlanFile => ({ action: 'keep', path, root, note: why })),
  ];
  const named = new Map(files.map((file) => [file.path, file]));
  const open = [...named.values()].filter(({ action, path }) => action !== 'keep' || !wasCopied(worktree, path));
  return open.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function conflictIn({ name }: AgentPaths, { worktree, project }: Part, paths: readonly string[]): Problem {
  const { branch = 'HEAD', head = '' } = readHead(project.path);
  const theirs = (isPresent(worktree) && readHead(worktree.path).branch) || worktree.branches.at(-1) || '';
  const takeIn = quote(['git', 'merge', branch === 'HEAD' ? head : branch]);
  return {
    code: 'conflict',
    message: `${name}'s work conflicts with ${project.path}: ${listSome(paths, 20)}. Nothing was changed.`,
    hint: [
      `Commit both sides. Then have the agent run \`${takeIn}\` and resolve it, and merge again;`,
      `or run \`${quote(['git', 'merge', theirs])}\` yourself.`,
      "--force takes the agent's side of each conflict, after saving yours.",
    ].join(' '),
  };
}

function previewOf(agent: AgentPaths, parts: readonly Part[], force: boolean): MergePreview {
  const files = parts.flatMap((part) => filesOf(part, force));
  const conflicts = files.filter(({ action }) => action === 'conflict');
  const first = parts.find(({ project }) => project.path === conflicts[0]?.root);
  const paths = conflicts.map(({ path }) => path);
  return {
    files,
    warnings: parts.flatMap(({ warnings }) => warnings),
    blocked: first && conflictIn(agent, first, paths),
    fingerprint: fingerprintOf(parts.flatMap(({ plan }) => [...plan.changes, ...plan.indexChanges])),
    projects: parts.map(({ project }) => project.path),
    hasWork: parts.some(({ work }) => work.changes.length > 0),
  };
}

/** What a merge would do, and so what is not merged yet. It takes no lock and writes nothing. */
export function previewMerge(agent: AgentPaths, force = false): MergePreview {
  const parts = requireWorktrees(agent).map((worktree) => {
    const real = targetTree(agent, projectOf(worktree));
    return withPreviews([real], ([tree = real]) => planPart(agent, worktree, tree, force, false));
  });
  return previewOf(agent, parts, force);
}

/** Saves the checkout as it is, writes the plan, and logs it. Returns warnings too. */
export function writeToProject(
  recording: Recording,
  checkouts: LockedCheckouts,
  name: OperationName,
  { tree, present, changes }: TreePlan,
  rest: Pick<MergeEffect, 'project' | 'indexChanges' | 'work'>,
): { operation: Operation; warnings: string[] } {
  const { project, indexChanges } = rest;
  const effect: MergeEffect = { type: 'merge', ...rest, changes, head: present.head };
  const operation = newOperation(recording.agent.name, recording.spec.id, name, effect);
  writeRef(tree, `refs/merges/${operation.id}-before`, present.tree);
  writeRef(tree, `refs/merges/${operation.id}-after`, editTree(tree, present.tree, changes));
  const warnings = carryOut(recording, checkouts, { operation, trees: [{ target: project, changes, indexChanges }] });
  return { operation, warnings };
}

function mergeOnce(recording: Recording, force: boolean, approved: Plan | undefined): MergeResult {
  const { agent } = recording;
  const pairs = requireWorktrees(agent).map((worktree) => ({ worktree, tree: targetTree(agent, projectOf(worktree)) }));
  const trees = pairs.map(({ tree }) => tree);
  return withCheckouts(trees, (checkouts) => {
    const parts = pairs.map(({ worktree, tree }) => planPart(agent, worktree, tree, force, true));
    const result: MergeResult = { ...previewOf(agent, parts, force), operations: [] };
    requireApproved(approved, result);
    const busy = parts.filter(({ plan }) => plan.changes.length || plan.indexChanges.length);
    for (const { project, plan } of busy) {
      requireFeasible(plan);
      if (plan.indexChanges.length) requireIndexUnlocked(project);
    }
    for (const { worktree, project, work, plan } of busy) {
      const { indexChanges } = plan;
      for (const { path, to } of indexChanges) {
        if (isGitlink(to)) fetchSubmoduleCommit(join(project.path, path), join(worktree.path, path), blobOf(to));
      }
      const name = { kind: 'merge', label: `merged into ${project.path}` } as const;
      const rest = { project, indexChanges, work: plan.changes.length ? work.changes : [] };
      const { operation, warnings } = writeToProject(recording, checkouts, name, plan, rest);
      result.operations.push(operation);
      result.warnings.push(...warnings);
    }
    return result;
  });
}

/** Brings the agent's work into the project's checkout, as uncommitted changes. */
export function mergeAgent(agent: AgentPaths, force: boolean, approved?: Plan): Promise<MergeResult> {
  requireWorktrees(agent);
  return exclusively(agent, () => {
    requireFinished(agent);
    for (let tries = 1; ; tries++) {
      try {
        return withRecording(agent, (recording) => mergeOnce(recording, force, approved));
      } catch (error) {
        if (errorCode(error) !== 'changed_meanwhile' || tries === MOST_TRIES) throw error;
      }
    }
  });
}
