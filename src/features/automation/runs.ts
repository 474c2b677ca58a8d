import type { Evidence, Goal, Task } from '../../domain/automation/items';
import type { Event } from './events';
import { find } from './reducers/family';
import { Store } from './store';

/** Goals that a run owns. The run alone decides their status and moves their tasks. */

const SHARED = { scope: 'project', agent: null, by: null } as const;

function addTasks(run: number, titles: readonly string[]): Event[] {
  return titles.map((title) => ({ type: 'add_task', task: { ...SHARED, title, run } }));
}

/** The goal's `tasks` are the ids of the new tasks, in the order of their titles. */
export function openRunGoal(root: string, title: string, taskTitles: readonly string[]): Goal {
  const { state } = new Store(root).change(({ goals }) => [
    { type: 'add_goal', goal: { ...SHARED, title, cwd: root, run: true } },
    ...addTasks(goals.nextId, taskTitles),
  ]);
  return find(state.goals, state.goals.nextId - 1, 'goal');
}

/** For stories that are planned later. Titles that the goal has a task for, by position, are not added again. */
export function ensureRunTasks(root: string, id: number, taskTitles: readonly string[]): Goal {
  const { state } = new Store(root).change(({ goals }) =>
    addTasks(id, taskTitles.slice(find(goals, id, 'goal').tasks.length)),
  );
  return find(state.goals, id, 'goal');
}

export interface RunReport {
  /** A run that is resumed may leave `failed` again. */
  status: Exclude<Goal['status'], 'archived'>;
  reason: string;
  evidence?: Evidence[];
  tasks?: { id: number; status: Task['status']; agent?: string }[];
}

/** Sets the goal's status and moves its tasks, in one step. It is safe to repeat. */
export function reportRun(root: string, id: number, { status, reason, evidence = [], tasks = [] }: RunReport): void {
  const moves = tasks.map((task): Event => ({ type: 'move_run_task', ...task, agent: task.agent ?? null }));
  new Store(root).dispatch(...moves, { type: 'set_run_goal', id, verdict: { status, reason, evidence } });
}
