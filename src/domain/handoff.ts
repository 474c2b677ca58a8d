import * as v from 'valibot';
import { ProblemSchema } from './refusal';
import { formatDuration } from './text';

export const HANDOFF_PATH = 'context/current-state.md';
export const TOKEN_BUDGET = 2000;
export const BYTES_PER_TOKEN = 4;
export const MAX_HANDOFF_BYTES = 1024 * 1024;

export const FailedSaveSchema = v.object({ ...ProblemSchema.entries, at: v.number() });
/** A save that did not reach the remote, and when. */
export type FailedSave = v.InferOutput<typeof FailedSaveSchema>;

/** What is known of a project's hand-off without asking its remote. */
export interface HandoffStatus {
  /** The file to open in an editor. */
  path: string;
  /** With no BOM and with LF line ends. */
  text: string;
  /** Epoch milliseconds of its `Updated:` line. null where that cannot be read. */
  updatedAt: number | null;
  bytes: number;
  tokens: number;
  /** It has no uncommitted edit. */
  saved: boolean;
  /** The remote held every commit of it at the last contact. null in a repo with no remote. */
  pushed: boolean | null;
  /** As in `origin/main`. */
  upstream: string | null;
  failure: FailedSave | null;
}

export function tokensOf(text: string): number {
  return Math.ceil(new TextEncoder().encode(text).length / BYTES_PER_TOKEN);
}

export function ageText(updatedAt: number | null, now: number): string {
  return updatedAt === null ? 'of unknown age' : `updated ${formatDuration(now - updatedAt)} ago`;
}

export function syncText({ saved, pushed, upstream }: HandoffStatus): string {
  if (!saved) return 'has unsaved edits';
  if (pushed === null) return 'saved (this repo has no remote)';
  return pushed ? `saved and pushed to ${upstream ?? 'a remote'}` : 'saved, but not pushed';
}
