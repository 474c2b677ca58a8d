import type { AgentView } from '../../domain/agent';
import { openForm } from '../dialogs/form';
import { bodySize } from '../frame';
import { movement, type Place, sideways } from '../keys';
import { within } from '../parts/scroll';
import { editingKeys, insert, type Typed, textOf, typed } from '../parts/typing';
import { perform } from '../requests';
import type { Ui } from '../ui';
import { agentKey, askRollback } from './action-keys';
import { browsing, ORDERS, selectedAgent, selectedIndex, shownAgents } from './fleet';
import { branchForm } from './forms';
import { CARD_HEIGHT, gridColumns } from './layout';
import { lastChange, loadTurns, openAgent, outlineOf } from './turns';

function columns(ui: Ui): number {
  return gridColumns(bodySize(ui), shownAgents(ui).length, browsing.of(ui).asList);
}

function step(ui: Ui, by: number): void {
  const agents = shownAgents(ui);
  browsing.set(ui, { selected: agents[within(selectedIndex(ui) + by, agents.length - 1)]?.name });
}

/** Where all cards stand in one row, up and down go along it. */
function stepRows(ui: Ui, by: number): void {
  step(ui, by * (shownAgents(ui).length > columns(ui) ? columns(ui) || 1 : 1));
}

function page(ui: Ui): number {
  return Math.floor(bodySize(ui).height / (columns(ui) ? CARD_HEIGHT : 1));
}

function rollBackOneTurn(ui: Ui, { name }: AgentView): void {
  loadTurns(ui, name);
  const outline = outlineOf(ui);
  const head = outline.turns.findLast(({ turn }) => turn === outline.head);
  const newest = head?.closedAt === null ? head : (lastChange(outline) ?? head);
  if (newest) askRollback(ui, name, newest.parent);
  else ui.say(`${name} stands at its start, so there is no turn to take back. Enter shows its turns.`);
}

function changeFilter(ui: Ui, edit: (text: Typed) => Typed): void {
  const filter = edit(browsing.of(ui).filter);
  const named = ui.state.data.agents.find(({ name }) => name === textOf(filter));
  browsing.set(ui, named ? { filter, selected: named.name } : { filter });
}

function clearFilter(ui: Ui): void {
  browsing.set(ui, { selected: selectedAgent(ui)?.name, filter: typed(''), filtering: false });
}

export const FILTER: Place = {
  title: 'In the filter',
  type: (ui, text) => changeFilter(ui, insert(text)),
  bindings: [
    { keys: ['enter'], label: 'keep filter', help: 'Keep it', run: (ui) => browsing.set(ui, { filtering: false }) },
    { keys: ['down', 'up'], help: 'Move down, up', run: (ui, key) => step(ui, key === 'up' ? -1 : 1) },
    ...editingKeys(changeFilter),
    { keys: ['esc'], label: 'clear', help: 'Clear it', run: clearFilter },
  ],
};

export const GRID: Place = {
  title: 'In the grid',
  bindings: [
    ...movement(page, stepRows),
    sideways('Move right, left', step),
    {
      keys: ['enter'],
      label: 'open',
      help: 'Open the agent: its turns, diffs and commits',
      unavailable: (ui) => (selectedAgent(ui) ? undefined : 'No agent is selected.'),
      run: (ui) => openAgent(ui, selectedAgent(ui)?.name ?? ''),
    },
    agentKey({
      keys: ['r'],
      label: 'rollback',
      help: 'Roll back to before its last change, after a preview',
      action: 'rollback',
      run: rollBackOneTurn,
    }),
    agentKey({
      keys: ['b'],
      label: 'branch',
      help: 'Branch a new agent from where it stands',
      action: 'branch',
      run: (ui, { name }) => openForm(ui, branchForm(name)),
    }),
    agentKey({
      keys: ['d'],
      help: 'Show the diff of all its work',
      action: 'diff',
      reads: true,
      run: (ui, { name }) => perform(ui, { action: 'diff', input: { agent: name } }, true),
    }),
    {
      keys: ['/'],
      label: 'filter',
      minor: true,
      help: 'Filter by name, status or harness; Enter keeps it',
      run: (ui) => browsing.set(ui, { selected: selectedAgent(ui)?.name, filter: typed(''), filtering: true }),
    },
    { keys: ['esc'], help: 'Clear the filter', run: clearFilter },
    {
      keys: ['s'],
      help: `Sort: ${ORDERS.map(({ name }) => name).join(', ')}`,
      run: (ui) => browsing.set(ui, { order: ORDERS[ORDERS.indexOf(browsing.of(ui).order) + 1] ?? ORDERS[0] }),
    },
    { keys: ['v'], help: 'Grid or list', run: (ui) => browsing.set(ui, { asList: !browsing.of(ui).asList }) },
  ],
};
