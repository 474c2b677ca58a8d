import { openForm } from '../dialogs/form';
import { bodySize } from '../frame';
import { movement, type Place, sideways } from '../keys';
import { inside, type Size } from '../parts/pane';
import { within } from '../parts/scroll';
import { perform } from '../requests';
import type { Ui } from '../ui';
import { agentKey, askRollback } from './action-keys';
import { selectedAgent } from './fleet';
import { branchForm } from './forms';
import { paneSizes } from './layout';
import { turnDetail } from './turn-lines';
import { closeAgent, outlineOf, PANES, reading, selectedTurn } from './turns';

function focusedRoom(ui: Ui): Size {
  const { width, height } = bodySize(ui);
  const { pane } = reading.of(ui);
  return inside(paneSizes({ width, height: height - 1 }, pane)[pane] ?? { width, height });
}

function moveTurn(ui: Ui, by: number): void {
  const { turns } = outlineOf(ui);
  const current = selectedTurn(ui);
  const at = within((current ? turns.lastIndexOf(current) + 1 : 0) + by, turns.length);
  reading.set(ui, { turn: at === turns.length ? 'newest' : (turns[at - 1]?.turn ?? null), detail: 0 });
}

function move(ui: Ui, by: number): void {
  const { pane, detail, commits } = reading.of(ui);
  const { log, patch } = ui.state.data;
  const agent = selectedAgent(ui);
  const room = focusedRoom(ui);
  if (pane === 'turns') moveTurn(ui, by);
  else if (pane === 'commits') reading.set(ui, { commits: within(commits + by, (log?.length ?? 0) - room.height) });
  else if (agent) {
    const turn = selectedTurn(ui);
    const { count } = turnDetail(agent, turn, patch, room.width);
    // Whoever scrolls a turn is reading it, so a newer one must not take its place.
    reading.set(ui, { turn: turn?.turn ?? null, detail: within(detail + by, count - room.height) });
  }
}

function movePane(ui: Ui, by: number): void {
  reading.set(ui, { pane: PANES.at((PANES.indexOf(reading.of(ui).pane) + by) % PANES.length) });
}

function isUnderWay(ui: Ui): boolean {
  return selectedTurn(ui)?.closedAt === null;
}

export const OPEN_AGENT: Place = {
  title: 'In an open agent',
  bindings: [
    ...movement((ui) => focusedRoom(ui).height - 1, move),
    agentKey({
      keys: ['r'],
      label: 'roll back to here',
      help: 'Roll back to the end of the selected turn, after a preview',
      action: 'rollback',
      unavailable: (ui) => (isUnderWay(ui) ? 'This turn has not ended. Press k for the one before it.' : undefined),
      run: (ui, { name }) => askRollback(ui, name, selectedTurn(ui)?.turn ?? null),
    }),
    agentKey({
      keys: ['b'],
      label: 'branch',
      help: 'Branch a new agent from the selected turn',
      action: 'branch',
      run(ui, { name }) {
        const turn = selectedTurn(ui);
        openForm(ui, branchForm(name, (isUnderWay(ui) ? turn?.parent : turn?.turn) ?? null));
      },
    }),
    agentKey({
      keys: ['d'],
      label: 'diff',
      help: "Show the selected turn's full diff; at the start, that of all turns",
      action: 'diff',
      reads: true,
      run: (ui, { name }) =>
        perform(ui, { action: 'diff', input: { agent: name, turns: selectedTurn(ui)?.turn.toString() } }, true),
    }),
    { ...sideways('Move between the turns, the selected turn and the commits', movePane), label: 'panes' },
    { keys: ['enter'], help: 'Scroll the selected turn', run: (ui) => reading.set(ui, { pane: 'detail' }) },
    {
      keys: ['esc'],
      label: 'back',
      help: 'Go back',
      run: (ui) => (reading.of(ui).pane === 'turns' ? closeAgent(ui) : reading.set(ui, { pane: 'turns' })),
    },
  ],
};
