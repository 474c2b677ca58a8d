import type {
  Evidence,
  Goal,
  GoalCheck,
  Loop,
  Monitor,
  Owned,
  SignalName,
  Task,
  Wake,
} from '../../domain/automation/items';
import type { BacklogConfig } from '../../domain/config';
import type { ProcessRef } from '../../domain/process';
import type { Chore } from './state';

type NewTask = Owned & Pick<Task, 'title' | 'description' | 'loop' | 'run'>;
export type NewLoop = Owned &
  Pick<Loop, 'agent' | 'prompt' | 'trigger' | 'task' | 'backlog'> & { maxFires?: number; lifetimeMs?: number };
export type NewMonitor = Owned & Pick<Monitor, 'command' | 'cwd' | 'onDone' | 'timeout' | 'tag'>;
export type NewWake = Pick<Wake, 'agent' | 'text' | 'cause' | 'loop' | 'monitor' | 'backlog'>;
export type NewGoal = Owned &
  Pick<Goal, 'title' | 'cwd'> &
  Partial<Pick<Goal, 'tasks' | 'monitors' | 'loops' | 'minDone' | 'check' | 'maxFailures' | 'stallMs' | 'run'>>;

export type TaskChange = 'added' | 'claimed' | 'completed' | 'reopened' | 'removed';

interface MonitorEnd {
  exitCode: number | null;
  timedOut: boolean;
  outcome: string;
  tail: string;
}

/** Something that a loop can wait for. */
export interface Signal {
  names: SignalName[];
  /** The agent's name, or the item's id. */
  subject: string;
  /** The item's title or command. */
  label?: string;
  text: string;
  /** A private item is heard of only by those who can see it. */
  source?: Owned;
  madeByLoop?: boolean;
}

export interface Standing {
  status: Goal['status'];
  reason: string;
  evidence: Evidence[];
}

/** `by` is the acting agent, or null for a person. */
type TaskEvent =
  | { type: 'add_task'; task: NewTask }
  | { type: 'claim_task'; id?: number; by: string | null }
  | { type: 'complete_task' | 'reopen_task' | 'remove_task'; id: number; by: string | null }
  | { type: 'prune_tasks'; by: string | null }
  | { type: 'drop_tasks'; ids: number[] }
  | { type: 'move_run_task'; id: number; status: Task['status']; agent: string | null }
  | { type: 'task_changed'; change: TaskChange; task: Task }
  | { type: 'tasks_dropped' };

type LoopEvent =
  | { type: 'add_loop'; loop: NewLoop }
  | { type: 'pause_loop' | 'resume_loop' | 'remove_loop'; id: number }
  | { type: 'forget_loops'; ids: number[] }
  | { type: 'signal'; signal: Signal }
  | { type: 'timers_due' }
  | { type: 'loop_fired'; loop: Loop; why: string }
  | { type: 'loop_halted'; id: number; why: string };

type WakeEvent =
  | { type: 'queue_wake'; wake: NewWake }
  | { type: 'agent_free'; agent: string }
  | { type: 'send_next_wake'; agent: string }
  | { type: 'wake_settled'; id: number; status: 'waiting' | 'delivered' | 'dropped'; note?: string }
  | { type: 'drop_wakes'; ids: number[]; note: string }
  | { type: 'remove_wake'; id: number };

type MonitorEvent =
  | { type: 'add_monitor'; monitor: NewMonitor }
  | { type: 'monitor_kept'; id: number; keeper: ProcessRef }
  | { type: 'monitor_exited' | 'monitor_lost'; id: number; end: MonitorEnd }
  | { type: 'stop_monitor'; id: number }
  | { type: 'forget_monitors'; ids: number[] }
  | { type: 'monitor_ended'; monitor: Monitor; tail: string };

type GoalEvent =
  | { type: 'add_goal'; goal: NewGoal }
  | { type: 'archive_goal'; id: number }
  | { type: 'goal_checked'; id: number; result: GoalCheck; counts: boolean }
  | { type: 'goal_verified'; id: number; verdict: Standing }
  | { type: 'goal_ended'; goal: Goal }
  | { type: 'set_run_goal'; id: number; verdict: Standing }
  | { type: 'adopt_run_task'; id: number; task: number };

/** What the agents' logs tell. */
export type ObservedEvent =
  | { type: 'agent_active' | 'agent_ended' | 'agent_committed'; agent: string }
  | { type: 'agent_stopped' | 'agent_quit' | 'agent_exited' | 'agent_removed'; agent: string }
  | { type: 'agent_failed'; agent: string; error: string };

export type Event =
  | TaskEvent
  | LoopEvent
  | WakeEvent
  | MonitorEvent
  | GoalEvent
  | ObservedEvent
  | { type: 'time_passed' }
  | { type: 'effect_done'; done: Chore };

/** When an event happened, and the settings that held then. */
export interface Moment {
  at: number;
  leaseMs: number;
  backlog?: BacklogConfig;
  /** Whether no wake can reach the agent until its user writes to it. */
  isStopped?(agent: string): boolean;
  /** Whether a wake of this loop waits, whose place a new one would take. */
  hasWaitingWake?(loop: number): boolean;
}
