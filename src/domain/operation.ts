import * as v from 'valibot';
import { TargetSchema } from './agent';
import { ChangeSchema } from './checkpoint';

/** The agent's files, its conversation or both were set to those of a checkpoint. */
const RestoreEffectSchema = v.object({
  type: v.literal('restore'),
  /** The checkpoint that was saved just before. */
  safety: v.number(),
  files: v.boolean(),
  conversation: v.boolean(),
  /** It took back one earlier operation, and left what came after that one. */
  isSelective: v.optional(v.boolean()),
});
export type RestoreEffect = v.InferOutput<typeof RestoreEffectSchema>;

/** A branch went from one commit to another. Without a branch, it was a detached HEAD. */
export const BranchMoveSchema = v.object({ branch: v.optional(v.string()), from: v.string(), to: v.string() });
export type BranchMove = v.InferOutput<typeof BranchMoveSchema>;

export function movedBack({ branch, from, to }: BranchMove): BranchMove {
  return { branch, from: to, to: from };
}

/** The project's checkout was changed: by a merge, or by taking one back. */
const MergeEffectSchema = v.object({
  type: v.literal('merge'),
  project: TargetSchema,
  /** What was written to its files, byte for byte. */
  changes: v.array(ChangeSchema),
  /** What was written to its index, for the changes that files alone cannot show to git. */
  indexChanges: v.optional(v.array(ChangeSchema), []),
  /** Its HEAD at the time. */
  head: v.optional(v.string()),
  /** The agent's whole work at the time, as git stores it. */
  work: v.optional(v.array(ChangeSchema)),
  /** The commit that was made, or taken back. */
  commit: v.optional(BranchMoveSchema),
  /** What git's hooks made of the work in that commit. */
  hookChanges: v.optional(v.array(ChangeSchema)),
});
export type MergeEffect = v.InferOutput<typeof MergeEffectSchema>;

/** The agent went to the trash, or came back from it. */
const TrashEffectSchema = v.object({
  type: v.picklist(['trash', 'untrash']),
  /** Its folder in the trash. */
  item: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  wasForced: v.boolean(),
});
export type TrashEffect = v.InferOutput<typeof TrashEffectSchema>;

/** One line of the workspace's log of operations. No line is ever changed: an undo is one more line. */
export const OperationSchema = v.object({
  version: v.literal(1),
  id: v.string(),
  ts: v.number(),
  kind: v.picklist(['rollback', 'merge', 'rm', 'undo', 'redo']),
  agent: v.string(),
  /** Tells apart two agents that had the same name. */
  agentId: v.string(),
  /** What was done, as in "rolled back to turn 3". An undo and a redo repeat that of the operation they are about. */
  label: v.string(),
  /** The operation that this one takes back. */
  reverts: v.optional(v.string()),
  effect: v.variant('type', [RestoreEffectSchema, MergeEffectSchema, TrashEffectSchema]),
});
export type Operation = v.InferOutput<typeof OperationSchema>;

/** An operation as `history` shows it. */
export interface HistoryEntry extends Pick<Operation, 'id' | 'ts' | 'kind' | 'agent'> {
  summary: string;
  undone: boolean;
}

/** What an operation is called before it has an id, a time and an effect. */
export type OperationName = Pick<Operation, 'kind' | 'label' | 'reverts'>;

export function summaryOf({ kind, label }: OperationName): string {
  if (kind === 'undo') return `undid: ${label}`;
  return kind === 'redo' ? `redid: ${label}` : label;
}

/** Taking back an undo is a redo. */
export function reversalOf({ id, kind, label }: Operation): OperationName {
  return { kind: kind === 'undo' ? 'redo' : 'undo', label, reverts: id };
}

/**
 * An operation is undone while the one that took it back is not undone itself.
 *
 *     1 merge                       none
 *     2 undo, reverts 1             1 is undone
 *     3 redo, reverts 2             2 is undone, so 1 holds again
 *     4 undo, reverts 3             3 and 1 are undone
 */
export function undoneIds(operations: readonly Operation[]): Set<string> {
  const undone = new Set<string>();
  for (const { id, reverts } of operations.toReversed()) if (reverts && !undone.has(id)) undone.add(reverts);
  return undone;
}

/** The newest of the undos and redos that go back to `operation`, or else itself. Above, that is 4 for each of them. */
export function latestInChain(operations: readonly Operation[], operation: Operation): Operation {
  return operations.reduce((latest, next) => (next.reverts === latest.id ? next : latest), operation);
}

/** What a plain `undo` and a plain `redo` would take back, for one agent's operations. The last of each is next. */
export function stacksOf(operations: readonly Operation[]): Record<'undo' | 'redo', Operation[]> {
  const stacks = { undo: [] as Operation[], redo: [] as Operation[] };
  for (const operation of operations) {
    const { kind, reverts } = operation;
    const [from, to] = kind === 'undo' ? (['undo', 'redo'] as const) : (['redo', 'undo'] as const);
    // As in an editor, doing something new leaves nothing to redo.
    stacks[from] = reverts ? stacks[from].filter(({ id }) => id !== reverts) : [];
    stacks[to].push(operation);
  }
  return stacks;
}
