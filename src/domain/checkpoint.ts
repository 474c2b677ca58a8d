import * as v from 'valibot';
import type { Problem } from './refusal';

const objectId = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));

/** One folder at one moment. */
export const TreeStateSchema = v.object({
  tree: objectId,
  /** What it does not hold, and why. A nested repo's path ends with a slash. */
  skipped: v.array(v.object({ path: v.string(), why: v.string() })),
  /** Permission bits that git's two file modes and `umask` do not tell. */
  modes: v.array(v.tuple([v.string(), v.number()])),
  umask: v.optional(v.number()),
  /** The git tree with its small ignored files, and a list of the others. */
  ignored: v.optional(objectId),
  /** Files in `tree` that no diff shows: secrets that git has stopped ignoring, and ignored files that a restore saved. */
  hidden: v.optional(v.array(v.string())),
  /** In a shared target: when each file that is new in this snapshot last changed. */
  changedAt: v.optional(v.array(v.tuple([v.string(), v.number()]))),
  /** Where a target's own HEAD stood. */
  head: v.optional(objectId),
  branch: v.optional(v.string()),
  /** The commit that each of its submodules stood on, by path. */
  submodules: v.optional(v.record(v.string(), objectId)),
  /** The id of the rest of git's state, which is stored apart. */
  git: v.optional(objectId),
  /** For an agent's own worktree, at its start: the branch that the project was on. */
  projectBranch: v.optional(v.string()),
  /** Release 0.1 kept no git state but this: the tree that was staged just before a rollback. */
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
  /** The harness that wrote it, in a checkpoint from before the agent was continued in another. */
  harness: v.optional(v.string()),
  /** The agent was branched with the prompts alone, and gets no more of this conversation by going back to it. */
  promptsOnly: v.optional(v.boolean()),
});
export type Conversation = v.InferOutput<typeof ConversationSchema>;

/** A file in a tree: git's mode, a space, and the blob's id. null is no file. */
const EntrySchema = v.nullable(v.string());
export type Entry = v.InferOutput<typeof EntrySchema>;

export function modeOf(entry: string): string {
  return entry.slice(0, entry.indexOf(' '));
}

export function blobOf(entry: string): string {
  return entry.slice(entry.indexOf(' ') + 1);
}

export function isRegularFile(entry: Entry): entry is `100${string}` {
  return entry?.startsWith('100') === true;
}

/** The commit that a submodule or another nested repo stands on. */
export function isGitlink(entry: Entry): entry is `160000 ${string}` {
  return entry?.startsWith('160000') === true;
}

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
  /** When the harness began to run the user's Stop hooks, which can write anywhere, as a formatter does. */
  stopHooksAt: v.optional(v.number()),
  conversation: v.nullable(ConversationSchema),
  /** `gc` took its target snapshots. */
  dropped: v.optional(v.boolean()),
});
export type Checkpoint = v.InferOutput<typeof CheckpointSchema>;

/** How users name a checkpoint. The letter tells it from a turn's number. */
export type CheckpointId = `c${number}`;

/** A place to go back to: the end of a turn, the start (null), or any checkpoint by its id. */
export type Point = number | null | CheckpointId;

export function checkpointId({ id }: Pick<Checkpoint, 'id'>): CheckpointId {
  return `c${id}`;
}

export function usualMode(executable: boolean, umask: number): number {
  return (executable ? 0o777 : 0o666) & ~umask;
}

/** Looks up the permission bits of the files in `state`. */
export function modesIn({ modes, umask }: TreeState): (path: string, entry: Entry) => number | undefined {
  let unusual: Map<string, number> | undefined;
  return (path, entry) => {
    if (!isRegularFile(entry) || umask === undefined) return undefined;
    unusual ??= new Map(modes);
    return unusual.get(path) ?? usualMode(modeOf(entry) === '100755', umask);
  };
}

export function inverse({ path, from, to, fromMode, toMode }: Change): Change {
  return { path, from: to, to: from, fromMode: toMode, toMode: fromMode };
}

export function isAtOrUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Why a branch skips a file that its source held. */
export const IS_PRIVATE = 'git ignored it';

export function whySkipped(path: string, ...states: TreeState[]): string | undefined {
  for (const { skipped } of states) {
    const hit = skipped.find((skip) => isAtOrUnder(path, skip.path) || skip.path === `${path}/`);
    if (hit) return hit.why;
  }
  return undefined;
}

/** The checkpoint at a point. A turn that was cut short ends at the last one taken in it. */
export function checkpointOf(checkpoints: readonly Checkpoint[], turn: Point): Checkpoint | undefined {
  if (typeof turn === 'string') return checkpoints.find((found) => checkpointId(found) === turn && found.commit);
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

export function withoutRepo(name: string): Problem {
  return {
    code: 'no_checkpoints',
    message: `${name} has no repo of its own, so it has no checkpoints. The oldest workspaces kept one repo for all agents, where going back would undo the others' work too.`,
    hint: 'Its timeline can still be read with `mission-control log`. Recover single files from the root repo with git.',
  };
}
