import { Board } from '../board/board';
import { startKey } from '../starting';
import type { Binding, Screen } from '../ui';
import { GOAL_FORM, TASK_FORM } from './forms';
import { goalList } from './goals';
import { taskList } from './tasks';

const board = new Board((data) => [goalList(data), taskList(data)]);

const KEYS: Binding[] = [
  ...board.browsing("Show the details in full; on a story, open its stage's agent"),
  startKey({ keys: ['n'], label: 'new task', help: 'Add a task' }, TASK_FORM),
  startKey({ keys: ['N'], label: 'new goal', help: 'Add a goal' }, GOAL_FORM),
  board.acting('land', 'L', "Land a run's branch, after a question", 'Select a run in which a story has passed.'),
  board.acting('resume', 'r', 'Resume a run, or retry its skipped stories', 'Select a run that has stopped.'),
  board.acting('cancel', 'c', 'Cancel a run, after a question', 'Select a run that is under way.'),
  board.acting('toggle', ' ', 'Complete or reopen a task', 'Select a task first.'),
  board.acting('pause', 'p', 'Release a claimed task', 'Only a claimed task can be released.'),
  board.acting('remove', 'x', 'Remove a task or archive a goal, after a question', 'Select a task or a goal first.'),
  board.acting('agent', 'a', 'Open its agent', 'No agent belongs to this.'),
  startKey(
    { keys: ['X'], label: 'prune', help: 'Remove the completed tasks, after a question', minor: true },
    { action: 'task prune', input: {}, verb: 'prune', final: true },
  ),
];

export const WORK: Screen = board.screen('Work', KEYS);
