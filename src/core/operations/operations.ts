import * as v from 'valibot';
import { readDocument } from '../../data/store/documents';
import type { AgentPaths } from '../../data/store/paths';
import { TargetSchema } from '../../domain/agent';
import { ChangeSchema, TreeStateSchema } from '../../domain/checkpoint';

/** The way back from a restore: the checkpoint that was saved just before it. */
const RestoreSchema = v.object({
  kind: v.literal('restore'),
  label: v.string(),
  checkpoint: v.number(),
  files: v.boolean(),
  conversation: v.boolean(),
});

/** The way back from a merge: the changes that reverse it in the project. */
const MergeSchema = v.object({
  kind: v.literal('merge'),
  label: v.string(),
  project: TargetSchema,
  changes: v.array(ChangeSchema),
  /** The project's HEAD at the time. */
  head: v.optional(v.string()),
  merged: v.nullable(TreeStateSchema),
});
export type MergeOperation = v.InferOutput<typeof MergeSchema>;

const OperationSchema = v.variant('kind', [RestoreSchema, MergeSchema]);
export type Operation = v.InferOutput<typeof OperationSchema>;

export const OperationsSchema = v.object({
  version: v.literal(1),
  undo: v.array(OperationSchema),
  redo: v.array(OperationSchema),
  /** The agent's worktree as it was last merged. The next merge brings only what came after. */
  merged: v.nullable(TreeStateSchema),
});
export type Operations = v.InferOutput<typeof OperationsSchema>;

/** A new operation, or a step through the earlier ones. */
export type Direction = 'do' | 'undo' | 'redo';

export function readOperations(agent: AgentPaths): Operations {
  return (
    readDocument(agent.file('operations.json'), OperationsSchema) ?? { version: 1, undo: [], redo: [], merged: null }
  );
}

export function afterStep(operations: Operations, direction: Direction, wayBack: Operation): Operations {
  const { undo, redo } = operations;
  if (direction === 'undo') return { ...operations, undo: undo.slice(0, -1), redo: [...redo, wayBack] };
  return { ...operations, undo: [...undo, wayBack], redo: direction === 'redo' ? redo.slice(0, -1) : [] };
}
