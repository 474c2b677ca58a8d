import * as v from 'valibot';
import { OutcomeSchema, PlanSchema } from '../domain/plan';
import { ProblemSchema } from '../domain/refusal';
import { TerminalCommandSchema } from '../domain/terminal-command';

/** What the dashboard writes to the process that runs an action for it. */
export const JobSchema = v.object({
  workspace: v.object({ root: v.string(), checkout: v.optional(v.string()) }),
  action: v.string(),
  input: v.record(v.string(), v.unknown()),
  step: v.picklist(['plan', 'apply']),
  /** The ids of the notes that hold its text. */
  uses: v.optional(v.pipe(v.array(v.string()), v.readonly())),
  approved: v.optional(PlanSchema),
});
export type Job = v.InferOutput<typeof JobSchema>;

/** What that process writes back. */
export const JobLineSchema = v.union([
  v.object({ progress: v.string() }),
  /** The action waits until this has been run. */
  v.object({ command: TerminalCommandSchema }),
  v.object({ problem: ProblemSchema }),
  v.object({ outcome: OutcomeSchema }),
  v.object({ plan: v.optional(PlanSchema) }),
]);
export type JobLine = v.InferOutput<typeof JobLineSchema>;
