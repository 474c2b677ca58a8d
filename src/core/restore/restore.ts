import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { requireIndexUnlocked } from '../../data/git/index-entries';
import { requireAtRest } from '../../data/git/repo';
import { withPreviews } from '../../data/git/trees/preview';
import { snapshot } from '../../data/git/trees/snapshot';
import { treesOf } from '../../data/git/trees/tree';
import { readTimeline } from '../../data/store/audit-tail';
import { LoadedAgent } from '../../data/store/loaded-agent';
import { type Checkpoint, checkpointId, stateAt, type TreeState } from '../../domain/checkpoint';
import { type Operation, type OperationName, summaryOf } from '../../domain/operation';
import { type Plan, type PlanFile, type Preview, requireApproved } from '../../domain/plan';
import type { Problem } from '../../domain/refusal';
import { listSome, plural } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import { Judge } from '../authorship/judge';
import { withCheckouts } from '../checkout/checkout';
import { fingerprintOf, requireFeasible, type TreePlan } from '../checkout/tree-plan';
import { readState } from '../fleet/state';
import { keepConversation, type PastConversation } from '../harness/conversation';
import { carryOut } from '../history/journal';
import { newOperation } from '../history/log';
import { describeChanges } from '../record/changes';
import { takeCheckpoint } from '../record/checkpoint';
import type { Recording } from '../record/recording';
import { type FileChoice, keptBy, matchesAny, requireKnownPaths } from '../work/file-choice';
import { planFiles, type RestoreContext, type TreeContext } from './files';
import { planSharedGit } from './shared-git';
import { type GitPlan, planWorktreeGit } from './worktree-git';

/** Sets an agent's files, git state and conversation to those of a checkpoint. Rollback, undo and redo all do this. */
export interface Restore extends Pick<RestoreContext, 'destination' | 'onlyUntil'> {
  agent: LoadedAgent;
  name: OperationName;
  /** null leaves the files alone. */
  files: FileChoice | null;
  /** null leaves the conversation alone. */
  conversation: PastConversation | null;
  /** The turn that the agent stands on afterwards; null is the start. */
  head: Checkpoint['turn'];
  /** The agent goes on from the destination on this new git branch. */
  branch?: string;
  /** The paths of its worktrees that were deleted. They are made again first, so nothing in them can be lost. */
  remade: readonly string[];
}

const NO_FILES: TreeState = { tree: '', skipped: [], modes: [] };

type PartPlan = TreePlan & GitPlan;

function conflictIn({ onlyUntil }: Restore, files: readonly PlanFile[]): Problem | undefined {
  const paths = files.filter(({ action }) => action === 'conflict').map(({ path }) => path);
  if (!paths.length) return undefined;
  const cause = onlyUntil
    ? 'A later change overlaps it'
    : "Others' work would be lost, or cannot be told from the agent's";
  return {
    code: 'conflict',
    message: `${cause}: ${listSome(paths, 20)}. Nothing was changed.`,
    hint: 'Leave them all as they are with --keep-conflicts, or one with --keep PATH. --force overwrites them, after saving.',
  };
}

function planGit(restore: Restore, context: TreeContext, plan: TreePlan): GitPlan {
  const [{ tree, index }, { present }] = [context, plan];
  const { destination, onlyUntil, files } = restore;
  const { target, root } = tree;
  const then = stateAt(context.agent.ledger, destination, index);
  if (!target || !files || !then) return { indexChanges: [], warnings: [] };
  if (!target.owned) {
    const [isNamed, isKept] = [matchesAny(files.only, root, files.cwd), keptBy(files, plan)];
    const isChosen = (path: string): boolean => (!files.only.length || isNamed(path)) && !isKept(path);
    return planSharedGit(context, target, plan, isChosen);
  }
  const left = onlyUntil?.trees[index];
  const hasMovedOn = left !== undefined && (left.head !== present.head || left.branch !== present.branch);
  const wasUntouched = left !== undefined && left.head === then.head && left.git === then.git;
  if (!files.only.length && !hasMovedOn && !wasUntouched)
    return planWorktreeGit(context, target, index, present, !!restore.branch);
  const warnings = then.head === present.head || wasUntouched ? [] : [`Commits made since in ${root} stay.`];
  return { indexChanges: [], warnings };
}

