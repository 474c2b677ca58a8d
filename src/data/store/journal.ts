import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import * as v from 'valibot';
import { TargetSchema } from '../../domain/agent';
import { ChangeSchema, ConversationSchema } from '../../domain/checkpoint';
import { GitPositionSchema } from '../../domain/git-state';
import { BranchMoveSchema, OperationSchema } from '../../domain/operation';
import { readDocument, writeDocument } from '../os/documents';
import { listFolder, makeFolder, remove } from '../os/files';
import { journalOfVersion1, OLDER_ENDING } from './migrate/journal';
import { orVersion1 } from './migrate/upgrade';
import { AgentPaths, journalFolder } from './paths';

const PartSchema = v.object({
  /** null is the agent's own folder. */
  target: v.nullable(TargetSchema),
  changes: v.array(ChangeSchema),
  /** Changes to single entries of the target's index. */
  indexChanges: v.array(ChangeSchema),
  /** For an agent's own worktree: git's state before, where that is known, and after. */
  git: v.optional(v.object({ before: v.optional(GitPositionSchema), after: GitPositionSchema })),
  commit: v.optional(BranchMoveSchema),
});
export type JournalPart = v.InferOutput<typeof PartSchema>;

/** All that a rollback, a merge, an undo or a redo is about to do. It is saved first, so that a kill loses nothing. */
const JournalSchema = v.object({
  version: v.literal(2),
  trees: v.array(PartSchema),
  /** What the log of operations gets at the end. */
  operation: OperationSchema,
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

const ENDING = '.journal';

/** All journals share a folder, so that any command finds one with a single look. */
function pathsOf({ root, name }: AgentPaths): [string, string] {
  return [join(journalFolder(root), name + ENDING), join(journalFolder(root), name + OLDER_ENDING)];
}

export function hasJournal(agent: AgentPaths): boolean {
  return pathsOf(agent).some((path) => existsSync(path));
}

export function agentsWithJournal(root: string): AgentPaths[] {
  const files = listFolder(journalFolder(root)).map(parse);
  return files
    .filter(({ ext }) => ext === ENDING || ext === OLDER_ENDING)
    .map(({ name }) => new AgentPaths(root, name));
}

export function readJournal(agent: AgentPaths): Journal | undefined {
  const path = pathsOf(agent).find((each) => existsSync(each));
  return path ? readDocument(path, orVersion1(JournalSchema, journalOfVersion1(agent)), 2) : undefined;
}

export function writeJournal(agent: AgentPaths, journal: Journal): void {
  makeFolder(journalFolder(agent.root), 0o700);
  writeDocument(pathsOf(agent)[0], journal, true);
}

export function removeJournal(agent: AgentPaths): void {
  for (const path of pathsOf(agent)) remove(path);
}
