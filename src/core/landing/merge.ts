import { join } from 'node:path';
import { makeCommit } from '../../data/git/commit';
import { treeOf } from '../../data/git/commits';
import { requireIndexUnlocked } from '../../data/git/index-entries';
import { reviveObjects } from '../../data/git/kept-objects';
import { type ScratchRepo, scratchRepoIn } from '../../data/git/merge/scratch';
import { copyObjects, exportBlobs, exportTree } from '../../data/git/objects';
import { headOf } from '../../data/git/repo';
import { fetchSubmoduleCommit } from '../../data/git/submodule';
import { treeChanges } from '../../data/git/trees/compare';
import { editTree } from '../../data/git/trees/edit';
import { withPreview } from '../../data/git/trees/preview';
import { writeRef } from '../../data/git/trees/store';
import { type Tree, targetTree } from '../../data/git/trees/tree';
import { duringScratch } from '../../data/os/files';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { findAgent } from '../../data/store/workspace';
import { blobOf, type Change, isGitlink } from '../../domain/checkpoint';
import type { MergeEffect, Operation, OperationName } from '../../domain/operation';
import { type Plan, requireApproved } from '../../domain/plan';
import { errorCode, problemOf, Refusal } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { type LockedCheckouts, withCheckouts } from '../checkout/checkout';
import { requireFeasible, type TreePlan } from '../checkout/tree-plan';
import { carryOut, requireFinished } from '../history/journal';
import { newOperation } from '../history/log';
import { type Recording, withRecording } from '../record/recording';
import { exclusively } from '../runtime/action-lock';
import { projectOf, requireWorktrees } from '../work/agent-work';
import {
  type MergeOptions,
  type MergePart,
  type MergePreview,
  planPart,
  previewOf,
  readWork,
  type WorkToMerge,
} from '../work/merge/preview';
import type { LandingContext } from './context';
import { keepCandidate, type MadeCommit, needsTheUser, type Proof, type Proposal, prove } from './prove';

/** Brings an agent's work into the project's checkout, as uncommitted changes or as a commit. */

export interface MergeResult extends MergePreview {
  operations: Operation[];
}

/** What was planned for one repo before the hooks and checks ran, and the commit that came of it. */
interface Proven {
  planned: MergePart;
  made: MadeCommit | undefined;
}

/** An edit or a commit of the user's in the middle of a merge stops it, and it is worked out again. */
const MOST_TRIES = 3;

function exportCommitTree({ repo, commit }: MergePart): void {
  if (commit) exportTree(repo, commit.tree, commit.headTree);
}

function proposalOf(part: MergePart, options: MergeOptions): Proposal {
  const { worktree, project, repo, plan, commit } = part;
  exportCommitTree(part);
  const { head: id, branch } = commit ?? headOf(project);
  const head = id ? { commit: id, tree: commit?.headTree ?? treeOf(project.path, id) } : undefined;
  const tree = options.commit && head ? (commit?.tree ?? head.tree) : plan.merged;
  const draft = commit && { tree, parents: [commit.head], message: commit.message };
  return { candidate: { repo: worktree, tree, head, branch, source: repo }, draft };
}

function requireAsProven({ project, plan, commit }: MergePart, { planned }: Proven, isMergeChecked: boolean): void {
  const facts = (part: Pick<MergePart, 'plan' | 'commit'>): string =>
    [part.commit?.head, part.commit?.tree, isMergeChecked && part.plan.merged].join();
  if (commit && planned.commit && commit.branch !== planned.commit.branch) {
    const message = `${project.path} has left ${planned.commit.branch ?? 'its detached HEAD'} meanwhile. Nothing was changed.`;
    throw new Refusal('branch_moved', message, 'Try again on the branch that the work is for.');
  }
  if (facts({ plan, commit }) === facts(planned)) return;
  const message = `${project.path} changed while the hooks and checks ran. Nothing was merged.`;
  throw new Refusal('changed_since_check', message, 'Try again once the checkout is at rest.');
}

/** What hooks changed in the work. A file that they took out of the commit still comes, uncommitted, as with git. */
function hookChangesOf({ planned: { repo, commit }, made }: Proven): Change[] {
  const changes = made && commit ? treeChanges(repo, commit.tree, made.tree) : [];
  return changes.filter(({ path }) => !made?.dropped.includes(path));
}

/** The part as it is once the hooks have had their say. */
function amended(agent: LoadedAgent, part: MergePart, proven: Proven | undefined, options: MergeOptions): MergePart {
  const [from, made] = [part.commit?.tree, proven?.made];
  if (!proven || !made || !from) return part;
  if (!reviveObjects(agent, part.project, made.commit))
    throw new Refusal('changed_since_check', 'A `git gc` deleted the commit before it landed.', 'Try again.');
  if (made.tree === from) return part;
  const files = { from, to: editTree(part.repo, from, hookChangesOf(proven)) };
  return planPart(agent, part, part.plan.tree, options, { files, commit: { from, to: made.tree } });
}

function hookWarnings(changes: readonly Change[], dropped: readonly string[] = []): string[] {
  return [
    ...(changes.length
      ? [`A git hook changed ${listSome(changes.map(({ path }) => path))}. undo takes that back too.`]
      : []),
    ...(dropped.length
      ? [`A git hook took ${listSome(dropped)} out of the commit. That is in your files, not committed.`]
      : []),
  ];
}

interface Written {
  operation: Operation;
  warnings: string[];
}

type Files = Pick<TreePlan, 'tree' | 'present' | 'changes'>;
type Rest = Pick<MergeEffect, 'project' | 'indexChanges' | 'work' | 'commit' | 'hookChanges'>;

