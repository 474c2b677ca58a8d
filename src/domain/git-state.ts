import * as v from 'valibot';

const objectId = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));

/** Stage 0 is a plain entry, and 1 to 3 are the sides of a conflict. A null entry is a staged deletion. */
const IndexEntrySchema = v.object({ path: v.string(), stage: v.number(), entry: v.nullable(v.string()) });
export type IndexEntry = v.InferOutput<typeof IndexEntrySchema>;

const StashSchema = v.object({ commit: objectId, subject: v.string() });
export type Stash = v.InferOutput<typeof StashSchema>;

/** What git knows about a checkout, beside its HEAD and its files. */
export const GitStateSchema = v.object({
  version: v.literal(1),
  /** Where the index differs from HEAD. */
  staged: v.array(IndexEntrySchema),
  /** The paths of `git add --intent-to-add`. */
  intended: v.array(v.string()),
  /** Newest first. */
  stash: v.array(StashSchema),
  /** Of an agent's own worktree: the files in its git folder that hold a rebase, a merge or the like, in base64. */
  files: v.record(v.string(), v.string()),
  /** The tip of the branch that we made for the worktree. */
  ownTip: v.nullable(objectId),
  /** The tips of the branches that the agent made there. */
  madeBranches: v.record(v.string(), objectId),
});
export type GitState = v.InferOutput<typeof GitStateSchema>;

/** All that a rollback sets in an agent's own worktree, beside its files. */
export const GitPositionSchema = v.object({
  head: objectId,
  /** Without one, HEAD is detached. */
  branch: v.optional(v.string()),
  /** The branches to set. null deletes one. */
  tips: v.record(v.string(), v.nullable(objectId)),
  /** The tree that the index starts from, where that is not HEAD's. */
  indexTree: v.optional(objectId),
  staged: GitStateSchema.entries.staged,
  intended: GitStateSchema.entries.intended,
  /** Left out where they are not known. */
  files: v.optional(GitStateSchema.entries.files),
  /** The agent's own stashes. */
  stash: GitStateSchema.entries.stash,
});
export type GitPosition = v.InferOutput<typeof GitPositionSchema>;
