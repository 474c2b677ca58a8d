import * as v from 'valibot';
import { SandboxSchema } from '../agent';
import { ChecksSchema } from '../check';
import { type Problem, ProblemSchema } from '../refusal';

const texts = v.array(v.string());
const commit = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));

const StageSchema = v.picklist(['plan', 'tests', 'implement', 'review', 'judge', 'recheck', 'push']);
export type Stage = v.InferOutput<typeof StageSchema>;

/** A finished step. */
const StageRecordSchema = v.object({
  stage: StageSchema,
  /** The attempt that it belongs to. A recheck has 0. */
  attempt: v.number(),
  harness: v.string(),
  agent: v.nullable(v.string()),
  cost: v.nullable(v.number()),
  ms: v.number(),
  failure: v.nullable(v.string()),
});
export type StageRecord = v.InferOutput<typeof StageRecordSchema>;

/** Where a story that was begun stands. */
const WorkSchema = v.object({
  stage: StageSchema,
  isRecheck: v.boolean(),
  base: commit,
  /** The commit that holds its tests. */
  tests: v.nullable(commit),
  testFiles: texts,
  /** Its tests failed before there was an implementation. */
  wasRed: v.boolean(),
  /** Its newest commit that broke no rule. */
  commit,
  feedback: v.string(),
  /** The end of what the failed checks printed, where the feedback has no room for it. */
  output: v.string(),
  /** Names the tests that failed in the last attempt. */
  failing: v.nullable(v.string()),
  review: v.string(),
  hasTests: v.boolean(),
  patterns: texts,
});
export type Work = v.InferOutput<typeof WorkSchema>;

const StorySchema = v.object({
  id: v.string(),
  title: v.string(),
  description: v.string(),
  criteria: texts,
  dependsOn: texts,
  priority: v.nullable(v.number()),
  /** The keys of the PRD that mean nothing to us. */
  extra: v.record(v.string(), v.unknown()),
  status: v.picklist(['pending', 'running', 'passed', 'skipped']),
  /** How many attempts have ended. */
  attempts: v.number(),
  /** Why it passed, or why it last failed. */
  verdict: v.nullable(v.string()),
  stages: v.array(StageRecordSchema),
  work: v.nullable(WorkSchema),
});
export type Story = v.InferOutput<typeof StorySchema>;

const RunSettingsSchema = v.object({
  project: v.string(),
  /** The PRD's path in the project, where it lies in it. */
  prdPath: v.nullable(v.string()),
  from: v.nullable(v.string()),
  checks: ChecksSchema,
  ladder: texts,
  reviewer: v.nullable(v.string()),
  maxAttempts: v.number(),
  maxStories: v.number(),
  maxCost: v.nullable(v.number()),
  checkMinutes: v.number(),
  stageMinutes: v.number(),
  push: v.boolean(),
  remote: v.string(),
  sandbox: v.nullable(SandboxSchema),
  temporal: v.nullable(
    v.object({ address: v.string(), namespace: v.string(), taskQueue: v.string(), remoteUrl: v.string() }),
  ),
  /** The prompts that the workspace overrides. */
  prompts: v.record(v.string(), v.string()),
});
export type RunSettings = v.InferOutput<typeof RunSettingsSchema>;

export const RunSchema = v.object({
  version: v.literal(1),
  /** Its goal's id. */
  id: v.string(),
  /** Unique among all workspaces and machines. */
  uid: v.pipe(v.string(), v.uuid()),
  /** A digest of the repo and the stories, by which a second start finds the run that is under way. */
  fingerprint: v.string(),
  title: v.string(),
  branch: v.string(),
  status: v.picklist(['active', 'blocked', 'cancelled', 'satisfied', 'failed']),
  /** Rises with each resume. An engine that started with an older number may no longer change the run. */
  lease: v.number(),
  startedAt: v.number(),
  endedAt: v.nullable(v.number()),
  settings: RunSettingsSchema,
  base: commit,
  /** The commit that has the base and every story that has passed. */
  head: commit,
  cost: v.nullable(v.number()),
  /** How many agents in a row have ended in an error. */
  errors: v.number(),
  stories: v.array(StorySchema),
  /** The step under way. It is only for display. */
  active: v.nullable(v.object({ stage: StageSchema, agent: v.string(), harness: v.string() })),
  /** Why it ends early. */
  stop: v.nullable(ProblemSchema),
  pushed: v.nullable(v.object({ ok: v.boolean(), message: v.string() })),
  patterns: texts,
  recommendations: texts,
});
export type Run = v.InferOutput<typeof RunSchema>;

/** All that a step needs, so that it can run on another machine. */
export const RunStepSchema = v.object({
  stage: StageSchema,
  /** Names its agent. It is the same when the step runs again after a kill. */
  name: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  harness: v.string(),
  /** What is left of the run's cost limit. */
  budget: v.nullable(v.number()),
  run: v.omit(RunSchema, ['stories']),
  story: v.nullable(v.omit(StorySchema, ['stages', 'work'])),
  work: WorkSchema,
});
export type RunStep = v.InferOutput<typeof RunStepSchema>;

export type Outcome =
  | { is: 'planned'; stories: Story[] }
  | { is: 'advanced'; work: Partial<Work> }
  | { is: 'passed'; reason: string }
  | { is: 'failed'; reason: string; work?: Partial<Work> }
  /** The agent itself failed, which says nothing of the story. */
  | { is: 'broken'; reason: string }
  | { is: 'pushed'; ok: boolean; message: string }
  | { is: 'halted'; problem: Problem };

export interface StepResult {
  outcome: Outcome;
  agent: string | null;
  cost: number | null;
  ms: number;
}

export function addCost(total: number | null, cost: number | null): number | null {
  return cost === null ? total : Math.round(((total ?? 0) + cost) * 1e8) / 1e8;
}

/** A story's id as part of an agent's or a branch's name. It is unique in its run. */
export function storySlug({ stories }: Pick<Run, 'stories'>, { id }: Story): string {
  const plain = id.replace(/[^a-z0-9]+/gi, '-').slice(0, 20);
  const isOwn =
    plain === id && stories.every((other) => other.id === id || other.id.toLowerCase() !== id.toLowerCase());
  return isOwn ? id : `${plain}_${stories.findIndex((other) => other.id === id) + 1}`;
}

export function asideBranch(run: Run, story: Story): string {
  return `${run.branch.replace('agent-loop', 'set-aside')}/${storySlug(run, story)}`;
}
