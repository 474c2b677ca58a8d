import { quote } from 'shell-quote';
import { requireIdentity } from '../../../data/git/commit';
import { mergeBases } from '../../../data/git/merge/merge-base';
import { type MarkedFile, markedFiles } from '../../../data/git/merge/merge-trees';
import { type ScratchRepo, withScratchRepo } from '../../../data/git/merge/scratch';
import { headOf, isPresent, requireAtRest, requireNoBisect } from '../../../data/git/repo';
import { withPreview } from '../../../data/git/trees/preview';
import { type Tree, targetTree } from '../../../data/git/trees/tree';
import type { LoadedAgent } from '../../../data/store/loaded-agent';
import type { AgentPaths } from '../../../data/store/paths';
import type { Target } from '../../../domain/agent';
import { type Change, isGitlink } from '../../../domain/checkpoint';
import { type MergeEffect, undoneIds } from '../../../domain/operation';
import type { PlanFile, Preview } from '../../../domain/plan';
import type { Problem } from '../../../domain/refusal';
import { listSome } from '../../../domain/text';
import { fingerprintOf, type TreePlan } from '../../checkout/tree-plan';
import { operationsOf } from '../../history/log';
import { type AgentWork, agentWork, projectOf, requireWorktrees } from '../agent-work';
import { draftMessage } from './commit-message';
import { type MergePlan, planMerge, REWORKED, wasCopied } from './plan';
import { type CommitPlan, planCommit, type Trial } from './trial-merge';

export interface MergeOptions {
  /** Takes the agent's side of each conflict. */
  force?: boolean;
  commit?: boolean;
  /** The commit's message. By default it is drafted from the task. */
  message?: string;
}

export interface MergePreview extends Preview {
  /** The checkouts that it writes to. */
  projects: string[];
  /** The agent has changed something, merged or not. */
  hasWork: boolean;
  /** The first worktree whose work conflicts with its checkout. */
  conflicted?: Target;
  /** The commits that it makes, at most one in each checkout. */
  commits: { branch?: string; paths: string[]; message: string }[];
}

/** One worktree's work, in a scratch repo that can also read its project. */
export interface WorkToMerge {
  worktree: Target;
  project: Target;
  repo: ScratchRepo;
  work: AgentWork;
}

/** The merge of one worktree. */
export interface MergePart extends WorkToMerge {
  plan: MergePlan;
  commit?: CommitPlan & { message: string };
  marked: MarkedFile[];
  warnings: string[];
}

/** The agent's merges that were not undone, oldest first, each with its time. */
function standingMerges(agent: LoadedAgent): (MergeEffect & { ts: number })[] {
  const operations = operationsOf(agent);
  const undone = undoneIds(operations);
  return operations.flatMap(({ id, ts, kind, effect }) =>
    kind === 'merge' && effect.type === 'merge' && !undone.has(id) ? { ...effect, ts } : [],
  );
}

export function earlierMerges(agent: LoadedAgent, { store }: Target): MergeEffect[] {
  return standingMerges(agent).filter(({ project }) => project.store === store);
}

function branchWarnings({ name }: AgentPaths, repo: ScratchRepo, { began }: AgentWork): string[] {
  const { path } = repo.target;
  const { head, branch } = headOf(repo.target);
  if (began.request) {
    const alone = `only what ${name} added to it is merged here`;
    return [`${name} began on pull request #${began.request.number}, and ${alone}. --pr lands it on that request.`];
  }
  if (began.projectBranch && began.projectBranch !== branch) {
    const now = `${began.isChosen ? 'is on' : 'has since switched to'} ${branch ? `the branch ${branch}` : 'a detached HEAD'}`;
    return [`${name} began on the branch ${began.projectBranch}, and ${path} ${now}.`];
  }
  if (!head || !began.commit || mergeBases(repo, head, [began.commit]).includes(began.commit)) return [];
  return [`${name} began on ${began.commit.slice(0, 7)}, which ${branch ?? 'HEAD'} in ${path} does not hold.`];
}

