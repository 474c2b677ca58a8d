import type { Point } from '../../domain/checkpoint';
import { checkNewName } from '../../domain/names';
import { pointName } from '../../domain/timeline';
import type { Field, Form } from '../dialogs/form';

const NAME: Field = {
  name: 'name',
  label: 'Name',
  hint: 'one word, such as fix-login',
  kind: 'required',
  check: checkNewName,
};

export function spawnForm(harnesses: readonly string[]): Form {
  return {
    title: 'New agent',
    verb: 'spawn',
    fields: [
      NAME,
      { name: 'prompt', label: 'Prompt', hint: 'what it should do', kind: 'required' },
      { name: 'harness', label: 'Harness', hint: `as configured; or ${harnesses.join(', ')}`, kind: 'option' },
      { name: 'model', label: 'Model', hint: 'as configured', kind: 'option' },
      { name: 'target', label: 'Target', hint: "the workspace's project", kind: 'option' },
      { name: 'maxTurns', label: 'Max turns', hint: 'as configured', kind: 'option' },
      { name: 'maxCost', label: 'Max cost', hint: 'as configured; in USD', kind: 'option' },
      { name: 'carry', label: 'Carry', hint: 'bring uncommitted work along', kind: 'switch' },
      { name: 'shared', label: 'Shared', hint: 'work in the target itself', kind: 'switch' },
      { name: 'headless', label: 'Headless', hint: 'no pane; exit when done', kind: 'switch' },
    ],
    request: (input) => ({ action: 'spawn', input }),
  };
}

/** With no turn it branches from where the agent stands. */
export function branchForm(agent: string, turn?: Point): Form {
  return {
    title: `Branch from ${agent}${turn === undefined ? '' : ` at ${pointName(turn)}`}`,
    verb: 'branch',
    fields: [
      NAME,
      { name: 'prompt', label: 'Prompt', hint: 'what to try from there; may be empty', kind: 'asked' },
      { name: 'inPlace', label: 'In place', hint: 'the same agent, on a new git branch', kind: 'switch' },
    ],
    request: (values) => ({ action: 'branch', input: { ...values, agent, turn: turn === null ? 'start' : turn } }),
  };
}

export function sendForm(agent: string): Form {
  return {
    title: `Message for ${agent}`,
    verb: 'send',
    fields: [{ name: 'text', label: 'Message', hint: 'it waits until the agent can take it', kind: 'required' }],
    request: (values) => ({ action: 'send', input: { ...values, agent } }),
  };
}

export function bisectForm(agent: string): Form {
  return {
    title: `Find the turn of ${agent} that broke a command`,
    verb: 'bisect',
    fields: [{ name: 'command', label: 'Command', hint: 'such as npm test', kind: 'required' }],
    request: ({ command }) => ({ action: 'bisect', input: { agent, command: ['sh', '-c', command] } }),
  };
}
