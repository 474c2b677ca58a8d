import { isVisible, ownerOf, type Task } from '../../../domain/automation/items';
import { holderText } from '../../../domain/automation/words';
import { Refusal } from '../../../domain/refusal';
import type { Event, Moment, TaskChange } from '../events';
import type { Family } from '../state';
import { among, append, endsWithAgent, find, replace, type Transition, update, without } from './family';

type Tasks = Family<Task>;
const RELEASED = { status: 'pending', claimedBy: null, leaseUntil: null } as const;

function isHeld({ status, leaseUntil }: Task, at: number): boolean {
  return status === 'in_progress' && (leaseUntil ?? 0) > at;
}

function changed(state: Tasks, task: Task, change: TaskChange): Transition<Task> {
  return { state: replace(state, task), effects: [{ type: 'task_changed', change, task }] };
}

function heldRefusal(task: Task, at: number): Refusal {
  return new Refusal(
    'task_claimed',
    `Task ${task.id} is claimed (${holderText(task, at)}).`,
    'Take another with `mission-control task claim`.',
  );
}

/** The task, if `by` may change it. A person may change one that an agent holds. */
function changeable(state: Tasks, { id, by }: { id: number; by: string | null }, at: number): Task {
  const task = find(state, id, 'task');
  if (task.run !== undefined) {
    throw new Refusal(
      'run_task',
      `Task ${id} is a story of goal ${task.run}, whose run moves it.`,
      `See \`mission-control goal show ${task.run}\`.`,
    );
  }
  if (!isVisible(task, by)) {
    throw new Refusal(
      'not_yours',
      `Task ${id} stays with ${ownerOf(task)}.`,
      'A task for any agent is added with --scope project.',
    );
  }
  if (by !== null && isHeld(task, at) && task.claimedBy !== by) throw heldRefusal(task, at);
  return task;
}

function oldestFree({ items }: Tasks, by: string | null, at: number): Task {
  const isFor = (task: Task): boolean => by === null || [null, by].includes(ownerOf(task));
  const free = items.find(
    (task) => task.run === undefined && task.status !== 'completed' && !isHeld(task, at) && isFor(task),
  );
  if (free) return free;
  throw new Refusal('no_free_task', 'No task is free.', 'Add one with `mission-control task add TITLE`.');
}

function claim(state: Tasks, id: number | undefined, by: string | null, { at, leaseMs }: Moment): Transition<Task> {
  const task = id === undefined ? oldestFree(state, by, at) : changeable(state, { id, by }, at);
  if (task.status === 'completed') {
    throw new Refusal(
      'task_completed',
      `Task ${task.id} is completed.`,
      `Reopen it first: \`mission-control task reopen ${task.id}\`.`,
    );
  }
  // People have no name here, so two of them must not pass for one holder.
  if (by === null && isHeld(task, at)) throw heldRefusal(task, at);
  const held: Task = { ...task, status: 'in_progress', claimedBy: by, leaseUntil: at + leaseMs, updatedAt: at };
  return isHeld(task, at) ? { state: replace(state, held) } : changed(state, held, 'claimed');
}

function dropped(before: Tasks, state: Tasks): Transition<Task> {
  return { state, effects: state === before ? [] : [{ type: 'tasks_dropped' }] };
}

export function reduceTasks(state: Tasks, event: Event, moment: Moment): Transition<Task> {
  const { at } = moment;
  switch (event.type) {
    case 'add_task': {
      const task: Task = {
        id: state.nextId,
        ...event.task,
        ...RELEASED,
        createdAt: at,
        updatedAt: at,
        completedAt: null,
      };
      return { state: append(state, task, 'task'), effects: [{ type: 'task_changed', change: 'added', task }] };
    }
    case 'claim_task':
      return claim(state, event.id, event.by, moment);
    case 'complete_task': {
      const task = changeable(state, event, at);
      if (task.status === 'completed') return { state };
      const done = { status: 'completed', claimedBy: event.by ?? task.claimedBy, leaseUntil: null } as const;
      return changed(state, { ...task, ...done, completedAt: at, updatedAt: at }, 'completed');
    }
    case 'reopen_task': {
      const task = changeable(state, event, at);
      return task.status === 'pending'
        ? { state }
        : changed(state, { ...task, ...RELEASED, updatedAt: at }, 'reopened');
    }
    case 'remove_task': {
      const task = changeable(state, event, at);
      return { state: without(state, among([task.id])), effects: [{ type: 'task_changed', change: 'removed', task }] };
    }
    case 'move_run_task': {
      const task = find(state, event.id, 'task');
      const { status, agent } = event;
      if (task.run === undefined)
        throw new Refusal('not_a_run', `Task ${task.id} is no story.`, 'Use the task commands.');
      const completedAt = status === 'completed' && task.status !== status ? at : task.completedAt;
      const moved = { ...task, status, claimedBy: agent, updatedAt: at, completedAt };
      const change = ({ pending: 'reopened', in_progress: 'claimed', completed: 'completed' } as const)[status];
      return status === task.status ? { state: replace(state, moved) } : changed(state, moved, change);
    }
    case 'drop_tasks':
      return dropped(state, without(state, among(event.ids)));
    case 'agent_active': {
      const leaseUntil = at + moment.leaseMs;
      const renews = (task: Task): boolean =>
        task.claimedBy === event.agent && (task.leaseUntil ?? leaseUntil) < leaseUntil;
      return { state: update(state, (task) => (renews(task) ? { ...task, leaseUntil, updatedAt: at } : task)) };
    }
    case 'agent_quit': {
      const held = state.items.filter(
        (task) => task.claimedBy === event.agent && task.leaseUntil !== null && task.updatedAt <= at,
      );
      const freed = held.map((task): Task => ({ ...task, ...RELEASED, updatedAt: at }));
      const effects = freed.map((task): Event => ({ type: 'task_changed', change: 'reopened', task }));
      return { state: freed.reduce((tasks, task) => replace(tasks, task), state), effects };
    }
    case 'agent_exited':
      return dropped(
        state,
        without(state, (task) => endsWithAgent(task, event)),
      );
    case 'agent_removed': {
      const kept = without(state, (task) => endsWithAgent(task, event));
      const isIts = (task: Task): boolean => task.claimedBy === event.agent && task.leaseUntil !== null;
      return dropped(
        state,
        update(kept, (task) => (isIts(task) ? { ...task, ...RELEASED, updatedAt: at } : task)),
      );
    }
    default:
      return { state };
  }
}
