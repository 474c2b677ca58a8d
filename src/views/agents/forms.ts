import type { AgentRef } from '../../domain/agent';
import type { Point } from '../../domain/checkpoint';
import { type FeedAgent, labelOf } from '../../domain/feed';
import { hubItemIn } from '../../domain/lookups';
import { checkNewName, continuedName } from '../../domain/names';
import { MESSAGE_FORM } from '../../domain/note';
import type { Outcome } from '../../domain/plan';
import { startWarnings } from '../../domain/quota';
import { about, type Inputs } from '../../domain/request';
import { pointName } from '../../domain/timeline';
import type { Field, Form } from '../dialogs/fields';
import type { Confirmation } from '../dialogs/question';
import type { Ui } from '../ui';
import { agentHere, findAgent, selectWhenShown } from './fleet';

const NAME: Field<'name'> = {
  name: 'name',
  label: 'Name',
  hint: 'one word, such as fix-login',
  kind: 'required',
  check: checkNewName,
};

const MODEL: Field<'model'> = {
  name: 'model',
  label: 'Model',
  hint: "the harness's usual one",
  kind: 'option',
  offers: 'models',
};
const PROMPT: Field<'prompt'> = {
  name: 'prompt',
  label: 'Prompt',
  hint: 'what it should do',
  kind: 'required',
  offers: 'prompt',
};
const SIGNS = '/ commands  @ files  ↑ history';

/** Selects the agent that an action has just made. */
function selecting(ui: Ui, { data }: Outcome): void {
  const name = data?.name ?? data?.agent;
  if (typeof name === 'string') selectWhenShown(ui, agentHere(ui, name));
}

export function spawnForm(ui: Ui): Form<Inputs['spawn']> {
  const project = ui.state.data.projects[ui.state.data.workspace];
  return {
    title: project ? `New agent in ${project}` : 'New agent',
    verb: 'spawn',
    draft: 'spawn',
    folds: true,
    drives: true,
    fields: [
      { ...PROMPT, hint: `what it should do    ${SIGNS}`, isNeeded: ({ from = '' }) => !hubItemIn(from) },
      { name: 'harness', label: 'Harness', hint: '', kind: 'choice', choices: ui.settings.harnesses() },
      { ...NAME, hint: 'made from the prompt', kind: 'option' },
      MODEL,
      { name: 'target', label: 'Repo', hint: 'this one', kind: 'option' },
      {
        name: 'from',
        label: 'Start from',
        hint: 'a branch, commit, issue or pull request',
        kind: 'option',
        offers: 'starts',
      },
      { name: 'maxTurns', label: 'Max turns', hint: "the config's limit, if any", kind: 'option' },
      { name: 'maxCost', label: 'Max cost', hint: "in USD; the config's limit, if any", kind: 'option' },
      { name: 'carry', label: 'My changes', hint: 'give it my uncommitted work', kind: 'switch' },
      { name: 'shared', label: 'No worktree', hint: 'let it work in my checkout itself', kind: 'switch' },
      { name: 'headless', label: 'No pane', hint: 'run the prompt and exit', kind: 'switch' },
    ],
    warnings: ({ harness = '', model }) => startWarnings(ui.state.data.tightQuotas, { harness, model }, ui.state.now),
    request: ({ from, ...input }) => {
      const item = hubItemIn(from ?? '');
      if (!item) return { action: 'spawn', input: { ...input, from: from?.trim() } };
      const done: Confirmation['done'] = (isWaiting, outcome) => isWaiting && selecting(ui, outcome);
      return { action: 'spawn', input: { ...input, ...item }, verb: 'spawn', final: true, done };
    },
    done: selecting,
  };
}

/** The conversation goes to another provider, so the plan comes first. */
function continuing(ui: Ui, agent: AgentRef, input: Omit<Inputs['branch'], 'agent'>): Confirmation {
  const done = (): void => selectWhenShown(ui, { workspace: agent.workspace, name: input.name });
  return { ...about(agent, 'branch', input), verb: 'continue', done };
}

