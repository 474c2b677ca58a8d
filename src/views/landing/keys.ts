import { type FeedAgent, labelOf } from '../../domain/feed';
import type { Plan } from '../../domain/plan';
import { about, type Request } from '../../domain/request';
import { listAll } from '../../domain/text';
import { browsing, findAgent, selectedAgent } from '../agents/fleet';
import { selectedTurn } from '../conversation/turns';
import { ask } from '../dialogs/confirm';
import { draftOf } from '../dialogs/drafts';
import type { Field, Form } from '../dialogs/fields';
import { openForm } from '../dialogs/form';
import { type Confirmation, withChoices } from '../dialogs/question';
import { perform } from '../requests';
import { agentKey } from '../starting';
import type { Binding, Ui } from '../ui';
import { areTogether, markedAgents, marking } from './marking';

function isChecking(ui: Ui): boolean {
  return selectedAgent(ui)?.check?.state === 'running';
}

function whyNoChecks(ui: Ui): string | undefined {
  return ui.state.data.checks.commands.length ? undefined : 'No checks are set up. Press T to name your test command.';
}

/** The first check asks for what the config lacks: a command, and whether checks may start by themselves. */
function firstCheckForm(
  { input, workspace }: Request<'check'>,
  commands: readonly string[],
): Form<{ command: string; auto?: true }> {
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
      workspace,
      action: 'check',
      input: { ...input, auto: values.auto ? 'on' : 'off', ...(!named && { command: [values.command], save: true }) },
    }),
  };
}

function check(ui: Ui, agent: FeedAgent): void {
  const { commands, auto } = ui.state.data.checks;
  const selected = browsing.of(ui).view === 'conversation' ? selectedTurn(ui) : null;
  // A turn under way has no checkpoint yet, so the newest stands for it.
  const turn = selected === undefined ? 'start' : selected?.closedAt ? selected.turn : undefined;
  const request = about(agent, 'check', { turn });
  if (isChecking(ui)) perform(ui, about(agent, 'check', { cancel: true }));
  else if ((commands.length && auto !== undefined) || ui.state.data.project?.due === 'trust') perform(ui, request);
  else openForm(ui, firstCheckForm(request, commands));
}

function messageOwner(
  { state: { data } }: Ui,
  { action, input, workspace = data.workspace }: Request,
): Pick<Form, 'agent' | 'draft' | 'title'> {
  const agent = action === 'merge' && { workspace, name: input.agent };
  if (agent) return { agent, draft: 'commit', title: `Commit message for ${labelOf(data, agent)}` };
  const goal = `goal ${'id' in input && input.id}`;
  return { draft: `commit of ${goal}`, title: `Commit message for ${goal}` };
}

function messageForm(ui: Ui, question: Confirmation, plan: Plan): Form<{ message: string }> {
  const initial = String(plan.data?.commitMessage);
  return {
    verb: 'keep',
    ...messageOwner(ui, question),
    fields: [{ name: 'message', label: 'Message', hint: 'what the commit says', kind: 'required', initial }],
    request: (values) => withChoices(question, values),
  };
}

/** It offers the commit message that the user wrote for a landing that did not come about. */
export function askToLand(ui: Ui, request: Request<'merge' | 'goal merge'>, done?: Confirmation['done']): void {
  const editMessage: Confirmation['editMessage'] = (asked, plan) => openForm(ui, messageForm(ui, asked, plan));
  const question: Confirmation = { ...request, verb: 'land', final: true, editMessage, done };
  const isOfSeveral = request.action === 'merge' && request.input.others?.length;
  const draft = isOfSeveral ? undefined : draftOf(ui, messageOwner(ui, request));
  if (!draft?.isFinished) ask(ui, question);
  else ask(ui, { ...withChoices(question, { message: draft.values.message }), uses: [draft.id] });
}

function land(ui: Ui, selected: FeedAgent): void {
  const marked = browsing.of(ui).view === 'grid' ? markedAgents(ui) : [];
  const [agent = selected, ...rest] = marked;
  if (!areTogether(ui, agent, rest)) return;
  const others = rest.map(({ name }) => name);
  const requests = [agent, ...rest].map((each) => typeof findAgent(ui, each)?.request === 'number');
  const pr = requests.includes(true);
  if (pr && requests.includes(false)) {
    ui.say('✗ Some of these land on their pull requests, and some here. Land them apart.', 'bad');
    return;
  }
  // A file that awaits trust may name checks, so they are asked for, and the landing says what stands in their way.
  const check = !whyNoChecks(ui) || ui.state.data.project?.due === 'trust';
  const input = { others, check, ...(pr ? { pr } : { commit: true, rm: true, resolve: true }) };
  askToLand(ui, about(agent, 'merge', input), () => marked.length && marking.set(ui, { agents: [] }));
}

export const LANDING: Binding[] = [
  agentKey({
    keys: ['L'],
    label(ui): string {
      const count = browsing.of(ui).view === 'grid' ? markedAgents(ui).length : 0;
      return count ? `land ${count} marked` : 'land';
    },
    help: 'Land its work, or that of the marked agents: commit it if it passes the checks, and remove the agent',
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
    unavailable: (ui, agent) =>
      agent.check?.state === 'failed' ? whyNoChecks(ui) : 'No check of it has failed. T runs them.',
    starts: (agent) => about(agent, 'check', { send: true }),
  }),
  agentKey({
    keys: ['z'],
    label: 'back to passing',
    help: 'Roll back to the last turn whose checks pass',
    unavailable: whyNoChecks,
    starts: (agent) => ({
      ...about(agent, 'rollback', { turn: 'passing' }),
      verb: 'roll back',
      forcible: true,
      final: true,
    }),
  }),
];
