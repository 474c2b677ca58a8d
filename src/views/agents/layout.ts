import type { Size } from '../parts/pane';
import type { PaneName } from './turns';

export const CARD_HEIGHT = 6;
const CARD_WIDTH = { least: 38, most: 68 };
const SIDE_BY_SIDE_FROM = 76;

/** How many cards stand side by side, or 0 where agents are one-line rows. */
export function gridColumns({ width, height }: Size, count: number, asList: boolean): number {
  if (asList || width < 50 || height < 2 * CARD_HEIGHT) return 0;
  const most = Math.floor(width / CARD_WIDTH.least);
  return Math.min(most, Math.max(count, Math.ceil(width / CARD_WIDTH.most)));
}

/** The panes of an agent that have room. Those that do not appear when they get the focus. */
export function paneSizes({ width, height }: Size, focus: PaneName): Partial<Record<PaneName, Size>> {
  if (width >= SIDE_BY_SIDE_FROM) {
    const left = Math.min(80, Math.floor(width * (width < 120 ? 0.5 : 0.4)));
    const detail = { width: width - left, height };
    if (height < 14) return { [focus === 'commits' ? focus : 'turns']: { width: left, height }, detail };
    const commits = Math.floor(height * (focus === 'commits' ? 0.65 : 0.34));
    return { turns: { width: left, height: height - commits }, commits: { width: left, height: commits }, detail };
  }
  if (height < 14) return { [focus]: { width, height } };
  const top = Math.floor(height * (focus === 'turns' ? 0.5 : 0.3));
  return { turns: { width, height: top }, [focus === 'commits' ? focus : 'detail']: { width, height: height - top } };
}
