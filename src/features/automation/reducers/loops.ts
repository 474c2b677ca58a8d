import { Cron } from 'croner';
import { isLiveLoop, isVisible, type Loop, ownerOf, type Trigger } from '../../../domain/automation/items';
import { triggerText, UNIT_MS } from '../../../domain/automation/words';
import { Refusal, usageError } from '../../../domain/refusal';
import type { Event, Moment, NewLoop, Signal } from '../events';
import type { Family } from '../state';
import { among, append, endsWithAgent, find, replace, type Transition, update, without } from './family';

type Loops = Family<Loop>;

export const LIFETIME_MS = 7 * UNIT_MS.d;
const DEBOUNCE_MS = 30_000;
const DEFAULT_CAP = 100;

/** Counted from `at` and not from the last plan, so missed fires count as one. */
export function nextTimer({ everyMs, cron, timezone }: Trigger, at: number): number | null {
  if (everyMs) return at + everyMs;
  return cron ? (new Cron(cron, { timezone }).nextRun(new Date(at))?.getTime() ?? null) : null;
}

function hasTimer({ everyMs, cron }: Trigger): boolean {
  return everyMs !== undefined || cron !== undefined;
}

function create(id: number, { lifetimeMs = LIFETIME_MS, ...fields }: NewLoop, at: number): Loop {
  const { trigger, maxFires = hasTimer(trigger) ? DEFAULT_CAP : 1 } = fields;
  if (!hasTimer(trigger) && !trigger.on) {
    throw usageError('A loop needs a trigger.', 'For example: --every 5m, --cron "0 9 * * 1-5" or --on agent_end.');
  }
  if (!Number.isSafeInteger(maxFires) || maxFires < 1)
    throw usageError(`${maxFires} is no cap.`, 'For example: --max-fires 20.');
  const times = {
    createdAt: at,
    expiresAt: at + lifetimeMs,
    nextFireAt: nextTimer(trigger, at),
    lastFiredAt: null,
    endedAt: null,
  };
  return { id, status: 'active', ...fields, fires: 0, maxFires, ...times };
}

/** A fire that only renews a waiting wake is not counted. A loop with no timer counts its events, which do not come again. */
function fire(loop: Loop, why: string, { at, hasWaitingWake }: Moment, effects: Event[]): Loop {
  const onlyRenews = hasTimer(loop.trigger) && !loop.task && hasWaitingWake?.(loop.id);
  const fires = loop.fires + (onlyRenews ? 0 : 1);
  const end = { status: 'completed', nextFireAt: null, endedAt: at } as const;
  const next = fires >= loop.maxFires ? end : { nextFireAt: nextTimer(loop.trigger, at) };
  const fired: Loop = { ...loop, fires, lastFiredAt: at, held: undefined, ...next };
  effects.push({ type: 'loop_fired', loop: fired, why });
  return fired;
}

function matchesSignal(loop: Loop, { names, subject, label, source, madeByLoop }: Signal): boolean {
  const { on, filter } = loop.trigger;
  if (!on || !names.includes(on)) return false;
  if (
    source &&
    (loop.backlog
      ? ownerOf(source) !== loop.backlog.owner
      : !isVisible(source, loop.agent) && !isVisible(source, loop.by))
  )
    return false;
  // Loops that add tasks would otherwise set each other off until their caps.
  if (madeByLoop && loop.task) return false;
  if (!source) return filter ? filter === subject : subject !== loop.agent;
  if (!filter) return true;
  return /^\d+$/.test(filter) ? filter === subject : label?.toLowerCase().includes(filter.toLowerCase()) === true;
}

/** With a timer too, an event close behind a fire is held until the debounce has passed. */
function onSignal(loop: Loop, { text }: Signal, moment: Moment, effects: Event[]): Loop {
  const { at } = moment;
  const quietUntil = (loop.lastFiredAt ?? Number.NEGATIVE_INFINITY) + DEBOUNCE_MS;
  if (!hasTimer(loop.trigger) || at >= quietUntil) {
    const fired = fire(loop, text, moment, effects);
    return fired.nextFireAt === null ? fired : { ...fired, nextFireAt: Math.max(fired.nextFireAt, at + DEBOUNCE_MS) };
  }
  return { ...loop, held: text, nextFireAt: Math.min(loop.nextFireAt ?? quietUntil, quietUntil) };
}

function isArmed(loop: Loop, at: number): boolean {
  return loop.status === 'active' && at < loop.expiresAt;
}

function live(state: Loops, id: number): Loop {
  const loop = find(state, id, 'loop');
  if (isLiveLoop(loop)) return loop;
  throw new Refusal('loop_ended', `Loop ${id} is ${loop.status}.`, 'Add a new one with `mission-control loop add`.');
}

function removing(state: Loops, goes: (loop: Loop) => boolean): Transition<Loop> {
  const effects = state.items
    .filter(goes)
    .map(({ id }): Event => ({ type: 'loop_halted', id, why: 'its loop was removed' }));
  return { state: without(state, goes), effects };
}

export function reduceLoops(state: Loops, event: Event, moment: Moment): Transition<Loop> {
  const { at, isStopped } = moment;
  const effects: Event[] = [];
  // Its wake would be dropped, so a fire that adds no task would only use up the cap.
  const isInVain = ({ agent, task }: Loop): boolean => !task && isStopped?.(agent) === true;
  const each = (applies: (loop: Loop) => boolean, change: (loop: Loop) => Loop): Transition<Loop> => ({
    state: update(state, (loop) => (applies(loop) ? change(loop) : loop)),
    effects,
  });
  switch (event.type) {
    case 'add_loop': {
      const loop = create(state.nextId, event.loop, at);
      return {
        state: append(state, loop.backlog ? fire(loop, 'the backlog has grown', moment, effects) : loop, 'loop'),
        effects,
      };
    }
    case 'pause_loop':
      return {
        state: replace(state, { ...live(state, event.id), status: 'paused', nextFireAt: null, held: undefined }),
        effects: [{ type: 'loop_halted', id: event.id, why: 'its loop was paused' }],
      };
    case 'resume_loop': {
      const loop = live(state, event.id);
      if (loop.status === 'active') return { state };
      return { state: replace(state, { ...loop, status: 'active', nextFireAt: nextTimer(loop.trigger, at) }) };
    }
    case 'remove_loop':
      return removing(state, among([find(state, event.id, 'loop').id]));
    case 'forget_loops':
      return { state: without(state, among(event.ids)) };
    case 'timers_due':
      return each(
        (loop) => isArmed(loop, at) && loop.nextFireAt !== null && loop.nextFireAt <= at,
        (loop) =>
          isInVain(loop)
            ? { ...loop, held: undefined, nextFireAt: nextTimer(loop.trigger, at) }
            : fire(loop, loop.held ?? triggerText({ ...loop.trigger, on: undefined }), moment, effects),
      );
    case 'signal':
      return each(
        (loop) => isArmed(loop, at) && at >= loop.createdAt && matchesSignal(loop, event.signal) && !isInVain(loop),
        (loop) => onSignal(loop, event.signal, moment, effects),
      );
    case 'time_passed':
      return each(
        (loop) => isLiveLoop(loop) && at >= loop.expiresAt,
        (loop) => ({ ...loop, status: 'expired', nextFireAt: null, endedAt: at }),
      );
    case 'agent_exited':
      return removing(state, (loop) => endsWithAgent(loop, event));
    case 'agent_removed':
      return removing(state, (loop) => loop.agent === event.agent);
    default:
      return { state };
  }
}
