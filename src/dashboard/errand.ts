import * as v from 'valibot';
import { PlanSchema } from '../domain/plan';
import { ProcessRefSchema } from '../domain/process';
import type { PlanReply, Reply } from '../domain/request';
import type { AtTerminal } from '../domain/terminal-command';

/** An action that the dashboard hands to a `dispatch` process. */
export const ErrandSchema = v.object({
  workspace: v.object({ root: v.string(), checkout: v.optional(v.string()) }),
  action: v.string(),
  input: v.record(v.string(), v.unknown()),
  asText: v.optional(v.looseObject({})),
  startedAt: v.number(),
  /** The process that has the message before this one, for the same agent. */
  after: v.optional(ProcessRefSchema),
  /** The ids of the notes that hold its text. */
  uses: v.optional(v.pipe(v.array(v.string()), v.readonly())),
  approved: v.optional(PlanSchema),
});
export type Errand = v.InferOutput<typeof ErrandSchema>;

/** That process takes one of these calls, and ends. */
export interface ErrandCalls {
  plan(errand: Errand): Promise<PlanReply>;
  apply(errand: Errand): Promise<Reply>;
}

export interface DashboardCalls {
  progress(text: string): void;
  atTerminal: AtTerminal;
}
