import * as v from 'valibot';
import { type Problem, ProblemSchema, Refusal, refuse } from './refusal';
import { listSome } from './text';

const PlanFileSchema = v.object({
  action: v.picklist(['restore', 'delete', 'add', 'change', 'keep', 'conflict']),
  path: v.string(),
  /** The folder that `path` is in. */
  root: v.string(),
  /** Why it deserves a look, or why it is left alone. */
  note: v.optional(v.string()),
});
export type PlanFile = v.InferOutput<typeof PlanFileSchema>;

/** What an action would do. `--dry-run`, the question at a terminal and the dashboard's dialog all show this. */
export const PlanSchema = v.object({
  title: v.string(),
  lines: v.array(v.string()),
  files: v.array(PlanFileSchema),
  /** The way back, shown below the files. */
  closing: v.optional(v.string()),
  /** Why it cannot go ahead without `--force` or `--keep`. */
  blocked: v.optional(ProblemSchema),
  /** Only its files in conflict block it, and the input `keepConflicts` leaves them. */
  canKeepConflicts: v.optional(v.boolean()),
  /** Stands for the contents that `files` were planned with. */
  fingerprint: v.optional(v.string()),
  /** Its lines hold what strangers wrote, so the dashboard takes a yes only once their end was on screen. */
  mustBeRead: v.optional(v.boolean()),
  nothingToDo: v.optional(v.boolean()),
  /** More fields for the JSON result of `--dry-run`. */
  data: v.optional(v.record(v.string(), v.unknown())),
});
export type Plan = v.InferOutput<typeof PlanSchema>;

export interface Outcome {
  message: string;
  /** Commands that make sense next. */
  next?: string[];
  /** It ran to its end, but what it found or did calls for exit status 1. */
  failed?: boolean;
  /** More fields for the JSON result. */
  data?: Record<string, unknown>;
}

/** What an operation finds that it would do. An action puts it into words, as a plan or as a result. */
export interface Preview {
  files: PlanFile[];
  /** The result repeats these, since `--yes` skips the plan. */
  warnings: string[];
  blocked?: Problem;
  fingerprint?: string;
}

/** Says what an operation would now do that the user did not see in the plan that they approved. */
export function changeSince(
  approved: Plan,
  { files, fingerprint }: Pick<Preview, 'files' | 'fingerprint'>,
): string | undefined {
  const key = ({ action, root, path, note }: PlanFile): string => JSON.stringify([action, root, path, note]);
  const seen = new Set(approved.files.map(key));
  const unseen = files.filter((file) => file.action !== 'keep' && !seen.has(key(file))).map(({ path }) => path);
  if (unseen.length) return `Changed since the preview: ${listSome(unseen)}.`;
  return approved.fingerprint === fingerprint ? undefined : 'Files changed since the preview.';
}

/** The last check before anything is written: the user saw all of it, and nothing stands in its way. */
export function requireApproved(approved: Plan | undefined, current: Preview): void {
  const change = approved && changeSince(approved, current);
  if (change) throw new Refusal('plan_changed', `${change} Nothing was written.`, 'Look at the new plan.');
  if (current.blocked) refuse(current.blocked);
}

/** A path is shown with its folder only where the plan touches more than one. */
export function planPaths({ files }: Plan): string[] {
  const manyRoots = files.some(({ root }) => root !== files[0]?.root);
  return files.map(({ root, path }) => (manyRoots ? `${root.split('/').slice(-2).join('/')}/${path}` : path));
}

export function planText(plan: Plan): string {
  const paths = planPaths(plan);
  const files = plan.files.map(
    ({ action, note }, at) => `  ${action.padEnd(9)}${paths[at]}${note ? `  (${note})` : ''}`,
  );
  const closing = plan.blocked ? [plan.blocked.message, plan.blocked.hint] : [plan.closing];
  return [plan.title, ...plan.lines, ...files, ...closing].filter((line) => line !== undefined).join('\n');
}
