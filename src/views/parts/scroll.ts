import { useRef } from 'react';
import { type Line, span } from './line';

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

/** "11–30 of 84", where there is more than fits. */
export function position(first: number, room: number, count: number): Line {
  return count > room ? [span(`${first + 1}–${Math.min(count, first + room)} of ${count}`, 'faint')] : [];
}

export const WHEEL_LINES = 3;
