import { Board } from '../board/board';
import { ask } from '../dialogs/confirm';
import { openForm } from '../dialogs/form';
import type { Place } from '../keys';
import type { Screen } from '../ui';
import { GOAL_FORM, TASK_FORM } from './forms';
import { goalList } from './goals';
import { taskList } from './tasks';

const board = new Board((data) => [goalList(data), taskList(data)]);

const KEYS: Place = {
  title: 'Work',
  bindings: [
    ...board.browsing("Show the details in full; on a story, open its stage's agent"),
    { keys: ['n'], label: 'new task', help: 'Add a task', dangerous: true, run: (ui) => openForm(ui, TASK_FORM) },
    { keys: ['N'], label: 'new goal', help: 'Add a goal', dangerous: true, run: (ui) => openForm(ui, GOAL_FORM) },
    board.acting(
      'land',
      { keys: ['L'], help: "Land a run's branch, after a question", dangerous: true },
      'Select a run in which a story has passed.',
    ),
    board.acting(
      'resume',
      { keys: ['r'], help: 'Resume a run, or retry its skipped stories', dangerous: true },
      'Select a run that has stopped.',
    ),
    board.acting(
      'cancel',
      { keys: ['c'], help: 'Cancel a run, after a question', dangerous: true },
      'Select a run that is under way.',
    ),
    board.acting('toggle', { keys: [' '], help: 'Complete or reopen a task', dangerous: true }, 'Select a task first.'),
    board.acting(
      'pause',
      { keys: ['p'], help: 'Release a claimed task', dangerous: true },
      'Only a claimed task can be released.',
    ),
    board.acting(
      'remove',
      { keys: ['x'], help: 'Remove a task or archive a goal, after a question', dangerous: true },
      'Select a task or a goal first.',
    ),
    board.acting('agent', { keys: ['a'], help: 'Open its agent' }, 'No agent belongs to this.'),
    {
      keys: ['X'],
      label: 'prune',
      minor: true,
      help: 'Remove the completed tasks, after a question',
      dangerous: true,
      run: (ui) => ask(ui, { action: 'task prune', input: {}, verb: 'prune', final: true }),
    },
  ],
};

export const WORK: Screen = { title: 'Work', places: [KEYS], active: () => [KEYS], View: (props) => board.View(props) };
