import { selectedAgent } from '../agents/fleet';
import { movement, sideways } from '../keys';
import {
  type Document,
  documentOf,
  endOf,
  find,
  isBefore,
  moved,
  type Page,
  type Position,
  pageAt,
  pageEndingAt,
  pageShowing,
  settled,
  startOf,
} from '../parts/document';
import { within } from '../parts/scroll';
import { searchKeys } from '../search';
import type { Place, Ui } from '../ui';
import { conversationOf } from './conversation';
import { detailOf } from './detail';
import { GOING_BACK } from './going-back';
import {
  closeAgent,
  outlineOf,
  PANES,
  type PaneName,
  positionOf,
  reading,
  roomOf,
  sectionOf,
  spotOf,
  wholeOutline,
} from './turns';

/** How keys and the mouse move through an open agent. */

function documentIn(ui: Ui, pane: 'conversation' | 'detail'): Document {
  const agent = selectedAgent(ui);
  return agent ? (pane === 'detail' ? detailOf : conversationOf)(ui, agent) : documentOf([]);
}

function pageFrom(ui: Ui, top: Position): Page {
  return pageAt(documentIn(ui, 'conversation'), top, roomOf(ui, 'conversation'));
}

export function currentPage(ui: Ui, room = roomOf(ui, 'conversation')): Page {
  const [document, { top }] = [documentIn(ui, 'conversation'), reading.of(ui)];
  if (!top) return pageAt(document, null, room);
  return pageShowing(document, positionOf(outlineOf(ui), top), selectedSection(ui), room);
}

function selectedSection(ui: Ui): number {
  return sectionOf(outlineOf(ui), reading.of(ui).turn);
}

/** Only at its very end does the view follow the agent. Anywhere else, the user is reading. */
function show(ui: Ui, page: Page, section: number): void {
  const outline = outlineOf(ui);
  const follows = page.isLast && section === outline.turns.length;
  const detail = section === selectedSection(ui) ? reading.of(ui).detail : null;
  const { turn } = spotOf(outline, startOf(section));
  reading.set(ui, { turn: follows ? 'newest' : turn, top: follows ? null : spotOf(outline, page.top), detail });
}

/** Older turns are read once the user comes near them. */
function readAhead(ui: Ui, by: number): void {
  if (by < 0 && (!Number.isFinite(by) || currentPage(ui).top.section < 3)) wholeOutline(ui);
}

export function scrollConversation(ui: Ui, by: number): void {
  readAhead(ui, by);
  const before = currentPage(ui);
  const page = pageFrom(ui, moved(documentIn(ui, 'conversation'), before.top, by, roomOf(ui, 'conversation').width));
  const [first, last] = [page.top.section, page.rows.at(-1)?.at.section ?? 0];
  const hasMoved = isBefore(before.top, page.top) || isBefore(page.top, before.top);
  const isAtEdge = !hasMoved || !Number.isFinite(by) || page.isLast;
  show(ui, page, isAtEdge ? (by < 0 ? first : last) : Math.max(first, Math.min(selectedSection(ui), last)));
}

/** Selects a turn, and scrolls as little as brings it on screen. Of one that does not fit, `side` is shown. */
export function selectSection(ui: Ui, wanted: number, side: 'start' | 'end' = 'start'): void {
  const [document, room] = [documentIn(ui, 'conversation'), roomOf(ui, 'conversation')];
  const section = within(wanted, document.sections - 1);
  const [start, showingEnd] = [startOf(section), pageEndingAt(document, endOf(section), room)];
  const { top } = currentPage(ui);
  const fitting = isBefore(start, top) ? start : isBefore(top, showingEnd) ? showingEnd : top;
  const tall = side === 'start' ? start : showingEnd;
  show(ui, pageFrom(ui, isBefore(start, showingEnd) ? tall : fitting), section);
}

function jumpTurns(ui: Ui, by: number): void {
  readAhead(ui, by);
  selectSection(ui, selectedSection(ui) + by);
}

/** To the next turn or the one before, but first through the rest of this one, so that no word is skipped. */
function stepConversation(ui: Ui, by: number): void {
  readAhead(ui, by);
  const [document, room] = [documentIn(ui, 'conversation'), roomOf(ui, 'conversation')];
  const [section, page] = [selectedSection(ui), currentPage(ui)];
  const limit = by < 0 ? startOf(section) : pageEndingAt(document, endOf(section), room);
  const isShort = (at: Position): boolean => (by < 0 ? isBefore(limit, at) : isBefore(at, limit));
  const next = moved(document, page.top, by * Math.ceil(room.height / 3), room.width);
  if (isShort(page.top)) show(ui, pageFrom(ui, isShort(next) ? next : limit), section);
  else if (section + by >= 0 && section + by < document.sections)
    selectSection(ui, section + by, by < 0 ? 'end' : 'start');
}

