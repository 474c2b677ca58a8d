import type { FeedAgent } from '../../domain/feed';
import {
  type Document,
  isBefore,
  moved,
  type Page,
  type Position,
  pageAt,
  pageEndingAt,
  settled,
} from '../parts/document';
import type { Size } from '../parts/pane';
import type { Ui } from '../ui';
import { conversationOf } from './conversation';
import { outlineOf } from './turns';

/** Where an agent's last reply is in its conversation. Check results and conflicts may follow it, and push it off screen. */

interface Reply {
  document: Document;
  start: Position;
  end: Position;
}

/** Undefined until the conversation has caught up with the agent. */
export function replyOf(ui: Ui, agent: FeedAgent, width: number): Reply | undefined {
  if (outlineOf(ui).turns.at(-1)?.turn !== agent.turn) return undefined;
  const document = conversationOf(ui, agent);
  const section = document.sections - 1;
  const marks = document.blocks(section).map(({ isReply }) => isReply === true);
  if (!marks.includes(true)) return undefined;
  const end = settled(document, { section, block: marks.lastIndexOf(true), line: Number.POSITIVE_INFINITY }, width);
  return { document, start: { section, block: marks.indexOf(true), line: 0 }, end };
}

export function holds({ rows }: Page, position: Position): boolean {
  return rows.some(({ at }) => !isBefore(at, position) && !isBefore(position, at));
}

/** Counts no further than `height`. */
export function replyHeight({ document, start, end }: Reply, { width, height }: Size): number {
  let lines = 1;
  for (let at = start; lines < height && isBefore(at, end); lines++) at = moved(document, at, 1, width);
  return lines;
}

/** The last page, unless what follows the reply would push some of it off. */
export function pageWithReply({ document, start, end }: Reply, room: Size): Page {
  const ending = pageEndingAt(document, end, room);
  return pageAt(document, isBefore(start, ending) ? ending : start, room);
}
