import * as v from 'valibot';

const objectId = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));

/** One folder at one moment. */
export const TreeStateSchema = v.object({
  tree: objectId,
  /** What it does not hold, and why. A nested repo's path ends with a slash. */
  skipped: v.array(v.object({ path: v.string(), why: v.string() })),
  /** Permission bits that git's two file modes and `umask` do not tell. */
  modes: v.array(v.tuple([v.string(), v.number()])),
  umask: v.optional(v.number()),
  /** Where a target's own HEAD stood. */
  head: v.optional(objectId),
  branch: v.optional(v.string()),
  /** What was staged in an owned worktree, kept when a rollback is about to reset its index. */
  staged: v.optional(objectId),
});
export type TreeState = v.InferOutput<typeof TreeStateSchema>;

/** A place in a harness's transcript. */
export const ConversationSchema = v.object({
  file: v.string(),
  /** How long the file was. */
  bytes: v.optional(v.number()),
  /** The harness's own name for the place, where a length is not enough. */
  mark: v.optional(v.string()),
  /** Set when `file` is a cut that we made: the transcript that it was cut from. */
  origin: v.optional(v.string()),
});
export type Conversation = v.InferOutput<typeof ConversationSchema>;

/** A file in a tree: git's mode, a space, and the blob's id. null is no file. */
const EntrySchema = v.nullable(v.string());
export type Entry = v.InferOutput<typeof EntrySchema>;

export const ChangeSchema = v.object({
  path: v.string(),
  from: EntrySchema,
  to: EntrySchema,
  /** Permission bits before and after, where they are known. */
  fromMode: v.optional(v.number()),
  toMode: v.optional(v.number()),
});
export type Change = v.InferOutput<typeof ChangeSchema>;

/** `between` is the gap between two turns of one prompt. */
export const AuthorSchema = v.picklist(['agent', 'others', 'between', 'unclear', 'action']);
export type Author = v.InferOutput<typeof AuthorSchema>;

export const CheckpointSchema = v.object({
  version: v.literal(1),
  id: v.number(),
  kind: v.picklist(['start', 'prompt', 'turn', 'manual', 'stop', 'safety', 'restored']),
  at: v.number(),
  /** The turn that the agent stood on; null is the start. */
  turn: v.nullable(v.number()),
  /** Whose changes lie between the checkpoint before and this one. */
  author: AuthorSchema,
  commit: v.nullable(objectId),
  /** The agent's folder, then each target. */
  trees: v.array(TreeStateSchema),
  /** For each tree, what an action wrote. */
  written: v.optional(v.array(v.array(ChangeSchema))),
  conversation: v.nullable(ConversationSchema),
  /** `gc` took its target snapshots. */
  dropped: v.optional(v.boolean()),
});
export type Checkpoint = v.InferOutput<typeof CheckpointSchema>;

export function usualMode(executable: boolean, umask: number): number {
  return (executable ? 0o777 : 0o666) & ~umask;
}

/** Looks up the permission bits of the files in `state`. */
export function modesIn({ modes, umask }: TreeState): (path: string, entry: Entry) => number | undefined {
  const unusual = new Map(modes);
  return (path, entry) =>
    entry?.startsWith('100') && umask !== undefined
      ? (unusual.get(path) ?? usualMode(entry.startsWith('100755'), umask))
      : undefined;
}

export function inverse({ path, from, to, fromMode, toMode }: Change): Change {
  return { path, from: to, to: from, fromMode: toMode, toMode: fromMode };
}

export function isAtOrUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

export function whySkipped(path: string, ...states: TreeState[]): string | undefined {
  for (const { skipped } of states) {
    const hit = skipped.find((skip) => isAtOrUnder(path, skip.path) || skip.path === `${path}/`);
    if (hit) return hit.why;
  }
  return undefined;
}

/** The checkpoint at the end of a turn, or at the start. A turn that was cut short ends at the last one taken in it. */
export function checkpointOf(checkpoints: readonly Checkpoint[], turn: number | null): Checkpoint | undefined {
  if (turn === null) return checkpoints.find(({ kind }) => kind === 'start');
  const inTurn = checkpoints.filter((checkpoint) => checkpoint.turn === turn && checkpoint.commit);
  return (
    inTurn.findLast(({ kind }) => kind === 'turn') ??
    inTurn.findLast(({ kind, author }) => author === 'agent' && (kind === 'stop' || kind === 'safety'))
  );
}

/** A target that was added later counts as unchanged until its first snapshot. */
export function stateAt(checkpoints: readonly Checkpoint[], at: Checkpoint, tree: number): TreeState | undefined {
  return at.trees[tree] ?? checkpoints.find(({ id, trees }) => id > at.id && trees[tree])?.trees[tree];
}

/** Where the turn that `end` closes began, passing over checkpoints that were taken in the middle of it. */
export function turnBase(checkpoints: readonly Checkpoint[], end: Checkpoint): Checkpoint {
  const isInside = ({ turn, author, kind }: Checkpoint): boolean =>
    turn === end.turn && author === 'agent' && kind !== 'turn';
  return checkpoints.findLast((checkpoint) => checkpoint.id < end.id && !isInside(checkpoint)) ?? end;
}
