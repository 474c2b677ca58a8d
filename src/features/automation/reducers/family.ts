import { type Owned, ownerOf } from '../../../domain/automation/items';
import { Refusal } from '../../../domain/refusal';
import type { Event, Moment } from '../events';
import type { Chore, Family } from '../state';

/** An effect is work for the runner, or an event to dispatch next. */
export interface Transition<Item> {
  state: Family<Item>;
  effects?: (Chore | Event)[];
}

/** It gives back the very same state for an event that changes nothing, and throws a Refusal for one that it must not take. */
export type Reducer<Item> = (state: Family<Item>, event: Event, moment: Moment) => Transition<Item>;

const MOST_ITEMS = 100_000;

interface Identified {
  id: number;
}

export function lookUp<Item extends Identified>({ items }: Family<Item>, id: number): Item | undefined {
  return items.find((item) => item.id === id);
}

export function find<Item extends Identified>(state: Family<Item>, id: number, noun: string): Item {
  const item = lookUp(state, id);
  if (item) return item;
  const example = state.items.length ? `, such as ${state.items.at(-1)?.id}` : '';
  throw new Refusal(
    `unknown_${noun}`,
    `There is no ${noun} ${id}.`,
    `Take an id from \`mission-control ${noun} list\`${example}.`,
  );
}

export function append<Item extends Identified>({ items }: Family<Item>, item: Item, noun: string): Family<Item> {
  if (items.length >= MOST_ITEMS)
    throw new Refusal('too_many', `There are ${MOST_ITEMS} ${noun}s already.`, 'Remove some first.');
  return { nextId: item.id + 1, items: [...items, item] };
}

export function update<Item>(state: Family<Item>, change: (item: Item) => Item): Family<Item> {
  const items = state.items.map(change);
  return items.every((item, at) => item === state.items[at]) ? state : { ...state, items };
}

export function replace<Item extends Identified>(state: Family<Item>, changed: Item): Family<Item> {
  return update(state, (item) => (item.id === changed.id ? changed : item));
}

export function without<Item>(state: Family<Item>, goes: (item: Item) => boolean): Family<Item> {
  const items = state.items.filter((item) => !goes(item));
  return items.length === state.items.length ? state : { ...state, items };
}

export function among(ids: readonly number[]): (item: Identified) => boolean {
  const chosen = new Set(ids);
  return ({ id }) => chosen.has(id);
}

/** Whether an item goes with its agent: a `memory` one when it exits, any private one when it is removed. */
export function endsWithAgent(item: Owned, { type, agent }: { type: string; agent: string }): boolean {
  return ownerOf(item) === agent && (type === 'agent_removed' || item.scope === 'memory');
}
