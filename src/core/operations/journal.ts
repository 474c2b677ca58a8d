import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { switchBranch } from '../../data/git/agent-repo';
import { blobOf } from '../../data/git/trees/compare';
import { snapshot } from '../../data/git/trees/snapshot';
import { requireObjects, writeRef } from '../../data/git/trees/store';
import { folderTree, type Tree, targetTree } from '../../data/git/trees/tree';
import { restoreHead } from '../../data/git/worktree-head';
import { listFolder, makeFolder, readEnd, remove } from '../../data/os/files';
import { readDocument, writeDocument } from '../../data/store/documents';
import { readLedger } from '../../data/store/ledger';
import { AgentPaths, journalFolder } from '../../data/store/paths';
import { TargetSchema } from '../../domain/agent';
import { MAX_LOGGED_ITEMS } from '../../domain/bounds';
import { ChangeSchema, ConversationSchema, TreeStateSchema } from '../../domain/checkpoint';
import { type Plan, unapprovedFiles } from '../../domain/plan';
import { messageOf, Refusal, refuse } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { takeCheckpoint } from '../agent/checkpoint';
import { logOperation, noteRestored } from '../agent/operations';
import { type Recording, withRecording } from '../agent/recording';
import type { TreePlan } from '../checkout/tree-plan';
import { requireWritable, writeFiles } from '../checkout/write-files';
import { OperationsSchema } from './operations';

/** All that an action is about to do. It is saved first, so that whoever comes next can finish it. */
const JournalSchema = v.object({
  version: v.literal(1),
  id: v.string(),
  trees: v.array(
    v.object({
      target: v.nullable(TargetSchema),
      changes: v.array(ChangeSchema),
      /** Where an owned worktree's HEAD and index go. */
      head: v.optional(TreeStateSchema),
    }),
  ),
  event: v.picklist(['rollback', 'undo', 'redo', 'merge']),
  message: v.string(),
  operations: OperationsSchema,
  /** What changes about the agent itself. A merge has none of it. */
  restore: v.optional(
    v.object({
      safety: v.number(),
      subject: v.string(),
      head: v.nullable(v.number()),
      conversation: v.optional(v.nullable(ConversationSchema)),
      notes: v.array(v.string()),
      branch: v.optional(v.object({ name: v.string(), from: v.string() })),
    }),
  ),
});
export type Journal = v.InferOutput<typeof JournalSchema>;

function treeOf(agent: AgentPaths, { target }: Journal['trees'][number]): Tree {
  return target ? targetTree(agent, target) : folderTree(agent);
}

/** The last checks before anything is written. */
export function requireFeasible(plan: Plan, approved: Plan | undefined, trees: readonly TreePlan[]): void {
  const news = approved ? unapprovedFiles(approved, plan) : [];
  if (news.length) {
    const paths = listSome(news.map(({ path }) => path));
    throw new Refusal(
      'plan_changed',
      `Changed since the preview: ${paths}. Nothing was written.`,
      'Look at the new plan.',
    );
  }
  if (plan.blocked) refuse(plan.blocked);
  for (const { tree, changes } of trees) {
    requireObjects(
      tree,
      changes.flatMap(({ from, to }) => [from, to].flatMap((entry) => (entry ? blobOf(entry) : []))),
    );
    requireWritable(tree.root, changes);
  }
}

function writeTrees(agent: AgentPaths, { trees }: Journal): void {
  for (const part of trees) {
    writeFiles(treeOf(agent, part), part.changes);
    if (part.target && part.head) restoreHead(agent, part.target, part.head);
  }
}

function conclude(recording: Recording, journal: Journal, isCheckpointed: boolean): void {
  const { agent } = recording;
  const { id, trees, event, message, restore } = journal;
  if (restore) {
    const { head, notes, conversation, subject, branch } = restore;
    noteRestored(recording, { head, notes, conversation });
    if (!isCheckpointed) {
      if (branch) switchBranch(agent, branch.name, branch.from);
      takeCheckpoint(recording, {
        kind: 'restored',
        subject,
        author: 'action',
        written: trees.map(({ changes }) => changes),
      });
    }
  }
  writeDocument(agent.file('operations.json'), journal.operations, true);
  const files = trees.flatMap(({ changes }) => changes.map(({ path }) => path)).slice(0, MAX_LOGGED_ITEMS);
  if (!readEnd(agent.audit, 65_536).includes(id))
    logOperation(recording, { event, to: restore?.head, message, files, operation: id });
  recording.flush();
  remove(agent.journal);
}

/** Writes the files and records the result: all of it, or none. */
export function carryOut(recording: Recording, draft: Omit<Journal, 'version' | 'id'>): void {
  const { agent } = recording;
  const journal: Journal = { version: 1, id: crypto.randomUUID(), ...draft };
  recording.flush();
  makeFolder(journalFolder(agent.root));
  writeDocument(agent.journal, journal, true);
  try {
    writeTrees(agent, journal);
    conclude(recording, journal, false);
  } catch (error) {
    throw new Refusal(
      'restore_unfinished',
      `It stopped part-way: ${messageOf(error)}`,
      'What was there before is saved. Mend the cause, and the next command finishes the job.',
    );
  }
}

/** Someone may have edited the half-written files since, so they are saved once more. */
function saveAgain(recording: Recording, journal: Journal): void {
  const { agent, config } = recording;
  const trees = journal.trees.map((part) => treeOf(agent, part));
  const states = trees.map((tree, at) => {
    const state = snapshot(tree, { ...config, include: journal.trees[at]?.changes.map(({ path }) => path) });
    writeRef(tree, `refs/interrupted/${state.tree}`, state.tree);
    return state;
  });
  if (!journal.restore) return;
  const subject = `safety] before finishing an interrupted ${journal.event}`;
  takeCheckpoint(recording, { kind: 'safety', subject, author: 'action', trees: states });
}

export function finishRestore(agent: AgentPaths): void {
  if (!existsSync(agent.journal)) return;
  withRecording(agent, (recording) => {
    // With the lock in hand, a journal that is still there belongs to a process that is gone.
    const journal = readDocument(agent.journal, JournalSchema);
    if (!journal) return;
    const safety = journal.restore?.safety ?? Number.POSITIVE_INFINITY;
    const isCheckpointed = readLedger(agent).some(({ id, kind }) => kind === 'restored' && id > safety);
    if (!isCheckpointed) {
      saveAgain(recording, journal);
      writeTrees(agent, journal);
    }
    conclude(recording, journal, isCheckpointed);
  });
}

export function finishRestores(root: string): void {
  for (const file of listFolder(journalFolder(root)).filter((name) => name.endsWith('.json'))) {
    try {
      finishRestore(new AgentPaths(root, file.slice(0, -'.json'.length)));
    } catch {
      // It must not block work on other agents. `status` warns of it, and the next action on this agent gives the cause.
    }
  }
}
