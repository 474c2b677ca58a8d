import { Board } from '../board/board';
import { startKey } from '../starting';
import type { Binding, Screen } from '../ui';
import { LOOP_FORM, MONITOR_FORM } from './forms';
import { automationLists } from './lists';

const board = new Board(automationLists);

const KEYS: Binding[] = [
  ...board.browsing("Show the details in full, or a monitor's last 200 lines"),
  startKey({ keys: ['n'], label: 'new loop', help: 'Add a loop' }, LOOP_FORM),
  startKey({ keys: ['N'], label: 'new monitor', help: 'Run a command as a monitor' }, MONITOR_FORM),
  board.acting('pause', 'p', 'Pause or resume a loop', 'Only a loop that has not ended can be paused.'),
  board.acting(
    'remove',
    'x',
    'Remove a loop, stop a monitor or drop a wake, after a question',
    'Select a loop, a running monitor or a waiting wake first. What has ended leaves by itself.',
  ),
  board.acting('agent', 'a', 'Open its agent', 'No agent belongs to this.'),
  startKey(
    {
      keys: ['R'],
      label: (ui) => (ui.state.data.automation.hasRunner ? 'stop runner' : 'start runner'),
      help: 'Start or stop the runner',
      minor: true,
    },
    (ui) => ({ action: 'runner', input: { stop: ui.state.data.automation.hasRunner } }),
  ),
];

export const AUTOMATION: Screen = { ...board.screen('Automation', KEYS), shows: 'outputs' };
