import { Board } from '../board/board';
import { openForm } from '../dialogs/form';
import type { Place } from '../keys';
import { perform } from '../requests';
import type { Screen } from '../ui';
import { LOOP_FORM, MONITOR_FORM } from './forms';
import { automationLists } from './lists';

const board = new Board(automationLists);

const KEYS: Place = {
  title: 'Automation',
  bindings: [
    ...board.browsing("Show the details in full, or a monitor's last 200 lines"),
    { keys: ['n'], label: 'new loop', help: 'Add a loop', dangerous: true, run: (ui) => openForm(ui, LOOP_FORM) },
    {
      keys: ['N'],
      label: 'new monitor',
      help: 'Run a command as a monitor',
      dangerous: true,
      run: (ui) => openForm(ui, MONITOR_FORM),
    },
    board.acting(
      'pause',
      { keys: ['p'], help: 'Pause or resume a loop', dangerous: true },
      'Only a loop that has not ended can be paused.',
    ),
    board.acting(
      'remove',
      { keys: ['x'], help: 'Remove a loop, stop a monitor or drop a wake, after a question', dangerous: true },
      'Select a loop, a running monitor or a waiting wake first. What has ended leaves by itself.',
    ),
    board.acting('agent', { keys: ['a'], help: 'Open its agent' }, 'No agent belongs to this.'),
    {
      keys: ['R'],
      label: (ui) => (ui.state.data.automation.hasRunner ? 'stop runner' : 'start runner'),
      minor: true,
      help: 'Start or stop the runner',
      dangerous: true,
      run: (ui) => perform(ui, { action: 'runner', input: { stop: ui.state.data.automation.hasRunner } }),
    },
  ],
};

export const AUTOMATION: Screen = {
  title: 'Automation',
  places: [KEYS],
  active: () => [KEYS],
  View: (props) => board.View(props),
  shows: 'outputs',
};
