import { Refusal } from '../../domain/refusal';
import type { Event, Moment } from './events';
import type { Reducer } from './reducers/family';
import { reduceGoals } from './reducers/goals';
import { reduceLoops } from './reducers/loops';
import { reduceMonitors } from './reducers/monitors';
import { reduceNotifications, waitingOf } from './reducers/notifications';
import { reduceTasks } from './reducers/tasks';
import { RULES, type Rule, reevaluateGoals } from './rules';
import type { Chore, Family, State } from './state';

const MAX_DEPTH = 100;

export interface Coordinated {
  state: State;
  /** The event and all that followed from it, in order. */
  events: Event[];
}

function reduce(state: State, event: Event, moment: Moment): { state: State; effects: (Chore | Event)[] } {
  const effects: (Chore | Event)[] = [];
  const hasWaitingWake = (loop: number): boolean => waitingOf(state.wakes, loop) !== undefined;
  const through = <Item>(reducer: Reducer<Item>, family: Family<Item>): Family<Item> => {
    const step = reducer(family, event, { ...moment, hasWaitingWake });
    for (const effect of step.effects ?? []) effects.push(effect);
    return step.state;
  };
  const isDone = ({ effect, id }: Chore): boolean =>
    event.type === 'effect_done' && event.done.effect === effect && event.done.id === id;
  const next = {
    tasks: through(reduceTasks, state.tasks),
    loops: through(reduceLoops, state.loops),
    wakes: through(reduceNotifications, state.wakes),
    monitors: through(reduceMonitors, state.monitors),
    goals: through(reduceGoals, state.goals),
    effects: state.effects.some(isDone) ? state.effects.filter((effect) => !isDone(effect)) : state.effects,
  };
  const isSame = Object.entries(next).every(([key, value]) => Reflect.get(state, key) === value);
  return { state: isSame ? state : { ...state, ...next }, effects };
}

/**
 * The one way in which state changes. Effects on the outside world are queued in the state that it gives, so both are
 * saved together. On a refusal there is no new state at all.
 */
export function coordinate(start: State, first: Event, moment: Moment, rules: readonly Rule[] = RULES): Coordinated {
  let state = start;
  const events: Event[] = [];
  const dispatch = (event: Event, depth: number): void => {
    if (depth > MAX_DEPTH) {
      const message = `${first.type} set off a chain of over ${MAX_DEPTH} events, the last of them ${event.type}.`;
      throw new Refusal('too_deep', message, 'Nothing was changed. Remove the loops that set each other off.');
    }
    events.push(event);
    const step = reduce(state, event, moment);
    state = step.state;
    for (const effect of step.effects) {
      if ('effect' in effect) state = { ...state, effects: [...state.effects, effect] };
      else dispatch(effect, depth + 1);
    }
    for (const rule of rules) for (const derived of rule(state, event, moment)) dispatch(derived, depth + 1);
  };
  dispatch(first, 0);
  for (const verdict of reevaluateGoals(state, moment)) dispatch(verdict, 1);
  return { state, events };
}
