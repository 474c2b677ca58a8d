import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { TargetSchema } from '../../domain/agent';
import { ChangeSchema, ConversationSchema, TreeStateSchema } from '../../domain/checkpoint';
import { GitPositionSchema } from '../../domain/git-state';
import { BranchMoveSchema, OperationSchema } from '../../domain/operation';
import { readDocument, writeDocument } from '../os/documents';
import { listFolder, makeFolder, remove } from '../os/files';
import { AgentPaths, journalFolder } from './paths';
import { UndoStacksSchema } from './undo-stacks';

const PartSchema = v.object({
  /** null is the agent's own folder. */
  target: v.nullable(TargetSchema),
  changes: v.array(ChangeSchema),
  /** Changes to single entries of the target's index. */
  indexChanges: v.optional(v.array(ChangeSchema), []),
  /** For an agent's own worktree: git's state before and after. */
  git: v.optional(v.object({ before: GitPositionSchema, after: GitPositionSchema })),
  commit: v.optional(BranchMoveSchema),
  /** What release 0.1 wrote in place of `git`. */
  head: v.optional(TreeStateSchema),
});
export type JournalPart = v.InferOutput<typeof PartSchema>;

/** All that a rollback, a merge, an undo or a redo is about to do. It is saved first, so that a kill loses nothing. */
const JournalSchema = v.object({
  version: v.literal(1),
  id: v.string(),
  /** The event and the message for the agent's log. */
  event: v.picklist(['rollback', 'undo', 'redo', 'merge']),
  message: v.string(),
  trees: v.array(PartSchema),
  /** What the log of operations gets at the end. */
  operation: v.optional(OperationSchema),
  /** What release 0.1 wrote in place of `operation`. */
  operations: v.optional(UndoStacksSchema),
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

/** Release 0.1 replays each `.json` here over whatever is on disk, so ours have another ending. */
const ENDINGS = /\.(journal|json)$/;

/** All journals share a folder, so that any command finds one with a single look. */
function pathsOf({ root, name }: AgentPaths): [string, string] {
  return [join(journalFolder(root), `${name}.journal`), join(journalFolder(root), `${name}.json`)];
}

export function hasJournal(agent: AgentPaths): boolean {
  return pathsOf(agent).some((path) => existsSync(path));
}

export function agentsWithJournal(root: string): AgentPaths[] {
  const files = listFolder(journalFolder(root)).filter((file) => ENDINGS.test(file));
  return files.map((file) => new AgentPaths(root, file.replace(ENDINGS, '')));
}

export function readJournal(agent: AgentPaths): Journal | undefined {
  const [ours, older] = pathsOf(agent);
  return readDocument(ours, JournalSchema) ?? readDocument(older, JournalSchema);
}

export function writeJournal(agent: AgentPaths, journal: Journal): void {
  makeFolder(journalFolder(agent.root), 0o700);
  writeDocument(pathsOf(agent)[0], journal, true);
}

export function removeJournal(agent: AgentPaths): void {
  for (const path of pathsOf(agent)) remove(path);
}
