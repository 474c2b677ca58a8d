import * as v from 'valibot';
import { SandboxSchema } from '../agent';
import { ChecksSchema } from '../check';
import { type Problem, ProblemSchema } from '../refusal';

const texts = v.array(v.string());
const commit = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));

export const RUN_VERSION = 2;

const StageSchema = v.picklist(['probe', 'plan', 'tests', 'implement', 'review', 'judge', 'join', 'recheck', 'push']);
export type Stage = v.InferOutput<typeof StageSchema>;

/** A finished step. */
const StageRecordSchema = v.object({
  stage: StageSchema,
  /** The attempt that it belongs to. A recheck has 0. */
  attempt: v.number(),
  harness: v.string(),
  agent: v.nullable(v.string()),
  cost: v.nullable(v.number()),
  /** The tokens that `cost` lacks, since their model has no price. */
  unpricedTokens: v.number(),
  ms: v.number(),
  failure: v.nullable(v.string()),
  /** False if its agent ended in an error or at a usage limit. */
  answered: v.boolean(),
});
export type StageRecord = v.InferOutput<typeof StageRecordSchema>;

/** Where a story that was begun stands. */
const StoryCommitsSchema = v.object({
  stage: StageSchema,
  isRecheck: v.boolean(),
  base: commit,
  /** The commit that holds its tests. */
  tests: v.nullable(commit),
  testFiles: texts,
  /** Its tests failed before there was an implementation. */
  wasRed: v.boolean(),
  /** The test writer changed more than tests, and the tests passed with that. */
  hasCode: v.boolean(),
  commit,
  /** Where this attempt's implementer began. */
  begunAt: v.nullable(commit),
  /** The files in which `commit` has conflict markers, or another conflict with the run's branch. */
  conflicts: texts,
  /** The git trees that a judge has failed. */
  rejected: texts,
  feedback: v.string(),
  /** The end of what the failed checks printed, where the feedback has no room for it. */
  output: v.string(),
  /** Names the tests that failed in the last attempt. */
  failing: v.nullable(v.string()),
  review: v.string(),
  hasTests: v.boolean(),
  patterns: texts,
});
export type StoryCommits = v.InferOutput<typeof StoryCommitsSchema>;

const StorySchema = v.object({
  id: v.string(),
  title: v.string(),
  description: v.string(),
  criteria: texts,
  dependsOn: texts,
  /** It does not start while a story of an earlier wave runs. Unlike a dependency, that one need not pass. */
  wave: v.optional(v.number()),
  priority: v.nullable(v.number()),
  /** The PRD's other keys for it. Agents get them as text. */
  extra: v.record(v.string(), v.unknown()),
  status: v.picklist(['pending', 'running', 'passed', 'skipped']),
  /** How many attempts have ended. */
  attempts: v.number(),
  /** Why it passed, or why it last failed. */
  verdict: v.nullable(v.string()),
  stages: v.array(StageRecordSchema),
  work: v.nullable(StoryCommitsSchema),
  /** Which of the run's worktrees it has while it runs. */
  slot: v.number(),
  /** The harness that last changed its code. */
  author: v.nullable(v.string()),
  /** Commits that were refused or given up. Each stays on a branch. */
  dropped: v.array(commit),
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
  parallel: v.number(),
  maxAttempts: v.number(),
  maxStories: v.number(),
  maxCost: v.nullable(v.number()),
  checkMinutes: v.number(),
  stageMinutes: v.number(),
  push: v.boolean(),
  remote: v.string(),
  /** The branch that the project was on at the start. */
  begunOn: v.optional(v.string()),
  sandbox: v.nullable(SandboxSchema),
  temporal: v.nullable(
    v.object({ address: v.string(), namespace: v.string(), taskQueue: v.string(), remoteUrl: v.string() }),
  ),
  /** The prompts that the workspace overrides. */
  prompts: v.record(v.string(), v.string()),
});
export type RunSettings = v.InferOutput<typeof RunSettingsSchema>;

