import { bodySize } from '../frame';
import { inside, type Size } from '../parts/pane';
import type { Ui } from '../ui';
import { type PaneName, reading } from './turns';

const SIDE_BY_SIDE_FROM = 100;
/** The mark of the selected turn or line stands in these columns. */
export const MARK_WIDTH = 2;

/** The conversation, and beside it one of the other two. Where there is room for only one, the focused one. */
export function paneSizes({ width, height }: Size, focus: PaneName): Partial<Record<PaneName, Size>> {
  if (width < SIDE_BY_SIDE_FROM) return { [focus]: { width, height } };
  const left = Math.min(110, Math.floor(width * (focus === 'conversation' ? 0.56 : 0.4)));
  return {
    conversation: { width: left, height },
    [focus === 'commits' ? focus : 'detail']: { width: width - left, height },
  };
}

export function belowSummary(ui: Ui): Size {
  const { width, height } = bodySize(ui);
  return { width, height: height - 1 };
}

/** The room for a pane's text. One that is not on screen is measured as it would be with the focus. */
export function roomOf(ui: Ui, pane: PaneName): Size {
  const below = belowSummary(ui);
  const room = inside(paneSizes(below, reading.of(ui).pane)[pane] ?? paneSizes(below, pane)[pane] ?? below);
  return pane === 'conversation' ? { ...room, width: room.width - MARK_WIDTH } : room;
}
