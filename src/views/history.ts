import type { AgentRef } from '../domain/agent';
import { type FeedData, labelOf, type SavedPoint } from '../domain/feed';
import type { HistoryEntry } from '../domain/operation';
import { about } from '../domain/request';
import { plural } from '../domain/text';
import { refTo, selectedAgent } from './agents/fleet';
import { branchForm } from './agents/forms';
import { AGENTS } from './agents/screen';
import { askUndo, EMPTY_TRASH, REMOVE_MERGED } from './agents/undo';
import { Board } from './board/board';
import { ago, type List, paragraphs, prose, type Row, visiting } from './board/rows';
import { askRollback } from './conversation/going-back';
import { openForm } from './dialogs/form';
import { type Line, spaced, span, spread, type Tone, toned } from './parts/line';
import { perform } from './requests';
import { startKey } from './starting';
import { type Binding, type Screen, Slice, type Ui } from './ui';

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
function operationList(data: FeedData, agent?: string): List {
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

const CAUSES: Record<SavedPoint['kind'], string> = {
  manual: 'Saved by hand',
  safety: 'Saved before a rollback or an undo replaced anything',
  stop: 'Saved when the agent was stopped',
};

function checkpointRow(agent: AgentRef, { id, kind, turn, ts }: SavedPoint): Row {
  const place = turn === null ? 'at the start' : `at turn ${turn}`;
  return {
    key: `checkpoint ${agent.name} ${id}`,
    title: `Checkpoint ${id}`,
    line: ({ state }, width) =>
      spread(
        spaced([span(id.padEnd(4), 'strong'), span(kind.padEnd(6)), span(place, 'faint')], 1),
        [span(ago(ts, state.now), 'faint')],
        width,
      ),
    detail: ({ state }, width) =>
      paragraphs(
        prose(`${CAUSES[kind]}, ${ago(ts, state.now)}, ${place}.`, width),
        prose(
          `r rolls ${labelOf(state.data, agent)} back to it, after a preview. b starts a new agent from it.`,
          width,
        ),
      ),
    acts: {
      agent: visiting(agent.name),
      rollback: { label: 'roll back to here', run: (ui) => askRollback(ui, agent, id) },
      branch: { label: 'branch', run: (ui) => openForm(ui, branchForm(ui, agent, id)) },
      diff: { label: 'diff', run: (ui) => perform(ui, about(agent, 'diff', { turns: id }), true) },
    },
  };
}

function checkpointList(agent: AgentRef, checkpoints: readonly SavedPoint[]): List {
  return {
    title: 'Checkpoints between turns',
    summary: checkpoints.length ? String(checkpoints.length) : '',
    empty: 'None yet. C saves one now, and so does each stop and rollback.',
    rows: checkpoints.map((checkpoint) => checkpointRow(agent, checkpoint)),
  };
}

/** The one agent whose history is shown, or undefined for all. */
const scope = new Slice<{ agent?: AgentRef }>({});

/** The feed follows the agent of `scope`, so its data says whose history this is. */
const board = new Board((data) => {
  const agent = data.shown?.agent;
  return agent ? [operationList(data, agent.name), checkpointList(agent, data.checkpoints)] : [operationList(data)];
});

/** The feed answers at once, so the very next key acts on the new rows. */
function openHistory(ui: Ui, agent: AgentRef | undefined): void {
  scope.set(ui, { agent });
  ui.feed.focus(agent ? { agent: refTo(agent), turn: null, commits: 0 } : null);
  ui.feed.show('checkpoints');
  board.selectFirst(ui);
  ui.set({ screen: HISTORY });
}

const NEEDS_CHECKPOINT = 'Select a checkpoint first. H shows those of the selected agent.';

const KEYS: Binding[] = [
  board.acting(
    'undo',
    'u',
    'Take back the selected operation, after a preview',
    'Select an operation that is not undone.',
  ),
  board.acting('rollback', 'r', 'Roll back to the selected checkpoint, after a preview', NEEDS_CHECKPOINT),
  board.acting('branch', 'b', 'Branch a new agent from it', NEEDS_CHECKPOINT),
  board.acting('diff', 'd', 'Show its diff', NEEDS_CHECKPOINT),
  {
    keys: ['H'],
    label: (ui) => (scope.of(ui).agent ? 'all agents' : `only ${selectedAgent(ui)?.label}`),
    help: "Switch between all agents' operations, and the selected agent's with its checkpoints",
    when: (ui) => scope.of(ui).agent !== undefined || selectedAgent(ui) !== undefined,
    run: (ui) => openHistory(ui, scope.of(ui).agent ? undefined : selectedAgent(ui)),
  },
  startKey(
    {
      keys: ['C'],
      label: 'checkpoint',
      help: 'Take a checkpoint of the shown agent now',
      when: (ui) => scope.of(ui).agent !== undefined,
    },
    (ui) => ({ action: 'checkpoint', input: { agent: scope.of(ui).agent?.name ?? '' } }),
  ),
  { keys: ['esc'], label: 'back', help: 'Go back to the agents', run: (ui) => ui.set({ screen: AGENTS }) },
  { ...EMPTY_TRASH, label: 'empty trash' },
  REMOVE_MERGED,
  board.acting('agent', 'a', 'Open its agent', 'Select a row first.'),
  ...board.browsing('Show the details in full'),
];

export const HISTORY: Screen = {
  ...board.screen('History', KEYS),
  shows: 'checkpoints',
  open: (ui) => openHistory(ui, undefined),
};

/** It is offered on the Agents screen. */
export const OPEN_HISTORY: Binding = {
  keys: ['H'],
  label: 'history',
  help: "Show the selected agent's operations and checkpoints",
  when: (ui) => ui.state.screen === AGENTS,
  run: (ui) => openHistory(ui, selectedAgent(ui)),
};
