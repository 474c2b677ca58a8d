import type { Inputs } from '../../domain/request';
import { Board } from '../board/board';
import type { Form } from '../dialogs/fields';
import type { Entered } from '../dialogs/form';
import { startKey } from '../starting';
import type { Binding, Screen } from '../ui';
import { goalList, taskList } from './lists';

function ids(text = ''): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

const TASK_FORM: Form<Inputs['task add']> = {
  title: 'New task',
  draft: 'task',
  verb: 'add',
  fields: [
    { name: 'title', label: 'Title', hint: 'what is to be done', kind: 'required' },
    { name: 'description', label: 'Details', hint: 'what whoever takes it should know', kind: 'option' },
    { name: 'agent', label: 'For', hint: 'any agent', kind: 'option' },
  ],
  request: (input) => ({ action: 'task add', input }),
};

const GOAL_FORM: Form<Entered<'goal add', 'task' | 'monitor' | 'loop'>> = {
  title: 'New goal',
  draft: 'goal',
  verb: 'add',
  fields: [
    { name: 'title', label: 'Title', hint: 'what is to be reached', kind: 'required' },
    { name: 'task', label: 'Tasks', hint: 'ids that must be completed, such as 1 2', kind: 'asked' },
    { name: 'check', label: 'Check', hint: 'a command that must pass, such as npm test', kind: 'asked' },
    { name: 'minDone', label: 'Min done', hint: 'how many tasks are enough', kind: 'option' },
    { name: 'monitor', label: 'Monitors', hint: 'ids that must succeed', kind: 'option' },
    { name: 'loop', label: 'Loops', hint: 'ids that must stay', kind: 'option' },
  ],
  request: ({ task, monitor, loop, ...rest }) => ({
    action: 'goal add',
    input: { ...rest, task: ids(task), monitor: ids(monitor), loop: ids(loop) },
  }),
};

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
