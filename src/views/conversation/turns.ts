import { type AgentRef, isSameAgent } from '../../domain/agent';
import { isSameTurn, type ShownAgent, type TurnWords } from '../../domain/feed';
import type { Message } from '../../domain/message';
import { lineOf, type Mark, newTimeline, type Turn } from '../../domain/timeline';
import { browsing, refTo, selectedAgent } from '../agents/fleet';
import { bodySize } from '../frame';
import type { Position } from '../parts/document';
import { keeper } from '../parts/kept';
import { inside, type Size } from '../parts/pane';
import { endSearch } from '../search';
import { Slice, type Ui } from '../ui';

export const PANES = ['conversation', 'detail', 'commits'] as const;
export type PaneName = (typeof PANES)[number];

/** A position in the conversation. It names a turn and not a section, since older turns are read later. */
interface Spot extends Omit<Position, 'section'> {
  turn: number | null;
}

interface Reading {
  /** A turn's number, null for the start, or `newest` to follow the agent as it works. */
  turn: number | null | 'newest';
  /** The first line on screen, or null to stay at the end. */
  top: Spot | null;
  pane: PaneName;
  /** The first line of each of these panes. */
  detail: Position | null;
  commits: number;
  /** Where the search stands. */
  match: Spot | null;
}

export const reading = new Slice<Reading>({
  turn: 'newest',
  top: null,
  pane: 'conversation',
  detail: null,
  commits: 0,
  match: null,
});

export interface Outline {
  shown: ShownAgent | null;
  turns: readonly Turn[];
  /** What was done to the agent after each turn; null is the start. */
  marks: Map<number | null, Mark[]>;
  /** The turns that no rollback has undone. */
  standing: Set<number>;
  head: number | null;
  /** Old logs name no commits. */
  namesCommits: boolean;
}

const NOTHING = makeOutline(null);
const outlines = keeper<Outline>();

function makeOutline(shown: ShownAgent | null): Outline {
  const timeline = shown?.timeline ?? newTimeline();
  const marks = new Map<number | null, Mark[]>();
  for (const mark of timeline.marks) marks.set(mark.after, [...(marks.get(mark.after) ?? []), mark]);
  const namesCommits = timeline.turns.some(({ commit }) => commit);
  return { shown, turns: timeline.turns, marks, standing: lineOf(timeline), head: timeline.head, namesCommits };
}

/** The selected agent's turns, and what was done to it between them. */
export function outlineOf(ui: Ui): Outline {
  const { shown } = ui.state.data;
  if (!shown || !isSameAgent(shown.agent, selectedAgent(ui))) return NOTHING;
  return outlines(shown, [], () => makeOutline(shown));
}

/** The same with every turn read, so that the very next step can act on any. */
export function wholeOutline(ui: Ui): Outline {
  const agent = selectedAgent(ui);
  if (agent && !outlineOf(ui).shown?.isWhole)
    ui.feed.focus({ agent: refTo(agent), turn: null, commits: 0, whole: 'now' });
  return outlineOf(ui);
}

/** The words of one of the outline's turns. Those that the feed lacks are asked for, and a distant feed sends them later. */
export function wordsOf({ feed }: Ui, turn: Turn): readonly Message[] | undefined {
  const find = (): TurnWords | undefined => feed.data.words.findLast((each) => isSameTurn(each, turn));
  if (!find()) feed.focusWords({ turn: turn.turn, startedAt: turn.startedAt });
  return find()?.messages;
}

/** The start is section 0 of the conversation, and each turn is one more. */
export function sectionOf({ turns }: Outline, turn: number | null | 'newest'): number {
  if (turn === 'newest') return turns.length;
  return turn === null ? 0 : turns.findLastIndex((candidate) => candidate.turn <= turn) + 1;
}

export function positionOf(outline: Outline, { turn, ...within }: Spot): Position {
  return { section: sectionOf(outline, turn), ...within };
}

export function spotOf({ turns }: Outline, { section, ...within }: Position): Spot {
  return { turn: turns[section - 1]?.turn ?? null, ...within };
}

/** undefined is the start. */
export function selectedTurn(ui: Ui): Turn | undefined {
  const outline = outlineOf(ui);
  return outline.turns[sectionOf(outline, browsing.of(ui).view === 'grid' ? 'newest' : reading.of(ui).turn) - 1];
}

/** Shows an agent's conversation, at its end or at a turn. From another screen, set `screen` to `AGENTS` afterwards. */
export function openAgent(ui: Ui, agent: AgentRef, turn?: number): void {
  browsing.set(ui, { selected: agent, view: 'conversation', openedFrom: ui.state.screen });
  reading.reset(ui, turn === undefined ? {} : { turn, top: { turn, block: 0, line: 0 } });
  endSearch(ui);
  ui.feed.focus({ agent: refTo(agent), turn: null, commits: 0, whole: turn === undefined ? 'soon' : 'now' });
}

export function closeAgent(ui: Ui): void {
  browsing.set(ui, { view: 'grid' });
  ui.set({ screen: browsing.of(ui).openedFrom ?? ui.state.screen });
}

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
