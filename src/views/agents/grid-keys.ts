import { needsUser } from '../../domain/fleet';
import { GOING_BACK } from '../conversation/going-back';
import { replyHeight, replyOf } from '../conversation/reply';
import { openAgent } from '../conversation/turns';
import { bodySize } from '../frame';
import { movement, sideways } from '../keys';
import { MARK, marking } from '../landing/marking';
import { inside } from '../parts/pane';
import { within } from '../parts/scroll';
import { editingKeys, insert, type Typed, textOf, typed } from '../parts/typing';
import { questionHeight } from '../questions/question-blocks';
import type { Place, Ui } from '../ui';
import { agentKey } from './agent-key';
import { browsing, ORDERS, selectedAgent, selectedIndex, shownAgents } from './fleet';
import { CARD_HEIGHT, type GridLayout, gridLayout, LEAST_PREVIEW } from './layout';
import { isBeingRead } from './unread';

/** The rows that the selected agent's question, failure or reply needs. A reply gets at most half, as does a question that could never fit. */
function neededRows(ui: Ui): number {
  const [agent, size] = [selectedAgent(ui), bodySize(ui)];
  if (!agent || !(needsUser(agent) || isBeingRead(ui, agent))) return 0;
  const room = inside(size);
  const half = Math.floor(size.height / 2);
  const forQuestion = questionHeight(agent, room.width, size.height) + 2;
  const reply = isBeingRead(ui, agent) && replyOf(ui, agent, room.width);
  const forReply = reply ? Math.min(half, replyHeight(reply, room) + 2) : 0;
  return Math.max(LEAST_PREVIEW, forReply, forQuestion < size.height ? forQuestion : half);
}

export function layoutOf(ui: Ui): GridLayout {
  const contents = { count: shownAgents(ui).length, asList: browsing.of(ui).asList, needed: neededRows(ui) };
  return gridLayout(bodySize(ui), contents);
}

export function step(ui: Ui, by: number): void {
  const agents = shownAgents(ui);
  browsing.set(ui, { selected: agents[within(selectedIndex(ui) + by, agents.length - 1)] });
}

/** Where all cards stand in one row, up and down go along it. */
function stepRows(ui: Ui, by: number): void {
  const { columns } = layoutOf(ui);
  step(ui, by * (shownAgents(ui).length > columns ? columns || 1 : 1));
}

function page(ui: Ui): number {
  const { columns, height } = layoutOf(ui);
  return Math.floor(height / (columns ? CARD_HEIGHT : 1));
}

function changeFilter(ui: Ui, edit: (text: Typed) => Typed): void {
  const filter = edit(browsing.of(ui).filter);
  const named = ui.state.data.agents.find(({ label }) => label === textOf(filter));
  browsing.set(ui, named ? { filter, selected: named } : { filter });
}

function clearFilter(ui: Ui): void {
  browsing.set(ui, { selected: selectedAgent(ui), filter: typed(''), filtering: false });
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
    agentKey({ keys: ['enter'], label: 'open', help: "Open the agent's conversation", reads: true, run: openAgent }),
    ...GOING_BACK,
    MARK,
    {
      keys: ['/'],
      label: 'filter',
      help: 'Filter by name, status or harness; Enter keeps it',
      run: (ui) => browsing.set(ui, { selected: selectedAgent(ui), filter: typed(''), filtering: true }),
    },
    {
      keys: ['esc'],
      help: 'Clear the filter and the marks',
      run(ui): void {
        clearFilter(ui);
        marking.reset(ui, {});
      },
    },
    {
      keys: ['s'],
      help: `Sort: ${ORDERS.map(({ name }) => name).join(', ')}`,
      run: (ui) => browsing.set(ui, { order: ORDERS[ORDERS.indexOf(browsing.of(ui).order) + 1] ?? ORDERS[0] }),
    },
    { keys: ['v'], help: 'Grid or list', run: (ui) => browsing.set(ui, { asList: !browsing.of(ui).asList }) },
  ],
};
