import { type Goal, isLiveGoal } from '../../../domain/automation/items';
import { UNIT_MS } from '../../../domain/automation/words';
import { Refusal, usageError } from '../../../domain/refusal';
import type { Event, NewGoal, Standing } from '../events';
import type { Family } from '../state';
import { append, endsWithAgent, find, lookUp, replace, type Transition, update, without } from './family';

type Goals = Family<Goal>;

function create(id: number, fields: NewGoal, at: number): Goal {
  const { tasks = [], monitors = [], loops = [], minDone = null, check = null } = fields;
  const { maxFailures = 10, stallMs = UNIT_MS.h, run = false } = fields;
  if (!run && !tasks.length && !monitors.length && !loops.length && minDone === null && check === null) {
    throw new Refusal(
      'no_criterion',
      'A goal needs a criterion.',
      'Give --task ID, --monitor ID, --loop ID, --min-done N or --check COMMAND.',
    );
  }
  if (tasks.length && (minDone ?? 0) > tasks.length) {
    throw usageError(
      `--min-done ${minDone} is more than the tasks that are named.`,
      `For example: --min-done ${tasks.length}.`,
    );
  }
  const criteria = { tasks, monitors, loops, minDone, check, maxFailures, stallMs, run };
  const start = { createdAt: at, movedAt: at, failures: 0, lastCheck: null, reason: '', evidence: [] };
  return { id, status: 'pending', ...fields, ...criteria, ...start };
}

function runGoal(state: Goals, id: number): Goal {
  const goal = find(state, id, 'goal');
  if (goal.run && goal.status !== 'archived') return goal;
  throw new Refusal(
    'not_a_run',
    `Goal ${id} is ${goal.run ? 'archived' : 'no run'}.`,
    'Start one with `mission-control goal run`.',
  );
}

/** A run that is blocked has ended too, since it goes on only when it is resumed. */
function judged(state: Goals, before: Goal, verdict: Standing): Transition<Goal> {
  const goal = { ...before, ...verdict };
  const goesOn = (each: Goal): boolean => isLiveGoal(each) && !(each.run && each.status === 'blocked');
  return {
    state: replace(state, goal),
    effects: goesOn(before) && !goesOn(goal) ? [{ type: 'goal_ended', goal }] : [],
  };
}

export function reduceGoals(state: Goals, event: Event, { at }: { at: number }): Transition<Goal> {
  switch (event.type) {
    case 'add_goal':
      return { state: append(state, create(state.nextId, event.goal, at), 'goal') };
    case 'archive_goal': {
      const goal = find(state, event.id, 'goal');
      if (goal.run && isLiveGoal(goal)) {
        throw new Refusal(
          'run_goal',
          `Goal ${goal.id} is a run that has not ended.`,
          `End it first: \`mission-control goal cancel ${goal.id}\`.`,
        );
      }
      if (goal.status === 'archived') return { state };
      return {
        state: replace(state, { ...goal, status: 'archived', reason: `it was ${goal.status}: ${goal.reason}` }),
      };
    }
    case 'goal_checked': {
      const goal = lookUp(state, event.id);
      if (!goal || !isLiveGoal(goal)) return { state };
      const failures = goal.failures + Number(event.counts && !event.result.passed);
      return { state: replace(state, { ...goal, lastCheck: event.result, failures }) };
    }
    case 'goal_verified': {
      const goal = lookUp(state, event.id);
      return goal && isLiveGoal(goal) && !goal.run ? judged(state, goal, event.verdict) : { state };
    }
    case 'set_run_goal':
      return judged(state, { ...runGoal(state, event.id), movedAt: at }, event.verdict);
    case 'adopt_run_task': {
      const goal = runGoal(state, event.id);
      return { state: replace(state, { ...goal, tasks: [...goal.tasks, event.task] }) };
    }
    case 'agent_ended': {
      const isIts = (goal: Goal): boolean => isLiveGoal(goal) && goal.agent === event.agent && goal.movedAt < at;
      return { state: update(state, (goal) => (isIts(goal) ? { ...goal, movedAt: at } : goal)) };
    }
    case 'agent_exited':
    case 'agent_removed':
      return { state: without(state, (goal) => endsWithAgent(goal, event)) };
    default:
      return { state };
  }
}
