import type { AgentRef } from '../../domain/agent';
import { refTo, selectedAgent } from '../agents/fleet';
import { AGENTS } from '../agents/screen';
import { EMPTY_TRASH, REMOVE_MERGED } from '../agents/undo';
import { Board } from '../board/board';
import { startKey } from '../starting';
import { type Binding, type Screen, Slice, type Ui } from '../ui';
import { checkpointList } from './checkpoints';
import { operationList } from './operations';

/** The one agent whose history is shown, or undefined for all. */
const scope = new Slice<{ agent: AgentRef | undefined }>({ agent: undefined });

/** The feed follows the agent of `scope`, so its data says whose history this is. */
const board = new Board((data) => {
  const agent = data.shown?.agent;
  return agent === undefined
    ? [operationList(data)]
    : [operationList(data, agent.name), checkpointList(agent, data.checkpoints)];
});

/** The feed answers at once, so the very next key acts on the new rows. */
function openHistory(ui: Ui, agent: AgentRef | undefined): void {
  scope.set(ui, { agent });
  ui.feed.focus(agent === undefined ? null : { agent: refTo(agent), turn: null, commits: 0 });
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
    label: (ui) => (scope.of(ui).agent === undefined ? `only ${selectedAgent(ui)?.label}` : 'all agents'),
    help: "Switch between all agents' operations, and the selected agent's with its checkpoints",
    when: (ui) => scope.of(ui).agent !== undefined || selectedAgent(ui) !== undefined,
    run: (ui) => openHistory(ui, scope.of(ui).agent === undefined ? selectedAgent(ui) : undefined),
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
