import type { AgentView } from '../../domain/agent';
import type { Plan } from '../../domain/plan';
import type { Inputs, Request } from '../../domain/request';
import { listAll } from '../../domain/text';
import { agentKey } from '../agents/agent-key';
import { browsing, selectedAgent } from '../agents/fleet';
import { selectedTurn } from '../conversation/turns';
import { ask } from '../dialogs/confirm';
import { draftOf } from '../dialogs/drafts';
import { type Field, type Form, openForm } from '../dialogs/form';
import { type Question, withChoices } from '../dialogs/question';
import type { Binding } from '../keys';
import { perform } from '../requests';
import type { Ui } from '../ui';
import { markedAgents, marking } from './marking';

function isChecking(ui: Ui): boolean {
  return selectedAgent(ui)?.check?.state === 'running';
}

function whyNoChecks(ui: Ui): string | undefined {
  return ui.state.data.checks.commands.length ? undefined : 'No checks are set up. Press T to name your test command.';
}

/** The first check asks for what the config lacks: a command, and whether checks may start by themselves. */
function firstCheckForm(input: Inputs['check'], commands: readonly string[]): Form<{ command: string; auto?: true }> {
  const command: Field<'command'> = {
    name: 'command',
    label: 'Test command',
    hint: 'such as npm test',
    kind: 'required',
  };
  const hint = "also whenever a prompt ends; that runs the agents' code";
  const named = listAll([...commands], 'and');
  return {
    title: named ? `Check with ${named}` : 'Set up checks',
    verb: 'check',
    draft: 'checks',
    fields: [...(named ? [] : [command]), { name: 'auto', label: 'Automatic', hint, kind: 'switch' }],
    request: (values) => ({
      action: 'check',
      input: { ...input, auto: values.auto ? 'on' : 'off', ...(!named && { command: [values.command], save: true }) },
    }),
  };
}

function check(ui: Ui, { name }: AgentView): void {
  const { commands, auto } = ui.state.data.checks;
  const selected = browsing.of(ui).view === 'conversation' ? selectedTurn(ui) : null;
  // A turn under way has no checkpoint yet, so the newest stands for it.
  const turn = selected === undefined ? 'start' : selected?.closedAt ? selected.turn : undefined;
  const input = { agent: name, turn };
  if (isChecking(ui)) perform(ui, { action: 'check', input: { agent: name, cancel: true } });
  else if (commands.length && auto !== undefined) perform(ui, { action: 'check', input });
  else openForm(ui, firstCheckForm(input, commands));
}

function messageOwner({ action, input }: Request): Pick<Form, 'agent' | 'draft' | 'title'> {
  if (action === 'merge') return { agent: input.agent, draft: 'commit', title: `Commit message for ${input.agent}` };
  const goal = `goal ${'id' in input && input.id}`;
  return { draft: `commit of ${goal}`, title: `Commit message for ${goal}` };
}

/** With the commit message that the user wrote for a landing that did not come about. */
export function withKeptMessage(ui: Ui, question: Question): Question {
  const draft = draftOf(ui, messageOwner(question));
  if (!draft?.isFinished) return question;
  return { ...withChoices(question, { message: draft.values.message }), uses: [draft.id] };
}

function messageForm(question: Question, plan: Plan): Form<{ message: string }> {
  const initial = String(plan.data?.commitMessage);
  return {
    verb: 'keep',
    ...messageOwner(question),
    fields: [{ name: 'message', label: 'Message', hint: 'what the commit says', kind: 'required', initial }],
    request: (values) => withChoices(question, values),
  };
}

export function landingQuestion(ui: Ui, request: Request<'merge' | 'goal merge'>): Question {
  return {
    ...request,
    verb: 'land',
    final: true,
    editMessage: (asked, plan) => openForm(ui, messageForm(asked, plan)),
  };
}

function land(ui: Ui, { name }: AgentView): void {
  const marked = browsing.of(ui).view === 'grid' ? markedAgents(ui) : [];
  const [agent = name, ...others] = marked;
  const input = { agent, others, commit: true, check: !whyNoChecks(ui), rm: true, resolve: true };
  const question: Question = {
    ...landingQuestion(ui, { action: 'merge', input }),
    done: () => marked.length && marking.set(ui, { names: [] }),
  };
  ask(ui, others.length ? question : withKeptMessage(ui, question));
}

export const LANDING: Binding[] = [
  agentKey({
    keys: ['L'],
    label(ui): string {
      const count = browsing.of(ui).view === 'grid' ? markedAgents(ui).length : 0;
      return count ? `land ${count} marked` : 'land';
    },
    help: 'Land its work, or that of the marked agents: commit it if it passes the checks, and remove the agent',
    action: 'merge',
    run: land,
  }),
  agentKey({
    keys: ['T'],
    label: (ui) => (isChecking(ui) ? 'cancel check' : 'check'),
    help: 'Run the checks on its files, or on the selected turn; while they run, cancel them',
    action: 'check',
    run: check,
  }),
  agentKey({
    keys: ['f'],
    label: 'send failure',
    help: 'Send the output of the failed check to the agent',
    action: 'send',
    unavailable: (ui) =>
      selectedAgent(ui)?.check?.state === 'failed' ? whyNoChecks(ui) : 'No check of it has failed. T runs them.',
    run: (ui, { name }) => perform(ui, { action: 'check', input: { agent: name, send: true } }),
  }),
  agentKey({
    keys: ['z'],
    label: 'back to passing',
    help: 'Roll back to the last turn whose checks pass',
    action: 'rollback',
    unavailable: whyNoChecks,
    run: (ui, { name }) =>
      ask(ui, {
        action: 'rollback',
        input: { agent: name, turn: 'passing' },
        verb: 'roll back',
        forcible: true,
        final: true,
      }),
  }),
];