/** Saves the checkout as it is, writes a planned merge or the reverse of one, and logs it. */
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

function writePart(
  recording: Recording,
  checkouts: LockedCheckouts,
  part: MergePart,
  proven: Proven | undefined,
): Written {
  const { agent } = recording;
  const { worktree, project, repo, work, plan, commit } = part;
  const indexChanges = commit?.indexChanges ?? plan.indexChanges;
  for (const { path, to } of plan.indexChanges) {
    if (isGitlink(to)) fetchSubmoduleCommit(join(project.path, path), join(worktree.path, path), blobOf(to));
  }
  const hasWork = plan.changes.length > 0 || !!commit;
  if (hasWork) keepWork(repo, plan.tree, work.changes);
  const rest = { project, indexChanges, work: hasWork ? work.changes : [] };
  const label = `merged into ${project.path}`;
  if (!commit) return writeToProject(recording, checkouts, { kind: 'merge', label }, plan, rest);
  if (commit.hasStaged) exportBlobs(repo, indexChanges);
  if (!proven) exportCommitTree(part);
  const to = proven?.made?.commit ?? makeCommit(project.path, { ...commit, parents: [commit.head] });
  if (!proven) keepCandidate(agent, project, to, commit.head);
  const hookChanges = proven ? hookChangesOf(proven) : [];
  const name = { kind: 'merge', label: `${label}, as commit ${to.slice(0, 7)}` } as const;
  const move = { branch: commit.branch, from: commit.head, to };
  const { operation, warnings } = writeToProject(recording, checkouts, name, plan, {
    ...rest,
    commit: move,
    hookChanges,
  });
  return { operation, warnings: [...warnings, ...hookWarnings(hookChanges, proven?.made?.dropped)] };
}

function stoppedPartWay({ name }: AgentPaths, done: readonly MergePart[], next: MergePart, error: unknown): Refusal {
  const { message, hint } = problemOf(error);
  const merged = done.map(({ project }) => project.path).join(' and ');
  return new Refusal(
    'partly_merged',
    `${name} is merged into ${merged}, but not into ${next.project.path}: ${message.replace(/\s*Nothing was changed\./, '')}`,
    `${hint} Merging again brings the rest, and \`mission-control undo ${name}\` takes back what was merged.`,
  );
}

/** Under the locks: plans again, and writes if all is as it was approved and proven. */
function writeAll(
  recording: Recording,
  works: readonly WorkToMerge[],
  options: MergeOptions & Pick<Proof, 'check'>,
  proven: readonly Proven[],
  approved: Plan | undefined,
): MergeResult {
  const agent = new LoadedAgent(recording.agent, recording.spec);
  const trees = works.map(({ project }) => targetTree(agent, project));
  return withCheckouts(trees, (checkouts) => {
    const plain = works.map((work) => planPart(agent, work, targetTree(agent, work.project), options));
    for (const [at, part] of plain.entries())
      if (proven[at]) requireAsProven(part, proven[at], options.check && !options.commit);
    requireApproved(approved, previewOf(agent, plain, options.force));
    const parts = plain.map((part, at) => amended(agent, part, proven[at], options));
    const result: MergeResult = { ...previewOf(agent, parts, options.force), operations: [] };
    requireApproved(undefined, result);
    const busy = parts.filter(({ plan, commit }) => plan.changes.length || plan.indexChanges.length || commit);
    for (const { project, plan, commit } of busy) {
      requireFeasible(plan);
      if (plan.indexChanges.length || commit) requireIndexUnlocked(project);
    }
    for (const [at, part] of busy.entries()) {
      try {
        const { warnings, operation } = writePart(recording, checkouts, part, proven[parts.indexOf(part)]);
        result.operations.push(operation);
        result.warnings.push(...warnings);
      } catch (error) {
        throw at ? stoppedPartWay(agent, busy.slice(0, at), part, error) : error;
      }
    }
    return result;
  });
}

/** The work is read once, so what the agent does while hooks and checks run is no part of it. */
export function mergeAgent(
  agent: LoadedAgent,
  options: MergeOptions,
  proof: Proof,
  context: LandingContext,
  approved?: Plan,
): Promise<MergeResult> {
  return duringScratch(async (scratch) => {
    requireFinished(agent);
    const works = requireWorktrees(agent).map((worktree, at) => {
      const project = projectOf(worktree);
      return readWork(agent, worktree, scratchRepoIn(join(scratch, String(at)), targetTree(agent, project), project));
    });
    async function proveAll(): Promise<Proven[]> {
      const parts = works.map((work) =>
        withPreview(targetTree(agent, work.project), (tree) => planPart(agent, work, tree, options)),
      );
      requireApproved(approved, previewOf(agent, parts, options.force));
      const made = await prove(
        agent,
        parts.map((part) => proposalOf(part, options)),
        proof,
        context,
      );
      return parts.map((planned, at) => ({ planned, made: made[at] }));
    }
    const isSlow = proof.check || (options.commit && works.some(({ worktree }) => needsTheUser(worktree)));
    for (let tries = 1; ; tries++) {
      const proven = isSlow ? await proveAll() : [];
      // It may have been removed meanwhile.
      findAgent(agent.root, agent.name);
      context.progress(`${options.commit ? 'Committing' : 'Merging'} the work of ${agent.name}`);
      try {
        return await exclusively(agent, () => {
          requireFinished(agent);
          return withRecording(agent, (recording) =>
            writeAll(recording, works, { ...options, check: proof.check }, proven, approved),
          );
        });
      } catch (error) {
        const isStale = ['changed_meanwhile', 'changed_since_check'].includes(errorCode(error) ?? '');
        if (!isStale || tries === MOST_TRIES) throw error;
      }
    }
  });
}
