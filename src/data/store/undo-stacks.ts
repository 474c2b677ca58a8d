import { hash } from 'node:crypto';
import * as v from 'valibot';
import { TargetSchema } from '../../domain/agent';
import { ChangeSchema, inverse } from '../../domain/checkpoint';
import type { Operation } from '../../domain/operation';
import { readDocument } from '../os/documents';
import { statOf } from '../os/files';
import type { AgentPaths } from './paths';

/** Release 0.1 kept an undo and a redo stack for each agent, in `operations.json`. They read as operations. */

/** Each entry says how to take back what was done. */
const EntrySchema = v.variant('kind', [
  v.object({
    kind: v.literal('restore'),
    label: v.string(),
    checkpoint: v.number(),
    files: v.boolean(),
    conversation: v.boolean(),
  }),
  v.object({
    kind: v.literal('merge'),
    label: v.string(),
    project: TargetSchema,
    changes: v.array(ChangeSchema),
    head: v.optional(v.string()),
  }),
]);
type StackEntry = v.InferOutput<typeof EntrySchema>;

export const UndoStacksSchema = v.looseObject({
  version: v.literal(1),
  undo: v.array(EntrySchema),
  redo: v.array(EntrySchema),
});
type UndoStacks = v.InferOutput<typeof UndoStacksSchema>;

function effectOf(entry: StackEntry): Operation['effect'] {
  if (entry.kind === 'restore') {
    return { type: 'restore', safety: entry.checkpoint, files: entry.files, conversation: entry.conversation };
  }
  const { project, changes, head } = entry;
  return { type: 'merge', project, changes: changes.map(inverse), indexChanges: [], head };
}

/** Operations that leave these same stacks. The stacks kept no times, so all get `ts`. */
export function operationsInStacks(
  agent: string,
  agentId: string,
  { undo, redo }: UndoStacks,
  ts: number,
): Operation[] {
  const operationOf = (entry: StackEntry, place: string): Operation => ({
    version: 1,
    id: hash('sha1', JSON.stringify([agentId, place, entry])).slice(0, 8),
    ts,
    kind: entry.kind === 'merge' ? 'merge' : 'rollback',
    agent,
    agentId,
    label: entry.label,
    effect: effectOf(entry),
  });
  // An entry to redo stands for two operations: the first one, of which only the label is left, and its undo.
  const undone = redo.map((entry, at) => operationOf(entry, `undone ${at}`));
  const undos = redo.map((entry, at): Operation => {
    return { ...operationOf(entry, `redo ${at}`), kind: 'undo', reverts: undone[at]?.id };
  });
  return [...undo.map((entry, at) => operationOf(entry, `undo ${at}`)), ...undone.toReversed(), ...undos];
}

export function readUndoStacks(agent: AgentPaths, agentId: string): Operation[] {
  const path = agent.file('operations.json');
  const stacks = readDocument(path, UndoStacksSchema);
  return stacks ? operationsInStacks(agent.name, agentId, stacks, Math.round(statOf(path)?.mtimeMs ?? 0)) : [];
}
