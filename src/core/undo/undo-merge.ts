import { committedSince, pushedTo } from '../../data/git/commits';
import { indexEntries, requireIndexUnlocked } from '../../data/git/index-entries';
import { readHead, requireAtRest } from '../../data/git/repo';
import { withPreview } from '../../data/git/trees/preview';
import { type Tree, targetTree } from '../../data/git/trees/tree';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { Target } from '../../domain/agent';
import { type Change, inverse, type TreeState } from '../../domain/checkpoint';
import {
  type BranchMove,
  type MergeEffect,
  movedBack,
  type Operation,
  type OperationName,
} from '../../domain/operation';
import { type Plan, type PlanFile, type Preview, requireApproved } from '../../domain/plan';
import type { Problem } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { withCheckouts } from '../checkout/checkout';
import { type ProposedChange, takeBack } from '../checkout/proposed-change';
import { fingerprintOf, planTree, requireFeasible, type TreePlan } from '../checkout/tree-plan';
import { writeToProject } from '../landing/merge';
import { withRecording } from '../record/recording';
import { projectOf, worktreesOf } from '../work/agent-work';
import { type FileChoice, keptBy, matchesAny, requireKnownPaths } from '../work/file-choice';
import { asNewWork, indexFiles } from '../work/merge/preview';

/** Takes back a merge, or the undo of one. */
export interface MergeReversal {
  agent: LoadedAgent;
  name: OperationName;
  effect: MergeEffect;
  choice: FileChoice;
  /** The way to an earlier operation, for when this one cannot be taken back. */
  otherWay?: string;
}

interface ReversalPreview extends Preview {
  /** How the branch moves, to take a commit back or to bring it again. */
  commit?: BranchMove;
}

interface ReversalPlan {
  plan: TreePlan;
  indexChanges: Change[];
  preview: ReversalPreview;
}

/** The repo may have moved since the merge. */
export function mergedInto({ agent, effect }: MergeReversal): Target {
  const current = worktreesOf(agent).filter(({ store }) => store === effect.project.store);
  return projectOf(current.find(({ project }) => project === effect.project.path) ?? current[0] ?? effect.project);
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

/** A commit is taken back only while it is the last of the branch that is checked out, and was not pushed. */
function whyBranchStays(
  { agent, name }: MergeReversal,
  project: Target,
  { branch, to }: BranchMove,
): Problem | undefined {
  const now = readHead(project.path);
  const [short, place] = [to.slice(0, 7), branch ?? 'a detached HEAD'];
  const refusal = (code: string, cause: string, hint: string): Problem => ({
    code,
    message: `${cause} Nothing was changed.`,
    hint,
  });
  if (now.branch !== branch)
    return refusal('branch_moved', `${project.path} is no longer on ${place}.`, 'Switch back, then try again.');
  if (name.kind !== 'undo') {
    const again = `\`mission-control merge ${agent.name} --commit\` makes a new commit.`;
    return now.head === to ? undefined : refusal('branch_moved', `${place} has moved on since the undo.`, again);
  }
  const revert = `\`git revert ${short}\` takes it back with a new commit. --force takes the work out of the files alone.`;
  if (now.head !== to) return refusal('branch_moved', `The commit ${short} is no longer the last of ${place}.`, revert);
  const remote = pushedTo(project.path, to);
  return remote ? refusal('already_pushed', `The commit ${short} was pushed: ${remote} has it.`, revert) : undefined;
}

/** The paths whose entry in the index is no longer the one that the operation left. */
function stagedSince({ path: root }: Target, written: readonly Change[]): Set<string> {
  const entries = written.length ? indexEntries(root) : new Map();
  return new Set(written.filter(({ path, to }) => (entries.get(path) ?? null) !== to).map(({ path }) => path));
}

function planReversal(reversal: MergeReversal, project: Target, tree: Tree): ReversalPlan {
  const { agent, name, effect, choice } = reversal;
  requireAtRest(project);
  const stays = effect.commit && whyBranchStays(reversal, project, effect.commit);
  const commit = effect.commit && !stays ? movedBack(effect.commit) : undefined;
  const committed = new Set(name.kind === 'undo' && !commit ? committedSince(project.path, effect.head) : []);
  const isKept = matchesAny(choice.keep, tree.root, choice.cwd);
  const propose = (present: TreeState): ProposedChange[] =>
    takeBack(tree, present, effect.changes).map((change) => ({
      ...change,
      conflict: committed.has(change.path) ? 'committed since' : change.conflict,
      keep: isKept(change.path) ? 'as you asked' : undefined,
    }));
  const plan = planTree(tree, propose, {
    force: choice.force,
    keepConflicts: choice.keepConflicts,
    maxFileBytes: agent.config.maxFileBytes,
  });
  const isLeftAlone = keptBy(choice, plan);
  // With a commit, the index follows the branch, whatever becomes of the files.
  const follows = ({ path }: Change): boolean => (effect.commit ? !!commit : !isLeftAlone(path));
  const indexChanges = effect.indexChanges.filter(follows).map(inverse);
  const restaged = commit && !choice.force ? stagedSince(project, effect.indexChanges) : new Set<string>();
  const staged = indexFiles(plan, commit ? [] : indexChanges).map((file): PlanFile => {
    return committed.has(file.path) && !choice.force ? { ...file, action: 'conflict', note: 'committed since' } : file;
  });
  const files = [...(name.kind === 'redo' ? asNewWork(plan) : plan.files), ...staged];
  for (const path of restaged) files.push({ action: 'conflict', path, root: tree.root, note: 'staged since' });
  requireKnownPaths([{ tree, files }], choice);
  const preview = {
    files,
    warnings: [],
    blocked: (choice.force ? undefined : stays) ?? conflictIn(reversal, files),
    commit,
    fingerprint: fingerprintOf(plan.changes),
  };
  return { plan, indexChanges, preview };
}

export function previewMergeReversal(reversal: MergeReversal): ReversalPreview {
  const project = mergedInto(reversal);
  return withPreview(targetTree(reversal.agent, project), (tree) => planReversal(reversal, project, tree).preview);
}

/** The caller holds the agent's action lock. */
export function reverseMerge(
  reversal: MergeReversal,
  approved: Plan | undefined,
): ReversalPreview & { operation: Operation } {
  const project = mergedInto(reversal);
  const tree = targetTree(reversal.agent, project);
  return withRecording(reversal.agent, (recording) =>
    withCheckouts([tree], (checkouts) => {
      const { plan, indexChanges, preview } = planReversal(reversal, project, tree);
      requireApproved(approved, preview);
      requireFeasible(plan);
      if (indexChanges.length) requireIndexUnlocked(project);
      return {
        ...preview,
        ...writeToProject(recording, checkouts, reversal.name, plan, { project, indexChanges, commit: preview.commit }),
      };
    }),
  );
}