export function withheldWarnings({ withheld }: AgentWork): string[] {
  return withheld.length
    ? [`Left out, as a file that git ignored and that may hold a secret, or a copy of one: ${listSome(withheld)}.`]
    : [];
}

/** `repo` is a scratch repo of the worktree's project. */
export function readWork(agent: LoadedAgent, worktree: Target, repo: ScratchRepo): WorkToMerge {
  const project = repo.target;
  for (const target of isPresent(worktree) ? [project, worktree] : [project]) requireAtRest(target);
  return { worktree, project, repo, work: agentWork(agent, repo, worktree, 'drop') };
}

/** It saves objects in `tree` alone. That is a preview of the project's checkout, unless a landing holds the locks. */
export function planPart(
  agent: LoadedAgent,
  { worktree, project, repo, work }: WorkToMerge,
  tree: Tree,
  options: MergeOptions,
  amendments?: Record<'files' | 'commit', Trial['amendment']>,
): MergePart {
  const { force = false } = options;
  requireAtRest(project);
  if (options.commit) {
    requireNoBisect(project);
    requireIdentity(project);
  }
  const { maxFileBytes } = agent.config;
  const inConflict = force ? 'theirs' : 'leave';
  const trial: Trial = { repo, work, earlierMerges: earlierMerges(agent, worktree), inConflict };
  const plan = planMerge({ ...trial, amendment: amendments?.files, tree, source: worktree, force, maxFileBytes });
  const leftOut = plan.skipped.filter(({ why }) => why !== REWORKED).map(({ path }) => path);
  const planned = options.commit ? planCommit({ ...trial, amendment: amendments?.commit }, leftOut) : undefined;
  const hasCommit = planned && (planned.changes.length > 0 || planned.entangled.length > 0 || amendments);
  const drafted = (): string => draftMessage(agent, standingMerges(agent).findLast(({ commit }) => commit)?.ts ?? 0);
  const commit = hasCommit ? { ...planned, message: options.message ?? drafted() } : undefined;
  const brought = new Set([
    ...plan.conflicts,
    ...[...plan.changes, ...(commit?.changes ?? [])].map(({ path }) => path),
  ]);
  const marked = markedFiles(repo, work).filter(({ path, isOurs }) => brought.has(path) && (isOurs || !force));
  const warnings = [...branchWarnings(agent, repo, work), ...withheldWarnings(work)];
  if (!isPresent(worktree)) warnings.push(`The worktree of ${agent.name} is gone, so its last checkpoint is merged.`);
  return { worktree, project, repo, work, plan, commit, marked, warnings };
}

export function actionOf({ from, to }: Pick<Change, 'from' | 'to'>): PlanFile['action'] {
  return to ? (from ? 'change' : 'add') : 'delete';
}

