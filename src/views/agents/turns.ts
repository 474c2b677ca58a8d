import type { ShownAgent } from '../../domain/feed';
import { lineOf, type Mark, type Turn } from '../../domain/timeline';
import { Slice, type Ui } from '../ui';
import { browsing, selectedAgent } from './fleet';

export const PANES = ['turns', 'detail', 'commits'] as const;
export type PaneName = (typeof PANES)[number];

interface Reading {
  /** A turn's number, null for the start, or `newest` to follow the agent as it works. */
  turn: number | null | 'newest';
  pane: PaneName;
  /** How far each of these panes is scrolled. */
  detail: number;
  commits: number;
}

export const reading = new Slice<Reading>({ turn: 'newest', pane: 'turns', detail: 0, commits: 0 });

export type Entry = { kind: 'start' } | { kind: 'prompt' | 'turn'; turn: Turn } | { kind: 'mark'; mark: Mark };

export interface Outline {
  turns: readonly Turn[];
  entries: Entry[];
  /** The turns that no rollback has undone. */
  standing: Set<number>;
  head: number | null;
  /** Old logs name no commits. */
  namesCommits: boolean;
}

const NOTHING: Outline = {
  turns: [],
  entries: [{ kind: 'start' }],
  standing: new Set(),
  head: null,
  namesCommits: false,
};
const outlines = new WeakMap<ShownAgent, Outline>();

function makeOutline({ timeline }: ShownAgent): Outline {
  const marks = new Map<number | null, Entry[]>();
  for (const mark of timeline.marks) marks.set(mark.after, [...(marks.get(mark.after) ?? []), { kind: 'mark', mark }]);
  const entries: Entry[] = [{ kind: 'start' }, ...(marks.get(null) ?? [])];
  for (const turn of timeline.turns) {
    if (turn.prompt) entries.push({ kind: 'prompt', turn });
    entries.push({ kind: 'turn', turn }, ...(marks.get(turn.turn) ?? []));
  }
  const namesCommits = timeline.turns.some(({ commit }) => commit);
  return { turns: [...timeline.turns], entries, standing: lineOf(timeline), head: timeline.head, namesCommits };
}

/** The selected agent's turns, with its prompts and what was done to it between them. */
export function outlineOf(ui: Ui): Outline {
  const { shown } = ui.state.data;
  if (!shown || shown.agent !== selectedAgent(ui)?.name) return NOTHING;
  const outline = outlines.get(shown) ?? makeOutline(shown);
  outlines.set(shown, outline);
  return outline;
}

/** The newest turn that changed a file and still stands. A run ends with one that only replies. */
export function lastChange({ turns, standing }: Outline): Turn | undefined {
  return turns.findLast(({ turn, files }) => files.length > 0 && standing.has(turn));
}

/** undefined is the start. */
export function selectedTurn(ui: Ui): Turn | undefined {
  const { turn } = reading.of(ui);
  const { turns } = outlineOf(ui);
  if (!browsing.of(ui).open) return lastChange(outlineOf(ui)) ?? turns.at(-1);
  if (turn === 'newest') return turns.at(-1);
  return turn === null ? undefined : (turns.findLast((candidate) => candidate.turn === turn) ?? turns.at(-1));
}

/** Reads an agent's turns now, so that the very next key can act on them. */
export function loadTurns(ui: Ui, agent: string): void {
  if (ui.state.data.shown?.agent !== agent) ui.feed.focus({ agent, turn: null, commits: 0 });
}

/** Shows an agent's turns with the newest selected. From another screen, set `screen` to `AGENTS` afterwards. */
export function openAgent(ui: Ui, name: string): void {
  browsing.set(ui, { selected: name, open: true, openedFrom: ui.state.screen });
  reading.reset(ui, {});
  loadTurns(ui, name);
}

export function closeAgent(ui: Ui): void {
  browsing.set(ui, { open: false });
  ui.set({ screen: browsing.of(ui).openedFrom ?? ui.state.screen });
}
