import * as v from 'valibot';
import { ProcessRefSchema } from '../process';

const id = v.number();
const time = v.number();
const name = v.nullable(v.string());

export const SCOPES = ['session', 'memory', 'project'] as const;

const OWNED = {
  scope: v.picklist(SCOPES),
  /** The agent that it stays with. With none, it is the whole workspace's. */
  agent: name,
  /** The agent that added it. */
  by: name,
};
export type Owned = v.InferOutput<v.ObjectSchema<typeof OWNED, undefined>>;

export const TaskSchema = v.object({
  id,
  title: v.string(),
  status: v.picklist(['pending', 'in_progress', 'completed']),
  ...OWNED,
  createdAt: time,
  updatedAt: time,
  completedAt: v.nullable(time),
  /** Who holds it, or who completed it. */
  claimedBy: name,
  leaseUntil: v.nullable(time),
  description: v.optional(v.string()),
  /** The loop whose fire made it. */
  loop: v.optional(id),
  /** The goal of the run that owns it. The general rules leave such a task alone. */
  run: v.optional(id),
});
export type Task = v.InferOutput<typeof TaskSchema>;

export const SIGNALS = [
  'agent_end',
  'agent_error',
  'task_added',
  'task_claimed',
  'task_completed',
  'task_reopened',
  'task_removed',
  'task_changed',
  'monitor_end',
  'monitor_error',
  'goal_end',
] as const;
export type SignalName = (typeof SIGNALS)[number];

const TriggerSchema = v.object({
  everyMs: v.optional(v.number()),
  cron: v.optional(v.string()),
  timezone: v.optional(v.string()),
  on: v.optional(v.picklist(SIGNALS)),
  filter: v.optional(v.string()),
});
export type Trigger = v.InferOutput<typeof TriggerSchema>;

export const LoopSchema = v.object({
  id,
  status: v.picklist(['active', 'paused', 'completed', 'expired']),
  ...OWNED,
  agent: v.string(),
  prompt: v.string(),
  trigger: TriggerSchema,
  fires: v.number(),
  maxFires: v.pipe(v.number(), v.safeInteger(), v.minValue(1)),
  createdAt: time,
  expiresAt: time,
  nextFireAt: v.nullable(time),
  lastFiredAt: v.nullable(time),
  endedAt: v.nullable(time),
  /** The event that waits for the debounce to pass. */
  held: v.optional(v.string()),
  /** The title of the task that each fire adds. */
  task: v.optional(v.string()),
  /** For a worker loop: whose tasks it drains. `owner` is null for the shared ones. */
  backlog: v.optional(v.object({ owner: name })),
});
export type Loop = v.InferOutput<typeof LoopSchema>;

export const WakeSchema = v.object({
  id,
  status: v.picklist(['waiting', 'sending', 'delivered', 'dropped']),
  agent: v.string(),
  text: v.string(),
  cause: v.string(),
  queuedAt: time,
  loop: v.optional(id),
  monitor: v.optional(id),
  backlog: v.optional(v.object({ owner: name })),
  /** Why it waits, or why it was dropped. */
  note: v.optional(v.string()),
});
export type Wake = v.InferOutput<typeof WakeSchema>;

export const MonitorSchema = v.object({
  id,
  status: v.picklist(['running', 'completed', 'error', 'stopped']),
  ...OWNED,
  /** One word is a line for the shell; more are a program and its arguments. */
  command: v.array(v.string()),
  cwd: v.string(),
  onDone: v.nullable(v.string()),
  /** In seconds. 0 is none. */
  timeout: v.number(),
  /** Marks its processes, and names its files. */
  tag: v.pipe(v.string(), v.uuid()),
  keeper: v.nullable(ProcessRefSchema),
  startedAt: time,
  endedAt: v.nullable(time),
  exitCode: v.nullable(v.number()),
  timedOut: v.boolean(),
  outcome: v.nullable(v.string()),
});
export type Monitor = v.InferOutput<typeof MonitorSchema>;

const EvidenceSchema = v.object({ criterion: v.string(), holds: v.boolean(), detail: v.string() });
export type Evidence = v.InferOutput<typeof EvidenceSchema>;

const GoalCheckSchema = v.object({
  startedAt: time,
  endedAt: time,
  passed: v.boolean(),
  outcome: v.string(),
  output: v.string(),
});
export type GoalCheck = v.InferOutput<typeof GoalCheckSchema>;

export const GoalSchema = v.object({
  id,
  title: v.string(),
  status: v.picklist(['pending', 'active', 'blocked', 'satisfied', 'failed', 'archived']),
  ...OWNED,
  tasks: v.array(id),
  monitors: v.array(id),
  loops: v.array(id),
  minDone: v.nullable(v.number()),
  check: v.nullable(v.string()),
  cwd: v.string(),
  maxFailures: v.number(),
  stallMs: v.number(),
  /** A run decides its status and moves its tasks. It is never verified. */
  run: v.boolean(),
  createdAt: time,
  movedAt: time,
  failures: v.number(),
  lastCheck: v.nullable(GoalCheckSchema),
  reason: v.string(),
  evidence: v.array(EvidenceSchema),
});
export type Goal = v.InferOutput<typeof GoalSchema>;

/** The agent that an item is private to, or null for a shared one. */
export function ownerOf({ scope, agent }: Owned): string | null {
  return scope === 'project' ? null : agent;
}

/** A person, who is no agent, sees everything. */
export function isVisible(item: Owned, viewer: string | null): boolean {
  return viewer === null || [null, viewer].includes(ownerOf(item)) || item.by === viewer;
}

export function isLiveGoal({ status }: Goal): boolean {
  return status === 'pending' || status === 'active' || status === 'blocked';
}

export function isLiveLoop({ status }: Loop): boolean {
  return status === 'active' || status === 'paused';
}

export function isOpenWake({ status }: Wake): boolean {
  return status === 'waiting' || status === 'sending';
}