/** With no turn it branches from where the agent stands. */
export function branchForm(ui: Ui, agent: AgentRef, turn?: Point): Form<Inputs['branch']> {
  const own = findAgent(ui, agent)?.harness ?? 'the same';
  const choices = [own, ...ui.settings.harnesses().filter((name) => name !== own)];
  return {
    title: `Branch from ${labelOf(ui.state.data, agent)}${turn === undefined ? '' : ` at ${pointName(turn)}`}`,
    verb: 'branch',
    draft: `branch ${turn === undefined ? 'now' : pointName(turn)}`,
    agent,
    fields: [
      NAME,
      { ...PROMPT, hint: 'what to try from there; may be empty', kind: 'asked' },
      { name: 'harness', label: 'Harness', hint: '', kind: 'choice', choices },
      MODEL,
      { name: 'inPlace', label: 'In place', hint: 'the same agent, on a new git branch', kind: 'switch' },
    ],
    request: ({ harness, ...values }) => {
      const input = { ...values, turn: turn === null ? 'start' : turn };
      return harness === own ? about(agent, 'branch', input) : continuing(ui, agent, { ...input, harness });
    },
    done: selecting,
  };
}

export function continueForm(
  ui: Ui,
  agent: FeedAgent,
  choices: string[],
  prompt?: string,
): Form<Partial<Inputs['branch']>> {
  return {
    title: `Continue ${agent.label} in another harness`,
    draft: 'continue',
    agent,
    verb: 'continue',
    fields: [
      { name: 'harness', label: 'Harness', hint: '', kind: 'choice', choices },
      { ...PROMPT, hint: 'what it should do; may be empty', kind: 'option', initial: prompt },
      { ...NAME, hint: "this agent's and the harness's", kind: 'option' },
      MODEL,
      { name: 'promptsOnly', label: 'Prompts only', hint: 'leave out replies and tool calls', kind: 'switch' },
    ],
    request: (values) => {
      const isTaken = (name: string): boolean => findAgent(ui, { workspace: agent.workspace, name }) !== undefined;
      const name = values.name ?? continuedName(agent.name, String(values.harness), isTaken);
      return continuing(ui, agent, { ...values, name });
    },
  };
}

export function sendForm(agent: FeedAgent, initial?: string): Form<Inputs['send']> {
  const isAtWork = agent.status === 'running' || agent.status === 'waiting';
  return {
    title: `Message for ${agent.label}`,
    draft: MESSAGE_FORM,
    agent,
    verb: isAtWork ? 'queue' : 'send',
    fields: [
      {
        name: 'text',
        label: 'Message',
        hint: `what to tell it    ${SIGNS}`,
        kind: 'required',
        offers: 'prompt',
        initial,
      },
    ],
    drives: true,
    steers: isAtWork,
    request: (values) => about(agent, 'send', values),
  };
}

export function modelForm(agent: FeedAgent): Form<Inputs['send']> {
  return {
    title: `Model of ${agent.label}`,
    draft: 'model',
    agent,
    verb: 'switch',
    fields: [{ ...MODEL, hint: 'choose one, or type its name', kind: 'required' }],
    request: (values) => about(agent, 'send', values),
  };
}

export function retryForm(agent: FeedAgent, turn: number, prompt: string): Form<Inputs['retry']> {
  return {
    title: `Retry ${agent.label} from before turn ${turn}`,
    draft: `retry ${turn}`,
    agent,
    verb: 'retry',
    fields: [{ ...PROMPT, offers: 'files', initial: prompt }],
    request: (values) => ({ ...about(agent, 'retry', { ...values, turn }), verb: 'retry', forcible: true }),
  };
}

export function bisectForm(agent: FeedAgent): Form<{ command: string }> {
  return {
    title: `Find the turn of ${agent.label} that broke a command`,
    verb: 'bisect',
    draft: 'bisect',
    agent,
    fields: [{ name: 'command', label: 'Command', hint: 'such as npm test', kind: 'required' }],
    request: ({ command }) => about(agent, 'bisect', { command: ['sh', '-c', command] }),
  };
}
