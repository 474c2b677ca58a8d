import { type FeedData, labelOf } from '../../domain/feed';
import type { HistoryEntry } from '../../domain/operation';
import { plural } from '../../domain/text';
import { askUndo } from '../agents/undo';
import { ago } from '../board/marks';
import { type List, paragraphs, prose, type Row, visiting } from '../board/rows';
import { type Line, spaced, span, spread, type Tone, toned } from '../parts/line';

const TONES: Record<HistoryEntry['kind'], Tone> = {
  rollback: 'accent',
  merge: 'good',
  rm: 'bad',
  undo: 'special',
  redo: 'special',
};
const FACTS_FROM_WIDTH = 56;

function whatUndoDoes({ kind, undone }: HistoryEntry, isPurged: boolean): string {
  if (undone) return 'It was taken back. To do it again, press u on the undo above it.';
  if (isPurged) return 'The trash was emptied since, so this cannot be taken back.';
  if (kind === 'rm') return 'u brings the agent back from the trash, with its worktree and its checkpoints.';
  if (kind === 'undo') return 'u does again what this took back, after a preview.';
  return 'u takes it back, after a preview. What was done later stays, unless it overlaps.';
}

function operationRow(entry: HistoryEntry, label: string, isPurged: boolean, nameWidth: number): Row {
  const { id, ts, kind, agent, summary, undone } = entry;
  return {
    key: `operation ${id}`,
    title: `Operation ${id}`,
    line({ state }, width): Line {
      const isWide = width >= FACTS_FROM_WIDTH;
      const name = nameWidth > 0 && span(isWide ? label.padEnd(nameWidth) : label, 'strong');
      const left = spaced([name, span(summary, TONES[kind])], isWide ? 2 : 1);
      const right = spaced([undone && span('undone'), isWide && span(ago(ts, state.now).padStart(7), 'faint')]);
      const line = spread(left, right, width);
      return undone ? toned(line, 'faint') : line;
    },
    detail: ({ state }, width) =>
      paragraphs(
        [...prose(`${label}: ${summary}`, width, 'strong'), ...prose(ago(ts, state.now), width, 'faint')],
        prose(whatUndoDoes(entry, isPurged), width),
      ),
    acts: {
      agent: visiting(agent),
      undo: undone ? undefined : { label: kind === 'undo' ? 'redo' : 'undo', run: (ui) => askUndo(ui, entry) },
    },
  };
}

/** With `agent`, only the operations of the agents that have or had that name. */
export function operationList(data: FeedData, agent?: string): List {
  const { operations, trash, workspace } = data;
  const label = (name: string): string => labelOf(data, { workspace, name });
  const entries = agent === undefined ? operations : operations.filter((entry) => entry.agent === agent);
  const longest = entries.reduce((most, entry) => Math.max(most, label(entry.agent).length), 0);
  const nameWidth = agent === undefined ? Math.min(20, longest) : 0;
  return {
    title: agent === undefined ? 'Operations of all agents' : `Operations of ${label(agent)}`,
    summary: trash.length ? `${plural(trash.length, 'agent')} in the trash` : '',
    empty: 'None yet. Each rollback, merge and removal is listed here, and can be undone.',
    rows: entries.map((entry) =>
      operationRow(entry, label(entry.agent), entry.kind === 'rm' && !trash.includes(entry.agent), nameWidth),
    ),
  };
}
