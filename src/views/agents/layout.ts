import type { Size } from '../parts/pane';

export const CARD_HEIGHT = 5;
const CARD_WIDTH = { least: 38, most: 68 };
/** A conversation below the agents is worth this many rows, with its border. */
export const LEAST_PREVIEW = 5;

export interface GridLayout {
  /** How many cards stand side by side, or 0 where agents are one-line rows. */
  columns: number;
  /** The rows for the agents. The rest show the selected one's conversation. */
  height: number;
}

interface Contents {
  count: number;
  asList: boolean;
  /** The rows that the selected agent's conversation must have, as for a question. */
  needed: number;
}

export function hasHeading({ width, height }: Size): boolean {
  return width >= 50 && height > 3;
}

/** Cards become rows before any agent is hidden. Only what needs the user takes room from the agents. */
export function gridLayout(size: Size, { count, asList, needed }: Contents): GridLayout {
  const { width, height } = size;
  const most = Math.floor(width / CARD_WIDTH.least);
  const columns = Math.min(most, Math.max(count, Math.ceil(width / CARD_WIDTH.most)));
  const forCards = Math.ceil(count / columns) * CARD_HEIGHT;
  const leftByCards = height - forCards;
  if (!asList && width >= 50 && leftByCards >= Math.max(LEAST_PREVIEW + 1, needed))
    return { columns, height: forCards };
  const forRows = Math.min(count + Number(hasHeading(size)), Math.max(1, height - needed));
  return { columns: 0, height: height - forRows < Math.min(LEAST_PREVIEW, needed || height) ? height : forRows };
}
