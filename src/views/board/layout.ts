import type { Size } from '../parts/pane';

const SIDE_BY_SIDE_FROM = 120;
const BORDERS = 2;
const LEAST_PANE = BORDERS + 1;
const LEAST_DETAIL = 6;

interface BoardLayout {
  isWide: boolean;
  /** Of the lists. One that is a single row high shows only its summary. */
  width: number;
  heights: number[];
  detail?: Size;
}

/** Each list gets what it needs, as far as the room goes round. What is left goes to one that is cut short. */
function share(room: number, needs: number[], focused: number): number[] {
  const last = needs.length - 1;
  const owner = focused < 0 ? last : focused;
  if (room < needs.length * LEAST_PANE) {
    const others = room >= LEAST_PANE + last ? 1 : 0;
    return needs.map((_, at) => (at === owner ? room - others * last : others));
  }
  let most = room;
  const taken = (): number => needs.reduce((sum, need) => sum + Math.min(need, most), 0);
  while (taken() > room) most--;
  const spare = room - taken();
  const cut = needs.findIndex((need) => need > most);
  const taker = (needs[owner] ?? 0) > most ? owner : cut < 0 ? last : cut;
  return needs.map((need, at) => Math.min(need, most) + (at === taker ? spare : 0));
}

export function boardLayout({ width, height }: Size, counts: number[], focused: number): BoardLayout {
  const needs = counts.map((count) => Math.max(LEAST_PANE, count + BORDERS));
  const isWide = width >= SIDE_BY_SIDE_FROM && focused >= 0;
  if (isWide) {
    const left = Math.round(width * 0.55);
    return { isWide, width: left, heights: share(height, needs, focused), detail: { width: width - left, height } };
  }
  const hasDetail = focused >= 0 && height > (counts.length + 1) * LEAST_PANE + LEAST_DETAIL;
  const needed = needs.reduce((sum, need) => sum + need, 0);
  const below = hasDetail ? Math.max(LEAST_DETAIL, Math.floor(height / 3), height - needed) : 0;
  const detail = hasDetail ? { width, height: below } : undefined;
  return { isWide, width, heights: share(height - below, needs, focused), detail };
}
