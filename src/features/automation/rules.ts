import {
  type Goal,
  isLiveGoal,
  isOpenWake,
  isVisible,
  type Loop,
  ownerOf,
  type Task,
  type Wake,
} from '../../domain/automation/items';
import { commandText, UNIT_MS } from '../../domain/automation/words';
import { oneLine } from '../../domain/text';
import type { Event, Moment, Signal } from './events';
import { endsWithAgent, find } from './reducers/family';
import type { State } from './state';
import { tasksOf, verify } from './verify';

/** Every rule that crosses two families. Each sees the state after the event, and gives the events that follow from it. */
export type Rule = (state: State, event: Event, moment: Moment) => Event[];

const KEPT_AFTER_END_MS = UNIT_MS.h;
const WORKER = {
  trigger: { everyMs: 5 * UNIT_MS.m, on: 'task_added' },
  maxFires: 30,
  prompt:
    'Tasks are waiting. Take one with `mission-control task claim`, do it, and finish it with ' +
    '`mission-control task done ID`. Go on until no task is free.',
} as const;

/** The tasks of one agent, or with null the shared ones, that are not completed. */
export function backlogOf({ tasks }: State, owner: string | null): number {
  return tasks.items.filter((task) => task.status !== 'completed' && task.run === undefined && ownerOf(task) === owner)
    .length;
}

function liveGoals({ goals }: State): Goal[] {
  return goals.items.filter((goal) => isLiveGoal(goal) && !goal.run);
}

function idsOf(items: readonly { id: number }[]): number[] {
  return items.map(({ id }) => id);
}

function dropWakes({ wakes }: State, goes: (wake: Wake) => boolean, note: string): Event[] {
  const ids = idsOf(wakes.items.filter((wake) => isOpenWake(wake) && goes(wake)));
  return ids.length ? [{ type: 'drop_wakes', ids, note }] : [];
}

export function prunable(state: State, by: string | null): Task[] {
  const needed = new Set(liveGoals(state).flatMap((goal) => idsOf(tasksOf(goal, state))));
  return state.tasks.items.filter(
    (task) => task.status === 'completed' && task.run === undefined && !needed.has(task.id) && isVisible(task, by),
  );
}

function signalOf(event: Event): Signal | undefined {
  switch (event.type) {
    case 'agent_ended':
      return { names: ['agent_end'], subject: event.agent, text: `${event.agent} ended its run` };
    case 'agent_failed':
      return {
        names: ['agent_error'],
        subject: event.agent,
        text: `${event.agent} failed: ${oneLine(event.error, 200)}`,
      };
    case 'task_changed': {
      const { task, change } = event;
      const text = `task ${task.id} was ${change}: ${oneLine(task.title, 200)}`;
      const about = {
        subject: String(task.id),
        label: task.title,
        source: task,
        madeByLoop: task.loop !== undefined && change === 'added',
      };
      return task.run === undefined ? { names: [`task_${change}`, 'task_changed'], text, ...about } : undefined;
    }
    case 'goal_ended': {
      const { id, title, status, reason } = event.goal;
      const text = oneLine(`goal ${id} (${oneLine(title, 200)}) is ${status}: ${reason}`, 1000);
      return { names: ['goal_end'], subject: String(id), label: title, text, source: event.goal };
    }
    case 'monitor_ended': {
      const { monitor } = event;
      if (monitor.status === 'stopped') return undefined;
      const label = commandText(monitor);
      const text = `monitor ${monitor.id} ${monitor.outcome}: ${oneLine(label, 200)}`;
      const names: Signal['names'] = monitor.status === 'error' ? ['monitor_end', 'monitor_error'] : ['monitor_end'];
      return { names, subject: String(monitor.id), label, text, source: monitor };
    }
    default:
      return undefined;
  }
}

const changesSignalLoops: Rule = (_, event) => {
  const signal = signalOf(event);
  return signal ? [{ type: 'signal', signal }] : [];
};

const fireWakesAgent: Rule = (_, event) => {
  if (event.type !== 'loop_fired') return [];
  const { id, agent, prompt, fires, maxFires, backlog } = event.loop;
  const text = `${prompt}\n\n[mission-control] Loop ${id}, fire ${fires} of ${maxFires}: ${event.why}`;
  return [{ type: 'queue_wake', wake: { agent, text, cause: `loop ${id}`, loop: id, backlog } }];
};

const fireAddsTask: Rule = (_, event) => {
  if (event.type !== 'loop_fired' || !event.loop.task) return [];
  const { id, task: title, scope, agent, by } = event.loop;
  return [{ type: 'add_task', task: { title, scope, agent, by, loop: id } }];
};

const haltedLoopWakesNobody: Rule = (state, event) =>
  event.type === 'loop_halted' ? dropWakes(state, ({ loop }) => loop === event.id, event.why) : [];

const monitorEndWakesAgent: Rule = (_, event) => {
  if (event.type !== 'monitor_ended') return [];
  const { id, agent, onDone, status, outcome } = event.monitor;
  if (agent === null || onDone === null || status === 'stopped') return [];
  const output = event.tail ? `The end of its output:\n${event.tail}` : 'It printed nothing.';
  const text = `${onDone}\n\n[mission-control] Monitor ${id} (${oneLine(commandText(event.monitor), 200)}) ended as ${status}: it ${outcome}. ${output}`;
  return [{ type: 'queue_wake', wake: { agent, text, cause: `monitor ${id}`, monitor: id } }];
};

