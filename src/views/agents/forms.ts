import type { AgentView } from '../../domain/agent';
import type { Point } from '../../domain/checkpoint';
import { checkNewName, continuedName } from '../../domain/names';
import { MESSAGE_FORM } from '../../domain/note';
import type { Outcome } from '../../domain/plan';
import type { Inputs } from '../../domain/request';
import { pointName } from '../../domain/timeline';
import type { Field, Form } from '../dialogs/form';
import type { Question } from '../dialogs/question';
import type { Ui } from '../ui';
import { nameInGrid, selectWhenShown } from './fleet';

const NAME: Field<'name'> = {
  name: 'name',
  label: 'Name',
  hint: 'one word, such as fix-login',
  kind: 'required',
  check: checkNewName,
};

const MODEL: Field<'model'> = { name: 'model', label: 'Model', hint: "the harness's usual one", kind: 'option' };

/** Selects the agent that an action has just made. */
function selecting(ui: Ui, { data }: Outcome, isWaiting: boolean): void {
  const name = data?.name ?? data?.agent;
  if (isWaiting && typeof name === 'string') selectWhenShown(ui, nameInGrid(ui, name));
}

export function spawnForm(ui: Ui): Form<Inputs['spawn']> {
  const { group } = ui.state.data;
  return {
    title: group ? `New agent in ${group}` : 'New agent',
    verb: 'spawn',
    draft: 'spawn',
    folds: true,
    fields: [
      { name: 'prompt', label: 'Prompt', hint: 'what it should do', kind: 'required' },
      { name: 'harness', label: 'Harness', hint: '', kind: 'choice', choices: ui.settings.harnesses() },
      { ...NAME, hint: 'made from the prompt', kind: 'option' },
      MODEL,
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

/** The conversation goes to another provider, so the plan comes first. */
function continuing(ui: Ui, input: Inputs['branch']): Question {
  return {
    action: 'branch',
    input,
    verb: 'continue',
    done: () => selectWhenShown(ui, nameInGrid(ui, input.name)),
  };
}

/** With no turn it branches from where the agent stands. */
export function branchForm(ui: Ui, agent: string, turn?: Point): Form<Inputs['branch']> {
  const own = ui.state.data.agents.find(({ name }) => name === agent)?.harness ?? 'the same';
  const choices = [own, ...ui.settings.harnesses().filter((name) => name !== own)];
  return {
    title: `Branch from ${agent}${turn === undefined ? '' : ` at ${pointName(turn)}`}`,
    verb: 'branch',
    draft: `branch ${turn === undefined ? 'now' : pointName(turn)}`,
    agent,
    fields: [
      NAME,
      { name: 'prompt', label: 'Prompt', hint: 'what to try from there; may be empty', kind: 'asked' },
      { name: 'harness', label: 'Harness', hint: '', kind: 'choice', choices },
      MODEL,
      { name: 'inPlace', label: 'In place', hint: 'the same agent, on a new git branch', kind: 'switch' },
    ],
    request: ({ harness, ...values }) => {
      const input = { ...values, agent, turn: turn === null ? 'start' : turn };
      return harness === own ? { action: 'branch', input } : continuing(ui, { ...input, harness });
    },
    done: selecting,
  };
}

export function continueForm(
  ui: Ui,
  { name: agent }: AgentView,
  choices: string[],
  prompt?: string,
): Form<Partial<Inputs['branch']>> {
  return {
    title: `Continue ${agent} in another harness`,
    draft: 'continue',
    agent,
    verb: 'continue',
    fields: [
      { name: 'harness', label: 'Harness', hint: '', kind: 'choice', choices },
      { name: 'prompt', label: 'Prompt', hint: 'what it should do; may be empty', kind: 'option', initial: prompt },
      { ...NAME, hint: "this agent's and the harness's", kind: 'option' },
      MODEL,
      { name: 'promptsOnly', label: 'Prompts only', hint: 'leave out replies and tool calls', kind: 'switch' },
    ],
    request: (values) => {
      const isTaken = (name: string): boolean =>
        ui.state.data.agents.some((other) => other.name === nameInGrid(ui, name));
      const name = values.name ?? continuedName(agent.replace(/.*\//, ''), String(values.harness), isTaken);
      return continuing(ui, { ...values, agent, name });
    },
  };
}

export function sendForm({ name, status }: AgentView, initial?: string): Form<Inputs['send']> {
  const isAtWork = status === 'running' || status === 'waiting';
  return {
    title: `Message for ${name}`,
    draft: MESSAGE_FORM,
    agent: name,
    verb: isAtWork ? 'queue' : 'send',
    fields: [{ name: 'text', label: 'Message', hint: 'what to tell it', kind: 'required', initial }],
    steers: isAtWork,
    request: (values) => ({ action: 'send', input: { ...values, agent: name } }),
  };
}

export function retryForm(agent: string, turn: number, prompt: string): Form<Inputs['retry']> {
  return {
    title: `Retry ${agent} from before turn ${turn}`,
    draft: `retry ${turn}`,
    agent,
    verb: 'retry',
    fields: [{ name: 'prompt', label: 'Prompt', hint: 'what it should do', kind: 'required', initial: prompt }],
    request: (values) => ({ action: 'retry', input: { ...values, agent, turn }, verb: 'retry', forcible: true }),
  };
}

export function bisectForm(agent: string): Form<{ command: string }> {
  return {
    title: `Find the turn of ${agent} that broke a command`,
    verb: 'bisect',
    draft: 'bisect',
    agent,
    fields: [{ name: 'command', label: 'Command', hint: 'such as npm test', kind: 'required' }],
    request: ({ command }) => ({ action: 'bisect', input: { agent, command: ['sh', '-c', command] } }),
  };
}
