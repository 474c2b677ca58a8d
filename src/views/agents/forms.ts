import type { AgentView } from '../../domain/agent';
import type { Point } from '../../domain/checkpoint';
import { checkNewName } from '../../domain/names';
import type { Outcome } from '../../domain/plan';
import { pointName } from '../../domain/timeline';
import type { Field, Form } from '../dialogs/form';
import type { Ui } from '../ui';
import { nameInGrid, selectWhenShown } from './fleet';

const NAME: Field = {
  name: 'name',
  label: 'Name',
  hint: 'one word, such as fix-login',
  kind: 'required',
  check: checkNewName,
};

/** Selects the agent that an action has just made. */
function selecting(ui: Ui, { data }: Outcome, isWaiting: boolean): void {
  const name = data?.name ?? data?.agent;
  if (isWaiting && typeof name === 'string') selectWhenShown(ui, nameInGrid(ui, name));
}

export function spawnForm(ui: Ui): Form {
  const { group } = ui.state.data;
  return {
    title: group ? `New agent in ${group}` : 'New agent',
    verb: 'spawn',
    folds: true,
    fields: [
      { name: 'prompt', label: 'Prompt', hint: 'what it should do', kind: 'required' },
      { name: 'harness', label: 'Harness', hint: '', kind: 'choice', choices: ui.settings.harnesses() },
      { ...NAME, hint: 'made from the prompt', kind: 'option' },
      { name: 'model', label: 'Model', hint: "the harness's usual one", kind: 'option' },
      { name: 'target', label: 'Repo', hint: 'this one', kind: 'option' },
      { name: 'maxTurns', label: 'Max turns', hint: "the config's limit, if any", kind: 'option' },
      { name: 'maxCost', label: 'Max cost', hint: "in USD; the config's limit, if any", kind: 'option' },
      { name: 'carry', label: 'My changes', hint: 'give it my uncommitted work', kind: 'switch' },
      { name: 'shared', label: 'No worktree', hint: 'let it work in my checkout itself', kind: 'switch' },
      { name: 'headless', label: 'No pane', hint: 'run the prompt and exit', kind: 'switch' },
    ],
    request: (input) => ({ action: 'spawn', input }),
    done: selecting,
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
    done: selecting,
  };
}

export function sendForm({ name, status }: AgentView, initial?: string): Form {
  const isAtWork = status === 'running' || status === 'waiting';
  return {
    title: `Message for ${name}`,
    verb: isAtWork ? 'queue' : 'send',
    fields: [{ name: 'text', label: 'Message', hint: 'what to tell it', kind: 'required', initial }],
    steers: isAtWork,
    request: (values) => ({ action: 'send', input: { ...values, agent: name } }),
  };
}

export function retryForm(agent: string, turn: number, prompt: string): Form {
  return {
    title: `Retry ${agent} from before turn ${turn}`,
    verb: 'retry',
    fields: [{ name: 'prompt', label: 'Prompt', hint: 'what it should do', kind: 'required', initial: prompt }],
    request: (values) => ({ action: 'retry', input: { ...values, agent, turn }, verb: 'retry', forcible: true }),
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