/** Whoever scrolls a turn is reading it, so a newer one must not take its place. */
function showDetail(ui: Ui, top: Position): void {
  const { turn } = spotOf(outlineOf(ui), startOf(selectedSection(ui)));
  reading.set(ui, { turn, detail: pageAt(documentIn(ui, 'detail'), top, roomOf(ui, 'detail')).top });
}

export function scrollDetail(ui: Ui, by: number): void {
  showDetail(ui, moved(documentIn(ui, 'detail'), reading.of(ui).detail ?? startOf(0), by, roomOf(ui, 'detail').width));
}

function jumpDetail(ui: Ui, by: number): void {
  showDetail(ui, startOf((reading.of(ui).detail?.section ?? 0) + by));
}

export function scrollCommits(ui: Ui, by: number): void {
  const most = (ui.state.data.log?.length ?? 0) - roomOf(ui, 'commits').height;
  reading.set(ui, { commits: within(reading.of(ui).commits + by, most) });
}

/** A match in a tool's output also shows in the pane beside the conversation. */
function findInConversation(ui: Ui, query: string, by: 1 | -1): boolean {
  const outline = wholeOutline(ui);
  const [document, { width, height }] = [documentIn(ui, 'conversation'), roomOf(ui, 'conversation')];
  const { match } = reading.of(ui);
  const from = match ? positionOf(outline, match) : moved(document, currentPage(ui).top, -1, width);
  const found = find(document, from, query, by, width);
  if (!found) return false;
  show(ui, pageFrom(ui, moved(document, found, -Math.floor(height / 3), width)), found.section);
  reading.set(ui, { match: spotOf(outline, found) });
  const [detail, room] = [documentIn(ui, 'detail'), roomOf(ui, 'detail')];
  const inDetail = find(detail, settled(detail, endOf(detail.sections), room.width), query, 1, room.width);
  if (inDetail) showDetail(ui, moved(detail, inDetail, -2, room.width));
  return true;
}

const SCROLL: Record<PaneName, (ui: Ui, by: number) => void> = {
  conversation: scrollConversation,
  detail: scrollDetail,
  commits: scrollCommits,
};

function isIn(ui: Ui, pane: PaneName): boolean {
  return reading.of(ui).pane === pane;
}

function pageHeight(ui: Ui): number {
  return roomOf(ui, reading.of(ui).pane).height - 1;
}

function move(ui: Ui, by: number): void {
  if (isIn(ui, 'conversation') && Math.abs(by) === 1) stepConversation(ui, by);
  else SCROLL[reading.of(ui).pane](ui, by);
}

function movePane(ui: Ui, by: number): void {
  reading.set(ui, { pane: PANES.at((PANES.indexOf(reading.of(ui).pane) + by) % PANES.length) });
}

export const OPEN_AGENT: Place = {
  title: 'In a conversation',
  bindings: [
    ...movement(pageHeight, move),
    {
      keys: [']', '['],
      help: 'Jump to the next turn, the one before; in a turn, to its next file or tool',
      run: (ui, key) => (isIn(ui, 'detail') ? jumpDetail : jumpTurns)(ui, key === ']' ? 1 : -1),
    },
    ...GOING_BACK,
    {
      keys: ['enter'],
      label: 'output',
      help: "Go to the selected turn's changes and its tools' output",
      when: (ui) => isIn(ui, 'conversation'),
      run: (ui) => reading.set(ui, { pane: 'detail' }),
    },
    {
      keys: ['V'],
      label: 'commits',
      help: 'Show the commit log, or leave it',
      run: (ui) => reading.set(ui, { pane: isIn(ui, 'commits') ? 'conversation' : 'commits' }),
    },
    sideways('Move between the conversation, the selected turn and the commits', movePane),
    ...searchKeys("Search the conversation and the tools' output", findInConversation),
    {
      keys: ['esc'],
      label: 'back',
      help: 'Go back',
      run: (ui) => (isIn(ui, 'conversation') ? closeAgent(ui) : reading.set(ui, { pane: 'conversation' })),
    },
  ],
};