/** The plan's rows for changes that only the index shows. */
export function indexFiles({ tree: { root }, changes }: TreePlan, indexChanges: readonly Change[]): PlanFile[] {
  const listed = new Set(changes.map(({ path }) => path));
  return indexChanges
    .filter(({ path }) => !listed.has(path))
    .map(({ path, from, to }) => ({
      action: actionOf({ from, to }),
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

function filesOf({ worktree, work, plan, commit, marked }: MergePart, force: boolean): PlanFile[] {
  const { root } = plan.tree;
  const conflicts = force ? [] : plan.conflicts;
  const files: PlanFile[] = [
    ...(commit?.changes ?? []).map((change): PlanFile => ({ action: actionOf(change), path: change.path, root })),
    ...asNewWork(plan),
    ...indexFiles(plan, plan.indexChanges),
    ...conflicts.map((path): PlanFile => ({ action: 'conflict', path, root, note: 'both sides changed it' })),
    ...marked.map(({ path }): PlanFile => ({ action: 'conflict', path, root, note: 'it has conflict markers' })),
    ...[...work.skipped, ...plan.skipped].map(({ path, why }): PlanFile => ({ action: 'keep', path, root, note: why })),
  ];
  const named = new Map(files.map((file) => [file.path, file]));
  const open = [...named.values()].filter(({ action, path }) => action !== 'keep' || !wasCopied(worktree, path));
  return open.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function conflictIn({ name }: AgentPaths, { worktree, project }: MergePart, paths: readonly string[]): Problem {
  const { branch = 'HEAD', head = '' } = headOf(project);
  const theirs = (isPresent(worktree) && headOf(worktree).branch) || worktree.branches.at(-1) || '';
  const takeIn = quote(['git', 'merge', branch === 'HEAD' ? head : branch]);
  return {
    code: 'conflict',
    message: `${name}'s work conflicts with ${project.path}: ${listSome(paths, 20)}. Nothing was changed.`,
    hint: [
      `\`mission-control merge ${name} --resolve\` hands the conflict to the agent.`,
      `Or commit both sides. Then have the agent run \`${takeIn}\` and resolve it, and merge again;`,
      `or run \`${quote(['git', 'merge', theirs])}\` yourself.`,
      "--force takes the agent's side of each conflict, after saving yours.",
    ].join(' '),
  };
}

export function markersProblem({ name }: AgentPaths, marked: readonly MarkedFile[]): Problem | undefined {
  if (!marked.length) return undefined;
  const paths = listSome(
    marked.map(({ path }) => path),
    20,
  );
  const meant = marked.some(({ isOurs }) => isOurs) ? '' : ' If they belong there, add --force.';
  return {
    code: 'conflict_markers',
    message: `Files of ${name} still hold conflict markers: ${paths}. Nothing was changed.`,
    hint: `Have it resolve them: \`mission-control send ${name} "Resolve the conflict markers"\`.${meant}`,
  };
}

function entangledProblem({ name }: AgentPaths, project: string, paths: readonly string[]): Problem | undefined {
  if (!paths.length) return undefined;
  return {
    code: 'entangled',
    message: `${name}'s work builds on changes that are not committed in ${project}, so it cannot be committed alone: ${listSome(paths, 20)}. Nothing was changed.`,
    hint: 'Commit those changes first, or merge it without a commit.',
  };
}

export function previewOf(agent: AgentPaths, parts: readonly MergePart[], force = false): MergePreview {
  const files = parts.flatMap((part) => filesOf(part, force));
  const conflicts = files.filter(({ action }) => action === 'conflict');
  const first = parts.find(({ project }) => project.path === conflicts[0]?.root);
  const paths = conflicts.map(({ path }) => path);
  const markers = markersProblem(
    agent,
    parts.flatMap(({ marked }) => marked),
  );
  const [entangled] = parts.flatMap(
    ({ project, commit }) => entangledProblem(agent, project.path, commit?.entangled ?? []) ?? [],
  );
  return {
    files,
    warnings: parts.flatMap(({ warnings }) => warnings),
    blocked: markers ?? (first ? conflictIn(agent, first, paths) : entangled),
    conflicted: markers ? undefined : first?.worktree,
    commits: parts.flatMap(({ commit }) =>
      commit ? { branch: commit.branch, message: commit.message, paths: commit.changes.map(({ path }) => path) } : [],
    ),
    fingerprint: [
      fingerprintOf(
        parts.flatMap(({ plan, commit }) => [...plan.changes, ...plan.indexChanges, ...(commit?.changes ?? [])]),
      ),
      ...parts.flatMap(({ commit }) => commit?.branch ?? []),
    ].join(' '),
    projects: parts.map(({ project }) => project.path),
    hasWork: parts.some(({ work }) => work.changes.length > 0),
  };
}

/** What a merge would do, and so what is not merged yet. It takes no lock and writes nothing. */
export function previewMerge(agent: LoadedAgent, options: MergeOptions = {}): MergePreview {
  const parts = requireWorktrees(agent).map((worktree) => {
    const project = projectOf(worktree);
    return withPreview(targetTree(agent, project), (tree) =>
      withScratchRepo(tree, project, (repo) => planPart(agent, readWork(agent, worktree, repo), tree, options)),
    );
  });
  return previewOf(agent, parts, options.force);
}
