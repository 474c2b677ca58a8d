import { useRef } from 'react';
import { type Line, listRow, span } from './line';
import type { Size } from './pane';

/** `value` kept from 0 to `most`. */
export function within(value: number, most: number): number {
  return Math.max(0, Math.min(value, most));
}

/** The first of `count` rows to show in `room`. It moves only as far as it must to keep the selection in view. */
export function useWindow(selected: number, count: number, room: number): number {
  const first = useRef(0);
  const margin = within(Math.floor((room - 1) / 4), 2);
  const nearest = Math.min(Math.max(first.current, selected + margin - room + 1), selected - margin);
  first.current = within(nearest, count - room);
  return first.current;
}

interface Window {
  first: number;
  lines: Line[];
  /** For the pane's border. */
  aside: Line;
}

/** The part of `items` that has room from `wanted` on, drawn. */
export function windowAt<T>(
  items: readonly T[],
  wanted: number,
  room: number,
  draw: (item: T, at: number) => Line,
): Window {
  const first = within(wanted, items.length - room);
  const lines = items.slice(first, first + room).map((item, row) => draw(item, first + row));
  return { first, lines, aside: position(first, room, items.length) };
}

/** The rows of a list that are on screen, with the selected one marked. `draw` gets the width that the mark leaves. */
export function useList<T>(
  items: readonly T[],
  selected: number,
  { width, height }: Size,
  draw: (item: T, width: number) => Line,
  focused = true,
): Window {
  const first = useWindow(selected, items.length, height);
  return windowAt(items, first, height, (item, at) => listRow(draw(item, width - 2), width, at === selected, focused));
}

/** "11–30 of 84", where there is more than fits. */
function position(first: number, room: number, count: number): Line {
  return count > room ? [span(`${first + 1}–${Math.min(count, first + room)} of ${count}`, 'faint')] : [];
}

export const WHEEL_LINES = 3;
