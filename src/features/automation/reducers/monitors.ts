import type { Monitor } from '../../../domain/automation/items';
import { Refusal } from '../../../domain/refusal';
import type { Event } from '../events';
import type { Chore, Family } from '../state';
import { among, append, endsWithAgent, find, lookUp, replace, type Transition, update, without } from './family';

type Monitors = Family<Monitor>;

function effectOn({ id, tag }: Monitor, effect: 'start_monitor' | 'end_monitor' | 'discard_output'): Chore {
  return { effect, id, tag };
}

/** The first of a stop and an exit to arrive is the outcome. The other finds it no longer running. */
function stopping(
  state: Monitors,
  goes: (monitor: Monitor) => boolean,
  outcome: string,
  at: number,
): Transition<Monitor> {
  const effects: (Chore | Event)[] = [];
  const stop = (running: Monitor): Monitor => {
    const monitor: Monitor = { ...running, status: 'stopped', endedAt: at, outcome };
    effects.push(effectOn(monitor, 'end_monitor'), { type: 'monitor_ended', monitor, tail: '' });
    return monitor;
  };
  return {
    state: update(state, (monitor) => (monitor.status === 'running' && goes(monitor) ? stop(monitor) : monitor)),
    effects,
  };
}

export function reduceMonitors(state: Monitors, event: Event, { at }: { at: number }): Transition<Monitor> {
  switch (event.type) {
    case 'add_monitor': {
      const unknown = { keeper: null, endedAt: null, exitCode: null, timedOut: false, outcome: null };
      const monitor: Monitor = { id: state.nextId, status: 'running', ...event.monitor, startedAt: at, ...unknown };
      return { state: append(state, monitor, 'monitor'), effects: [effectOn(monitor, 'start_monitor')] };
    }
    case 'monitor_kept': {
      const monitor = lookUp(state, event.id);
      if (monitor?.status !== 'running' || monitor.keeper) return { state };
      return { state: replace(state, { ...monitor, keeper: event.keeper, startedAt: at }) };
    }
    case 'monitor_exited':
    case 'monitor_lost': {
      const running = lookUp(state, event.id);
      if (running?.status !== 'running') return { state };
      const { tail, ...end } = event.end;
      const status = end.exitCode === 0 && !end.timedOut ? 'completed' : 'error';
      const monitor: Monitor = { ...running, ...end, status, endedAt: at };
      const cleanUp = event.type === 'monitor_lost' ? [effectOn(monitor, 'end_monitor')] : [];
      return { state: replace(state, monitor), effects: [...cleanUp, { type: 'monitor_ended', monitor, tail }] };
    }
    case 'stop_monitor': {
      const { id, status } = find(state, event.id, 'monitor');
      if (status === 'running') return stopping(state, among([id]), 'was stopped', at);
      throw new Refusal(
        'monitor_ended',
        `Monitor ${id} has ended already: it is ${status}.`,
        `See \`mission-control monitor show ${id}\`.`,
      );
    }
    case 'forget_monitors': {
      const goes = among(event.ids);
      return {
        state: without(state, goes),
        effects: state.items.filter(goes).map((monitor) => effectOn(monitor, 'discard_output')),
      };
    }
    case 'agent_exited':
    case 'agent_removed':
      return stopping(state, (monitor) => endsWithAgent(monitor, event), 'was stopped when its agent left', at);
    default:
      return { state };
  }
}
