import * as v from 'valibot';
import { TargetSchema } from '../../../domain/agent';
import { ChangeSchema, inverse } from '../../../domain/checkpoint';
import { type Operation, stacksOf } from '../../../domain/operation';
import { digest } from '../../os/digest';
import { readDocument } from '../../os/documents';
import { statOf } from '../../os/files';
import { hasOperation } from '../operation-log';
import type { AgentPaths } from '../paths';
import { agentIdOf } from '../spec';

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

export const UndoStacksSchema = v.object({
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
function operationsInStacks(agent: AgentPaths, { undo, redo }: UndoStacks, ts: number): Operation[] {
  const agentId = agentIdOf(agent);
  const operationOf = (entry: StackEntry, place: string): Operation => ({
    version: 1,
    id: digest([agentId, place, entry]).slice(0, 8),
    ts,
    kind: entry.kind === 'merge' ? 'merge' : 'rollback',
    agent: agent.name,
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

function readStacks(agent: AgentPaths): Operation[] {
  const path = agent.file('operations.json');
  const stats = statOf(path);
  const stacks = stats && readDocument(path, UndoStacksSchema);
  return stacks ? operationsInStacks(agent, stacks, Math.round(stats.mtimeMs)) : [];
}

export function readUndoStacks(agent: AgentPaths): Operation[] {
  return readStacks(agent).filter(({ id }) => !hasOperation(agent.root, id));
}

/** What takes the saved stacks to `after`. If they are there already, one of theirs moves to the log. */
export function operationLeadingTo(agent: AgentPaths, after: UndoStacks, message: string): Operation | undefined {
  const { undo, redo } = stacksOf(readStacks(agent));
  const isSaved = after.undo.length === undo.length;
  const isUndo = message.startsWith('undid:');
  const made = stacksOf(operationsInStacks(agent, after, Date.now()))[isUndo ? 'redo' : 'undo'].at(-1);
  if (!made) return undefined;
  if (isUndo) return isSaved ? made : { ...made, reverts: undo.at(-1)?.id };
  const isRedo = message.startsWith('redid:') || after.redo.length > 0;
  return isRedo ? { ...made, kind: 'redo', reverts: isSaved ? 'gone' : redo.at(-1)?.id } : made;
}
