import {
  type Evidence,
  type Goal,
  isLiveGoal,
  isLiveLoop,
  isVisible,
  type Loop,
  type Monitor,
  ownerOf,
  type Task,
} from '../../domain/automation/items';
import { commandText, intervalText } from '../../domain/automation/words';
import { oneLine, plural } from '../../domain/text';
import type { Standing } from './events';
import { among, lookUp } from './reducers/family';
import type { State } from './state';

/** Judging a goal only reads. */

const LEAST_CHECK_GAP_MS = 3000;
/** A check that is repeated with nothing new takes at most a tenth of the time. */
const CHECK_GAP_FACTOR = 10;

/** The tasks, monitors and loops that a goal names and that still exist. */
interface GoalItems {
  tasks: Task[];
  monitors: Monitor[];
  loops: Loop[];
}

/** A goal that counts tasks and names none rests on all that its agent can see. */
export function tasksOf(goal: Goal, { tasks }: State): Task[] {
  if (goal.tasks.length) return tasks.items.filter(among(goal.tasks));
  return goal.minDone === null
    ? []
    : tasks.items.filter((task) => task.run === undefined && isVisible(task, ownerOf(goal)));
}

function goalItemsOf(goal: Goal, state: State): GoalItems {
  const monitors = goal.monitors.flatMap((id) => lookUp(state.monitors, id) ?? []);
  return { tasks: tasksOf(goal, state), monitors, loops: goal.loops.flatMap((id) => lookUp(state.loops, id) ?? []) };
}

function firstMissing(ids: number[], items: { id: number }[]): number | undefined {
  const present = new Set(items.map(({ id }) => id));
  return ids.find((id) => !present.has(id));
}

function lastChangeAt(goal: Goal, { tasks, monitors, loops }: GoalItems): number {
  const times = [
    ...tasks.map((task) => task.updatedAt),
    ...monitors.map((item) => item.endedAt),
    ...loops.map((loop) => loop.lastFiredAt),
  ];
  return times.reduce<number>((latest, time) => Math.max(latest, time ?? 0), goal.movedAt);
}

function taskEvidence({ tasks: ids, minDone }: Goal, tasks: Task[]): Evidence[] {
  if (minDone !== null) {
    const done = tasks.filter(({ status }) => status === 'completed').length;
    return [
      {
        criterion: `${plural(minDone, 'task')} done`,
        holds: done >= minDone,
        detail: `${done} of ${tasks.length} completed`,
      },
    ];
  }
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return ids.map((id) => {
    const task = byId.get(id);
    return {
      criterion: `task ${id}`,
      holds: task?.status === 'completed',
      detail: task ? `${task.status}: ${oneLine(task.title, 100)}` : 'removed',
    };
  });
}

/** Beside other criteria a loop has to be there. A goal of loops alone waits for them to reach their caps. */
function itemEvidence(goal: Goal, { tasks, monitors, loops }: GoalItems): Evidence[] {
  const loopsAlone = !goal.tasks.length && !goal.monitors.length && goal.minDone === null && goal.check === null;
  const ofMonitor = (id: number): Evidence => {
    const monitor = monitors.find((item) => item.id === id);
    const detail = monitor ? `${monitor.outcome ?? 'running'}: ${oneLine(commandText(monitor), 100)}` : 'gone';
    return { criterion: `monitor ${id}`, holds: monitor?.status === 'completed', detail };
  };
  const ofLoop = (id: number): Evidence => {
    const loop = loops.find((item) => item.id === id);
    const holds = loop !== undefined && (loop.status === 'completed' || (!loopsAlone && isLiveLoop(loop)));
    return {
      criterion: `loop ${id}`,
      holds,
      detail: loop ? `${loop.status}, ${loop.fires} of ${loop.maxFires} fires` : 'gone',
    };
  };
  return [...taskEvidence(goal, tasks), ...goal.monitors.map(ofMonitor), ...goal.loops.map(ofLoop)];
}

/** A check that began before the last change to the goal's items is out of date. */
function isCheckFresh({ lastCheck }: Goal, movedAt: number): boolean {
  return lastCheck !== null && lastCheck.startedAt >= movedAt;
}

