import { withPreviews } from '../../data/git/trees/preview';
import { snapshot } from '../../data/git/trees/snapshot';
import { treesOf } from '../../data/git/trees/tree';
import { keepStaged } from '../../data/git/worktree-head';
import { configOrDefaults } from '../../data/store/config';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { type Checkpoint, stateAt } from '../../domain/checkpoint';
import type { Plan, PlanFile } from '../../domain/plan';
import type { Problem } from '../../domain/refusal';
import { listSome, plural } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import { describeChanges } from '../agent/changes';
import { takeCheckpoint } from '../agent/checkpoint';
import { clearInbox } from '../agent/inbox';
import { logOperation } from '../agent/operations';
import { type Recording, specOf } from '../agent/recording';
import { readState } from '../agent/state';
import type { TreePlan } from '../checkout/tree-plan';
import { keepConversation, type PastConversation } from '../runtime/conversation';
import { carryOut, type Journal, requireFeasible } from './journal';
import { afterStep, type Direction, readOperations } from './operations';
import { type FileChoice, planFiles, type Scene } from './restore-plan';

export interface Restore {
  agent: AgentPaths;
  direction: Direction;
  /** How the undo list and the timeline call it. */
  label: string;
  destination: Checkpoint;
  /** null leaves the files alone. */
  files: Omit<FileChoice, 'maxFileBytes'> | null;
  conversation: PastConversation | null;
  /** The agent goes on from the destination on this new git branch. */
  branch?: string;
  wording: Pick<Plan, 'title' | 'lines' | 'closing'>;
}

function conflictIn(files: readonly PlanFile[]): Problem | undefined {
  const paths = files.filter(({ action }) => action === 'conflict').map(({ path }) => path);
  if (!paths.length) return undefined;
  return {
    code: 'conflict',
    message: `Others' work would be lost, or cannot be told from the agent's: ${listSome(paths, 20)}. Nothing was changed.`,
    hint: 'Leave a file as it is with --keep PATH, or overwrite it with --force, which saves it first.',
  };
}

/** The agent's own commits in its worktree go back with its files. */
function movesHead({ files }: Restore, { tree }: TreePlan): boolean {
  return tree.target?.owned === true && files?.only.length === 0;
}

function planRestore(restore: Restore, scene: Scene): { plan: Plan; trees: TreePlan[] } {
  const { agent, destination, files: choice, wording } = restore;
  const { maxFileBytes } = configOrDefaults(agent.root);
  const trees = choice
    ? planFiles(scene, destination, { ...choice, maxFileBytes })
    : scene.trees.map((tree) => ({ tree, present: snapshot(tree, { maxFileBytes }), changes: [], files: [] }));
  const files = trees.flatMap((tree) => tree.files);
  const lines = [...wording.lines];
  for (const [at, tree] of trees.entries()) {
    const head = stateAt(scene.ledger, destination, at)?.head;
    if (!head || head === tree.present.head) continue;
    if (movesHead(restore, tree)) lines.push(`Moves its worktree's HEAD to ${head.slice(0, 7)}.`);
    else if (choice) lines.push(`Commits made since in ${tree.tree.root} stay.`);
  }
  const skipped = trees.flatMap(({ present }) => present.skipped.map(({ path, why }) => `${path} (${why})`));
  if (choice && skipped.length) lines.push(`In no checkpoint, and left alone: ${listSome(skipped, 4)}.`);
  if (choice && !files.length) lines.push('No file differs.');
  return { plan: { ...wording, lines, files, blocked: conflictIn(files) }, trees };
}

/** The plan, made without the agent's lock and without writing to the workspace. */
export function previewRestore(restore: Restore): Plan {
  const { agent } = restore;
  const scene = { agent, state: readState(agent), ledger: readLedger(agent) };
  return withPreviews(treesOf(agent, specOf(agent).targets), (trees) => planRestore(restore, { ...scene, trees }).plan);
}

function notesAfter({ state, spec }: Recording, { conversation, destination }: Restore, trees: TreePlan[]): string[] {
  if (conversation) return spec.pathsNote && conversation.place ? [spec.pathsNote] : [];
  const paths = trees.flatMap(({ changes }) => changes.map(({ path, to }) => (to ? path : `${path} (deleted)`)));
  const note = `The user restored these files to how they were at ${pointName(destination.turn)}: ${listSome(paths, 50)}. Read them again before you edit them.`;
  return paths.length ? [...state.notes, note] : [...state.notes];
}

/** Saves the present, then restores. The agent must be still. Returns the plan that was carried out. */
export function applyRestore(recording: Recording, restore: Restore, approved: Plan | undefined): Plan {
  const { agent, state, spec } = recording;
  const { direction, destination, label, files, conversation, branch } = restore;
  const ledger = readLedger(agent);
  const { plan, trees } = planRestore(restore, { agent, state, ledger, trees: treesOf(agent, spec.targets) });
  requireFeasible(plan, approved, trees);

  const saved = trees.map((part) => {
    const { present, tree } = part;
    const staged = tree.target && movesHead(restore, part) ? keepStaged(agent, tree.target, present.head) : undefined;
    return { ...present, staged };
  });
  const event = direction === 'do' ? 'rollback' : direction;
  const message = direction === 'do' ? label : `${direction === 'undo' ? 'undid' : 'redid'}: ${label}`;
  const { base, open } = state;
  const safety = takeCheckpoint(recording, { kind: 'safety', subject: `safety] before ${event}`, trees: saved });
  if (open)
    logOperation(recording, {
      event: 'checkpoint',
      message: 'cut short, and saved',
      ...describeChanges(recording, base, safety),
    });
  clearInbox(recording);

  const parts = trees.map((part, at): Journal['trees'][number] => {
    const wanted = stateAt(ledger, destination, at);
    const now = saved[at];
    const differs = wanted?.head !== now?.head || wanted?.branch !== now?.branch || wanted?.staged || now?.staged;
    const head = wanted && movesHead(restore, part) && (differs || branch) ? { ...wanted, modes: [] } : undefined;
    return { target: part.tree.target, changes: part.changes, head };
  });
  const wayBack = {
    kind: 'restore',
    label,
    checkpoint: safety.id,
    files: !!files,
    conversation: !!conversation,
  } as const;
  const written = parts.reduce((sum, { changes }) => sum + changes.length, 0);
  carryOut(recording, {
    trees: parts,
    event,
    message,
    operations: afterStep(readOperations(agent), direction, wayBack),
    restore: {
      safety: safety.id,
      subject: `${event}] ${message}, ${plural(written, 'file')}`,
      head: files?.only.length ? state.head : destination.turn,
      conversation: conversation ? keepConversation(agent, conversation) : undefined,
      notes: notesAfter(recording, restore, trees),
      branch: branch && destination.commit ? { name: branch, from: destination.commit } : undefined,
    },
  });
  return plan;
}
