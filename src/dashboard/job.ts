import * as v from 'valibot';
import { PlanSchema } from '../domain/plan';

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