function checkEvidence(goal: Goal, movedAt: number): Evidence[] {
  const { check, lastCheck } = goal;
  if (check === null) return [];
  const isFresh = isCheckFresh(goal, movedAt);
  const result = lastCheck ? `${lastCheck.outcome}${isFresh ? '' : ', before the last change'}` : 'not run yet';
  return [
    { criterion: 'check', holds: isFresh && lastCheck?.passed === true, detail: `${result}: ${oneLine(check, 100)}` },
  ];
}

function whyFailed(goal: Goal, { tasks, monitors }: GoalItems): string | undefined {
  const broken = monitors.find(({ status }) => status === 'error');
  if (broken) return `monitor ${broken.id} ${broken.outcome}`;
  const removed = firstMissing(goal.tasks, tasks);
  if (removed !== undefined) return `task ${removed} was removed`;
  return goal.failures >= goal.maxFailures ? `its check failed ${plural(goal.failures, 'time')}` : undefined;
}

function whyBlocked(
  goal: Goal,
  { tasks, monitors, loops }: GoalItems,
  movedAt: number,
  at: number,
): string | undefined {
  const gone = firstMissing(
    goal.loops,
    loops.filter((loop) => isLiveLoop(loop) || (loop.status === 'completed' && loops.some(isLiveLoop))),
  );
  const stopped = firstMissing(
    goal.monitors,
    monitors.filter(({ status }) => status !== 'stopped'),
  );
  if (stopped !== undefined) return `monitor ${stopped} was stopped`;
  if (gone !== undefined) return `loop ${gone} is gone`;
  if (monitors.some(({ status }) => status === 'running')) return undefined;
  if (at >= movedAt + goal.stallMs) return `nothing has moved for ${intervalText(goal.stallMs)}`;
  const allEnded = goal.tasks.length > 0 && tasks.every(({ status }) => status === 'completed');
  return allEnded && isCheckFresh(goal, movedAt) ? 'all of its tasks have ended, and its check fails' : undefined;
}

export function verify(goal: Goal, state: State, at: number): Standing {
  const named = goalItemsOf(goal, state);
  const movedAt = lastChangeAt(goal, named);
  const evidence = [...itemEvidence(goal, named), ...checkEvidence(goal, movedAt)];
  const failure = whyFailed(goal, named);
  if (failure) return { status: 'failed', reason: failure, evidence };
  const open = evidence.find(({ holds }) => !holds);
  if (!open) return { status: 'satisfied', reason: 'every criterion holds', evidence };
  const block = whyBlocked(goal, named, movedAt, at);
  if (block) return { status: 'blocked', reason: block, evidence };
  const hasBegun =
    goal.status !== 'pending' ||
    goal.lastCheck !== null ||
    named.monitors.length > 0 ||
    named.loops.some(({ fires }) => fires > 0) ||
    named.tasks.some(({ status }) => status !== 'pending');
  return { status: hasBegun ? 'active' : 'pending', reason: `waits for ${open.criterion}`, evidence };
}

interface CheckPlan {
  dueAt: number;
  /** Only the first run after a change counts towards the failure limit. */
  counts: boolean;
  /** Nothing has changed for so long that it is no longer repeated. */
  isStalled: boolean;
}

/** A check runs once the other criteria hold. */
export function planCheck(goal: Goal, state: State, at: number): CheckPlan | undefined {
  if (goal.check === null || !isLiveGoal(goal)) return undefined;
  const named = goalItemsOf(goal, state);
  if (!itemEvidence(goal, named).every(({ holds }) => holds)) return undefined;
  const movedAt = lastChangeAt(goal, named);
  if (!goal.lastCheck || !isCheckFresh(goal, movedAt)) return { dueAt: movedAt, counts: true, isStalled: false };
  const { startedAt, endedAt } = goal.lastCheck;
  const dueAt = endedAt + Math.max(LEAST_CHECK_GAP_MS, (endedAt - startedAt) * CHECK_GAP_FACTOR);
  return { dueAt, counts: false, isStalled: at >= movedAt + goal.stallMs };
}
