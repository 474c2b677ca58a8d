import type { Inputs } from '../../domain/request';
import type { Form } from '../dialogs/fields';
import type { Entered } from '../dialogs/form';

function ids(text = ''): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

export const TASK_FORM: Form<Inputs['task add']> = {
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

export const GOAL_FORM: Form<Entered<'goal add', 'task' | 'monitor' | 'loop'>> = {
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