function planRestore(restore: Restore, context: RestoreContext): { preview: Preview; parts: PartPlan[] } {
  const [{ agent }, { files: choice, remade }] = [context, restore];
  const { maxFileBytes } = agent.config;
  // In its own worktree, a rebase or a merge that is under way goes back with the rest.
  for (const { target } of context.trees) if (choice && target && !target.owned) requireAtRest(target);
  const { turns } = readTimeline(agent.audit);
  const parts = context.trees.map((tree, index): PartPlan => {
    const nothing = { tree, changes: [], files: [], indexChanges: [], warnings: [] };
    if (remade.includes(tree.root) && !existsSync(join(tree.root, '.git'))) return { ...nothing, present: NO_FILES };
    if (!choice) return { ...nothing, present: snapshot(tree, { maxFileBytes }) };
    const inTree = { ...context, tree, index, judge: new Judge(agent, tree, turns) };
    const plan = planFiles(inTree, choice);
    const git = planGit(restore, inTree, plan);
    return { ...plan, ...git, warnings: [...plan.warnings, ...git.warnings] };
  });
  if (choice) requireKnownPaths(parts, choice);
  const files = parts.flatMap((part) => part.files);
  const warnings = [
    ...remade.map((path) => `Its worktree ${path} was deleted, and is made again.`),
    ...parts.flatMap((part) => part.warnings),
  ];
  const skipped = parts.flatMap(({ present }) => present.skipped.map(({ path, why }) => `${path} (${why})`));
  if (choice && skipped.length) warnings.push(`In no checkpoint, and left alone: ${listSome(skipped, 4)}.`);
  // A working agent goes on editing the files that the plan lists. That alone is no reason to ask again.
  const doubtful = new Set(files.filter(({ note, root }) => note && !remade.includes(root)).map(({ path }) => path));
  const fingerprint = fingerprintOf(parts.flatMap(({ changes }) => changes.filter(({ path }) => doubtful.has(path))));
  return { preview: { files, warnings, blocked: conflictIn(restore, files), fingerprint }, parts };
}

/** What the restore would do. It takes no lock and writes nothing. */
export function previewRestore(restore: Restore): Preview {
  const { agent, destination, onlyUntil } = restore;
  const context = { agent, destination, onlyUntil, state: readState(agent) };
  return withPreviews(
    treesOf(agent, agent.spec.targets),
    (trees) => planRestore(restore, { ...context, trees }).preview,
  );
}

/** What the agent is told with its next prompt. */
function notesAfter({ state, spec }: Recording, { conversation, destination }: Restore, parts: PartPlan[]): string[] {
  if (conversation) return spec.pathsNote && conversation.place ? [spec.pathsNote] : [];
  const paths = parts.flatMap(({ changes }) => changes.map(({ path, to }) => (to ? path : `${path} (deleted)`)));
  const note = `The user restored these files to how they were at ${pointName(destination.turn)}: ${listSome(paths, 50)}. Read them again before you edit them.`;
  return [...state.inbox.notes, ...(paths.length ? [note] : [])];
}

function saveFirst(recording: Recording, { name }: Restore, parts: readonly PartPlan[]): Checkpoint {
  const { base } = recording.state.checkpoints;
  const trees = parts.map(({ present }) => present);
  const safety = takeCheckpoint(recording, { kind: 'safety', subject: `safety] before ${name.kind}`, trees });
  const changes = recording.state.turn.stage === 'open' && describeChanges(recording, base, safety);
  if (changes)
    recording.emit({
      event: 'checkpoint',
      message: 'cut short, and saved',
      checkpoint: checkpointId(safety),
      ...changes,
    });
  return safety;
}

/** Saves the present, then restores. The agent must be interrupted. */
export function applyRestore(
  recording: Recording,
  restore: Restore,
  approved: Plan | undefined,
): Preview & { operation: Operation } {
  const { agent, state, spec } = recording;
  const { name, destination, onlyUntil, files, conversation, head, branch } = restore;
  const trees = treesOf(agent, spec.targets);
  return withCheckouts(trees, (checkouts) => {
    // Loaded again: the agent has taken a checkpoint if it was interrupted.
    const context = { agent: new LoadedAgent(agent, spec), state, trees, destination, onlyUntil };
    const { preview, parts } = planRestore(restore, context);
    requireApproved(approved, {
      ...preview,
      files: preview.files.filter(({ root }) => !restore.remade.includes(root)),
    });
    for (const part of parts) {
      requireFeasible(part);
      if (part.tree.target && part.indexChanges.length) requireIndexUnlocked(part.tree.target);
    }
    const { id: safety } = saveFirst(recording, restore, parts);
    const scope = { files: !!files, conversation: !!conversation, isSelective: onlyUntil && true };
    const operation = newOperation(agent.name, spec.id, name, { type: 'restore', safety, ...scope });
    const written = parts.reduce((sum, { changes }) => sum + changes.length, 0);
    const warnings = carryOut(recording, checkouts, {
      operation,
      trees: parts.map(({ tree, changes, indexChanges, git }) => ({ target: tree.target, changes, indexChanges, git })),
      restore: {
        safety,
        subject: `${name.kind}] ${summaryOf(name)}, ${plural(written, 'file')}`,
        head,
        conversation: conversation ? keepConversation(agent, conversation) : undefined,
        notes: notesAfter(recording, restore, parts),
        branch: branch && destination.commit ? { name: branch, from: destination.commit } : undefined,
      },
    });
    return { ...preview, warnings: [...preview.warnings, ...warnings], operation };
  });
}