/** A step that was handed out and has no result yet. It keeps its name and harness when it runs again after a kill. */
const OpenStepSchema = v.object({
  story: v.nullable(v.string()),
  stage: StageSchema,
  name: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  harness: v.string(),
});
export type OpenStep = v.InferOutput<typeof OpenStepSchema>;

export const RunSchema = v.object({
  version: v.literal(RUN_VERSION),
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
  /** What the PRD says beside its stories. */
  background: v.string(),
  /** The PRD's stories that are not to be built, as with a status of cancelled. */
  leftOut: v.array(v.object({ id: v.string(), title: v.string(), why: v.string() })),
  /** The checks were tried on the base. */
  isProbed: v.boolean(),
  /** The finished steps that belong to no story. */
  stages: v.array(StageRecordSchema),
  open: v.array(OpenStepSchema),
  /** For each harness at its usage limit, when it may be tried again. null if nobody knows. */
  limited: v.record(v.string(), v.nullable(v.number())),
  /** Set while a step waits because every harness is at its usage limit. */
  waitsUntil: v.nullable(v.number()),
  warnings: texts,
  /** Why it ends early. */
  stop: v.nullable(ProblemSchema),
  pushed: v.nullable(v.object({ ok: v.boolean(), message: v.string() })),
  patterns: texts,
  recommendations: texts,
});
export type Run = v.InferOutput<typeof RunSchema>;

/** All that a step needs, so that it can run on another machine. */
export const RunStepSchema = v.object({
  ...v.omit(OpenStepSchema, ['story']).entries,
  /** What is left of the run's cost limit. */
  budget: v.nullable(v.number()),
  run: v.omit(RunSchema, ['stories', 'leftOut', 'stages', 'open']),
  story: v.nullable(v.omit(StorySchema, ['stages', 'work'])),
  work: StoryCommitsSchema,
  /** For the probe: the text of all stories. */
  wanted: v.optional(v.string()),
});
export type RunStep = v.InferOutput<typeof RunStepSchema>;

export type StepOutcome =
  | { is: 'probed'; warnings: string[] }
  | { is: 'planned'; stories: Story[] }
  | { is: 'advanced'; work: Partial<StoryCommits> }
  | { is: 'passed'; reason: string }
  /** `refused` is a commit that broke a rule, so no later attempt builds on it. */
  | { is: 'failed'; reason: string; work?: Partial<StoryCommits>; refused?: string }
  /** It does not go together with the stories that passed meanwhile, which is not the implementer's fault. */
  | { is: 'returned'; reason: string; work: Partial<StoryCommits> }
  /** The agent itself failed, which says nothing of the story. */
  | { is: 'broken'; reason: string }
  | { is: 'limited'; until: number | null; work?: Partial<StoryCommits> }
  | { is: 'pushed'; ok: boolean; message: string }
  | { is: 'halted'; problem: Problem };

export interface StepResult {
  outcome: StepOutcome;
  agent: string | null;
  cost: number | null;
  unpricedTokens?: number;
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

export function newStory(fields: Pick<Story, 'id' | 'title'> & Partial<Story>): Story {
  const text = { description: '', criteria: [], dependsOn: [], priority: null, extra: {} };
  const progress = { attempts: 0, verdict: null, stages: [], work: null, slot: 0, author: null, dropped: [] };
  return { ...text, status: 'pending', ...progress, ...fields };
}

export function asideBranch(run: Run, story: Story): string {
  return `${run.branch.replace('agent-loop', 'set-aside')}/${storySlug(run, story)}`;
}

export function droppedBranches(run: Run, story: Story): string[] {
  return story.dropped.map((_, at) => `${asideBranch(run, story)}.dropped-${at + 1}`);
}

export function unpricedTokensOf({ stages, stories }: Run): number {
  const records = [...stages, ...stories.flatMap((story) => story.stages)];
  return records.reduce((sum, { unpricedTokens }) => sum + unpricedTokens, 0);
}
