import { isOpenWake, type Wake } from '../../../domain/automation/items';
import { Refusal } from '../../../domain/refusal';
import type { Event, NewWake } from '../events';
import type { Family } from '../state';
import { among, append, find, lookUp, replace, type Transition, update, without } from './family';
import { LIFETIME_MS } from './loops';

type Wakes = Family<Wake>;

/** How many delivered and dropped wakes stay to be looked at. */
const REMEMBERED = 50;

function forgetOld(state: Wakes): Wakes {
  const settled = state.items.filter((wake) => !isOpenWake(wake));
  return without(state, among(settled.slice(0, -REMEMBERED).map(({ id }) => id)));
}

function drop(state: Wakes, goes: (wake: Wake) => boolean, note: string): Transition<Wake> {
  return {
    state: forgetOld(
      update(state, (wake) => (isOpenWake(wake) && goes(wake) ? { ...wake, status: 'dropped', note } : wake)),
    ),
  };
}

export function waitingOf({ items }: Wakes, loop: number | undefined): Wake | undefined {
  return loop === undefined ? undefined : items.find((wake) => wake.status === 'waiting' && wake.loop === loop);
}

/** A loop's newer wake takes the place of its older one, so a quick loop is not for ever last in line. */
function queue(state: Wakes, fields: NewWake, at: number): Wakes {
  const older = waitingOf(state, fields.loop);
  if (older) return replace(state, { ...older, ...fields });
  return append(state, { id: state.nextId, status: 'waiting', ...fields, queuedAt: at }, 'wake');
}

export function reduceNotifications(state: Wakes, event: Event, { at }: { at: number }): Transition<Wake> {
  switch (event.type) {
    case 'queue_wake':
      return { state: queue(state, event.wake, at) };
    case 'send_next_wake': {
      const open = state.items.filter((wake) => wake.agent === event.agent && isOpenWake(wake));
      const [oldest] = open;
      if (!oldest || open.some(({ status }) => status === 'sending')) return { state };
      return {
        state: replace(state, { ...oldest, status: 'sending' }),
        effects: [{ effect: 'send_wake', id: oldest.id }],
      };
    }
    case 'wake_settled': {
      const { id, status, note } = event;
      const wake = lookUp(state, id);
      if (wake?.status !== 'sending') return { state };
      const isOvertaken = status === 'waiting' && waitingOf(state, wake.loop);
      const end = isOvertaken ? ({ status: 'dropped', note: 'its loop fired again' } as const) : { status, note };
      return { state: forgetOld(replace(state, { ...wake, ...end })) };
    }
    case 'drop_wakes':
      return drop(state, among(event.ids), event.note);
    case 'remove_wake': {
      const { id, status } = find(state, event.id, 'wake');
      if (status === 'waiting') return drop(state, among([id]), 'removed by hand');
      throw new Refusal('wake_gone', `Wake ${id} is ${status} already.`, 'See `mission-control wake list`.');
    }
    case 'agent_stopped':
      return drop(state, ({ agent, queuedAt }) => agent === event.agent && queuedAt <= at, 'the agent was stopped');
    case 'agent_removed':
      return drop(state, ({ agent }) => agent === event.agent, 'the agent was removed');
    case 'time_passed':
      return drop(state, ({ queuedAt }) => at >= queuedAt + LIFETIME_MS, 'it waited for 7 days');
    default:
      return { state };
  }
}
