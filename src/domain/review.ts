import * as v from 'valibot';
import type { AgentRef } from './agent';

/** An agent's work, as the dashboard shows it. */

export interface WorkSummary {
  files: number;
  added: number;
  removed: number;
  /** How many files a merge would still bring. null where there is nothing to merge into, or it cannot be told now. */
  unmerged: number | null;
}

export interface ReviewedFile {
  /** The worktree or other folder that `path` is in. */
  folder: string;
  path: string;
  added: number;
  removed: number;
  isMerged: boolean;
  /** Its part of the patch. */
  text: string;
}

export interface Review {
  agent: AgentRef;
  files: readonly ReviewedFile[];
  /** Why the work could not be read. */
  problem?: string;
}

export interface FileRef {
  folder: string;
  path: string;
}

export interface LineTurns extends FileRef {
  /** For each line of the file, the turn that wrote it, or null if none did. */
  turns: readonly (number | null)[];
}

export const LineCommentSchema = v.object({
  path: v.string(),
  /** Missing for a comment on the whole file. */
  number: v.optional(v.number()),
  isRemoved: v.boolean(),
  /** The line as it was when the comment was written. */
  code: v.string(),
  text: v.string(),
});
export type LineComment = v.InferOutput<typeof LineCommentSchema>;

const MOST_CODE = 200;

export function commentText({ path, number, isRemoved, code, text }: LineComment): string {
  if (number === undefined) return `${path}\n${text}`;
  return `${path}:${number}${isRemoved ? ' (a line that you removed)' : ''}\n> ${code.slice(0, MOST_CODE)}\n${text}`;
}

/** All the comments of a review, as one message for the agent. */
export function reviewMessage(comments: readonly LineComment[]): string {
  return ['I reviewed your work. Please address these comments.', ...comments.map(commentText)].join('\n\n');
}
