import * as v from 'valibot';
import { MODES } from './prompt';
import type { Problem } from './refusal';

export const TargetSchema = v.object({
  path: v.string(),
  /** The checkout that an owned worktree came from, and that `merge` writes to. */
  project: v.string(),
  owned: v.boolean(),
  /** The name of its snapshot store. */
  store: v.string(),
  objectFormat: v.string(),
  gitDir: v.string(),
  commonDir: v.string(),
  excludesFile: v.nullable(v.string()),
  /** The branches that we made for the agent. Only these move in a rollback. */
  branches: v.array(v.string()),
});
export type Target = v.InferOutput<typeof TargetSchema>;

export const LimitsSchema = v.strictObject({
  maxTurns: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(1))),
  maxCost: v.optional(v.pipe(v.number(), v.finite(), v.gtValue(0))),
});
export type Limits = v.InferOutput<typeof LimitsSchema>;

export const SANDBOXES = ['bwrap', 'podman', 'docker'] as const;

export const SandboxSchema = v.object({
  kind: v.picklist(SANDBOXES),
  /** The variables to pass in, by name. */
  env: v.array(v.string()),
});
export type Sandbox = v.InferOutput<typeof SandboxSchema>;

/** The pull request that an agent began on. */
const BegunRequestSchema = v.object({
  number: v.number(),
  url: v.string(),
  /** Its branch, and the remote or the address that has it. */
  branch: v.string(),
  remote: v.string(),
  /** The same for the branch that it goes into. */
  base: v.string(),
  baseRemote: v.string(),
  /** HOST/OWNER/NAME, for gh. */
  repo: v.optional(v.string()),
});
export type BegunRequest = v.InferOutput<typeof BegunRequestSchema>;

/** Where an agent's first worktree began. */
const StartSchema = v.object({
  /** The whole name of the branch that it keeps up with, local or remote. Without one, that is the checkout's HEAD. */
  base: v.optional(v.string()),
  /** The user chose it, and it is not where their checkout stood. */
  isChosen: v.optional(v.boolean()),
  /** It began on commits that the base lacks, and which an update must keep. */
  isAside: v.optional(v.boolean()),
  request: v.optional(BegunRequestSchema),
  /** Its large worktree was given nothing beside the commit, so its first checkpoint is taken while its harness starts. */
  isPlain: v.optional(v.boolean()),
});
export type Start = v.InferOutput<typeof StartSchema>;

/** How an agent is run, and what it works on. */
export const AgentSpecSchema = v.object({
  version: v.literal(1),
  /** Tags its processes. Unlike the name, it is never reused. */
  id: v.string(),
  harness: v.string(),
  model: v.optional(v.string()),
  /** It goes before any mode in `args`. */
  mode: v.optional(v.picklist(MODES)),
  args: v.array(v.string()),
  headless: v.boolean(),
  cwd: v.string(),
  targets: v.array(TargetSchema),
  limits: LimitsSchema,
  start: v.optional(StartSchema),
  /** The first of its ten ports. */
  port: v.optional(v.number()),
  /** PI_TARGET_BRANCH, which goes into commit subjects. */
  targetBranch: v.optional(v.string()),
  /** Tells a branch its new paths, whenever its conversation goes back to one that has the old ones. */
  pathsNote: v.optional(v.string()),
  /** The commits that its sources had made when it was branched. Their reflogs go when they do. */
  inheritedCommits: v.optional(v.array(v.string())),
  /** For each target's store, the commit that an update last moved HEAD straight to. No merge commit tells of that. */
  forwardedTo: v.optional(v.record(v.string(), v.string())),
  sandbox: v.optional(SandboxSchema),
  /**
   * Set for a managed agent: the id of the run that drives it in place of a person. That run checks its work, decides
   * what follows a failure and tells of the end, and no person works in the agent's folders.
   */
  run: v.optional(v.string()),
});
export type AgentSpec = v.InferOutput<typeof AgentSpecSchema>;

/** What `setup` and `dev` start has tags of its own, so that it outlasts a rollback or an interrupt. */
export function setupTag(id: string): string {
  return `${id}-setup`;
}

export function devTag(id: string): string {
  return `${id}-dev`;
}

/** `main` for refs/heads/main, and `origin/main` for refs/remotes/origin/main. */
export function shortRef(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes)\//, '');
}

/** How long its processes get between TERM and KILL. */
export function graceOf({ run }: AgentSpec): number {
  return run ? 10_000 : 2000;
}

/** The harness of an agent that has no spec: pi-shadow-git recorded no other. */
export const SHADOW_GIT_HARNESS = 'pi';

/** The harness of an agent that reports through `record`. We cannot launch it. */
export const EXTERNAL_HARNESS = 'external';

/** Why we cannot launch, message or hold an agent. */
export function whyOutOfReach({ name, harness }: { name: string; harness: string }): Problem | undefined {
  if (harness !== EXTERNAL_HARNESS) return undefined;
  return {
    code: 'external_agent',
    message: `${name} only reports to us through \`record\`, so we cannot run or steer it.`,
    hint: 'Do that in the program that runs it.',
  };
}

/** The scripted harness. It runs only where it is named, and is never remembered as a choice. */
export const DEMO_HARNESS = 'demo';

/** Two workspaces can each have an agent of one name. */
export interface AgentRef {
  workspace: string;
  name: string;
}

export function isSameAgent(a: AgentRef | undefined, b: AgentRef | undefined): boolean {
  return a !== undefined && a.name === b?.name && a.workspace === b.workspace;
}
