import type { Inputs } from '../../domain/request';
import type { Field, Form } from '../dialogs/fields';
import type { Entered } from '../dialogs/form';

const SCOPE: Field<'scope'> = { name: 'scope', label: 'Scope', hint: 'session; or memory, project', kind: 'option' };

export const LOOP_FORM: Form<Inputs['loop add']> = {
  title: 'New loop',
  draft: 'loop',
  verb: 'add',
  fields: [
    { name: 'agent', label: 'Agent', hint: 'the one to wake', kind: 'required' },
    { name: 'prompt', label: 'Prompt', hint: 'what it is told each time', kind: 'required' },
    { name: 'every', label: 'Every', hint: 'such as 30s, 5m or 2h', kind: 'asked' },
    { name: 'cron', label: 'Cron', hint: 'such as 0 9 * * 1-5', kind: 'option' },
    { name: 'on', label: 'On event', hint: 'such as agent_end:builder or task_added', kind: 'option' },
    { name: 'maxFires', label: 'Max fires', hint: '100, or 1 for an event alone', kind: 'option' },
    { name: 'task', label: 'Task', hint: 'a task that each fire adds', kind: 'option' },
    SCOPE,
  ],
  request: (input) => ({ action: 'loop add', input }),
};

export const MONITOR_FORM: Form<Entered<'monitor add', 'command'>> = {
  title: 'New monitor',
  draft: 'monitor',
  verb: 'run',
  fields: [
    { name: 'command', label: 'Command', hint: 'such as npm test', kind: 'required' },
    { name: 'agent', label: 'Agent', hint: 'the one to wake when it ends', kind: 'option' },
    { name: 'onDone', label: 'Prompt', hint: 'what it is told then', kind: 'option' },
    { name: 'timeout', label: 'Time-out', hint: '300 seconds; 0 for none', kind: 'option' },
    SCOPE,
  ],
  request: ({ command, ...rest }) => ({ action: 'monitor add', input: { ...rest, command: [command] } }),
};