/** A worker loop that reached its cap stays until the backlog is empty, so that no second one is made. */
const fullBacklogMakesWorker: Rule = (state, event, { backlog }) => {
  if (!backlog || event.type !== 'task_changed' || !['added', 'reopened'].includes(event.change)) return [];
  const owner = ownerOf(event.task);
  const agent = owner ?? backlog.agent ?? event.task.agent;
  if (agent === null || event.task.run !== undefined || backlogOf(state, owner) < backlog.threshold) return [];
  if (state.loops.items.some((loop) => loop.backlog?.owner === owner)) return [];
  return [
    {
      type: 'add_loop',
      loop: { ...WORKER, agent, by: null, scope: owner ? 'session' : 'project', backlog: { owner } },
    },
  ];
};

const emptyBacklogDeletesWorker: Rule = (state, event) => {
  if (event.type !== 'task_changed' && event.type !== 'tasks_dropped') return [];
  const idle = state.loops.items.filter(({ backlog }) => backlog && backlogOf(state, backlog.owner) === 0);
  return idle.length ? [{ type: 'forget_loops', ids: idsOf(idle) }] : [];
};

const emptyBacklogDropsWake: Rule = (state, event) =>
  event.type === 'agent_free' || event.type === 'forget_loops'
    ? dropWakes(
        state,
        ({ backlog }) => backlog !== undefined && backlogOf(state, backlog.owner) === 0,
        'the backlog is empty',
      )
    : [];

const freeAgentGetsWake: Rule = (_, event) =>
  event.type === 'agent_free' ? [{ type: 'send_next_wake', agent: event.agent }] : [];

const pruningSparesGoals: Rule = (state, event) =>
  event.type === 'prune_tasks' ? [{ type: 'drop_tasks', ids: idsOf(prunable(state, event.by)) }] : [];

/** What another agent completed is not in this commit. */
const commitPrunesTasks: Rule = (state, event, { at }) => {
  if (event.type !== 'agent_committed') return [];
  const isCovered = (task: Task): boolean => [null, event.agent].includes(task.claimedBy) && task.updatedAt <= at;
  return [{ type: 'drop_tasks', ids: idsOf(prunable(state, event.agent).filter(isCovered)) }];
};

const endedItemsAreForgotten: Rule = (state, event, { at }) => {
  if (event.type !== 'time_passed') return [];
  const goals = liveGoals(state);
  const isOld = ({ id, endedAt }: Pick<Loop, 'id' | 'endedAt'>, family: 'loops' | 'monitors'): boolean =>
    endedAt !== null && at >= endedAt + KEPT_AFTER_END_MS && !goals.some((goal) => goal[family].includes(id));
  return [
    { type: 'forget_loops', ids: idsOf(state.loops.items.filter((loop) => !loop.backlog && isOld(loop, 'loops'))) },
    { type: 'forget_monitors', ids: idsOf(state.monitors.items.filter((monitor) => isOld(monitor, 'monitors'))) },
  ];
};

const monitorsLeaveWithAgent: Rule = (state, event) => {
  if (event.type !== 'agent_exited' && event.type !== 'agent_removed') return [];
  const ids = idsOf(state.monitors.items.filter((monitor) => endsWithAgent(monitor, event)));
  if (!ids.length) return [];
  return [
    ...dropWakes(state, ({ monitor }) => ids.includes(monitor ?? 0), 'its agent exited'),
    { type: 'forget_monitors', ids },
  ];
};

const goalNamesRealItems: Rule = (state, event) => {
  if (event.type !== 'add_goal') return [];
  for (const id of event.goal.tasks ?? []) find(state.tasks, id, 'task');
  for (const id of event.goal.monitors ?? []) find(state.monitors, id, 'monitor');
  for (const id of event.goal.loops ?? []) find(state.loops, id, 'loop');
  return [];
};

const runAdoptsItsTasks: Rule = (_, event) =>
  event.type === 'task_changed' && event.change === 'added' && event.task.run !== undefined
    ? [{ type: 'adopt_run_task', id: event.task.run, task: event.task.id }]
    : [];

const archivedRunTakesItsTasks: Rule = ({ tasks }, event) =>
  event.type === 'archive_goal'
    ? [{ type: 'drop_tasks', ids: idsOf(tasks.items.filter(({ run }) => run === event.id)) }]
    : [];

/** In the order in which their events are dispatched. */
export const RULES: readonly Rule[] = [
  goalNamesRealItems,
  runAdoptsItsTasks,
  archivedRunTakesItsTasks,
  changesSignalLoops,
  fireAddsTask,
  fireWakesAgent,
  haltedLoopWakesNobody,
  monitorEndWakesAgent,
  fullBacklogMakesWorker,
  emptyBacklogDeletesWorker,
  emptyBacklogDropsWake,
  freeAgentGetsWake,
  pruningSparesGoals,
  commitPrunesTasks,
  endedItemsAreForgotten,
  monitorsLeaveWithAgent,
];

/** It runs when all else has settled, so that no goal is ended by a state halfway through a change. */
export function reevaluateGoals(state: State, { at }: Moment): Event[] {
  return liveGoals(state).flatMap((goal): Event[] => {
    const verdict = verify(goal, state, at);
    const { id, status, reason, evidence } = goal;
    return JSON.stringify(verdict) === JSON.stringify({ status, reason, evidence })
      ? []
      : [{ type: 'goal_verified', id, verdict }];
  });
}
