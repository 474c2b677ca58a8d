import * as v from 'valibot';

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(1));

const BacklogSchema = v.strictObject({
  threshold: count,
  /** Who works on the shared tasks. Without it, the agent that added the last one does. */
  agent: v.optional(v.pipe(v.string(), v.nonEmpty())),
});
export type BacklogConfig = v.InferOutput<typeof BacklogSchema>;

export const AUTOMATION_CONFIG = {
  backlog: v.optional(BacklogSchema),
  leaseSeconds: v.optional(count, 1800),
};
