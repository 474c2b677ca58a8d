import { type AgentRef, isSameAgent } from '../../domain/agent';
import type { FeedAgent, QueuedMessage } from '../../domain/feed';
import { needsUser } from '../../domain/fleet';
import { describePrompt, MODE_MEANINGS } from '../../domain/prompt';
import { about } from '../../domain/request';
import { needsPerson } from '../../domain/status';
import { oneLine } from '../../domain/text';
import { AFTER_LIMIT } from '../../domain/usage-limit';
import { openAgent, wholeOutline } from '../conversation/turns';
import { addToMessage } from '../dialogs/drafts';
import { openForm } from '../dialogs/form';
import { openPicker } from '../dialogs/picker';
import { LANDING } from '../landing/keys';
import { areTogether, markedAgents } from '../landing/marking';
import { type Line, span } from '../parts/line';
import { typed } from '../parts/typing';
import { ANSWERING } from '../questions/answering';
import { apply, perform, report } from '../requests';
import { openReview } from '../review/reviewing';
import { agentKey, startKey } from '../starting';
import type { Binding, Place, Ui } from '../ui';
import { listLayout } from './agent-lines';
import { browsing, selectedAgent, shownAgents } from './fleet';
import { bisectForm, continueForm, modelForm, sendForm } from './forms';
import { NEW_AGENT, SET_UP } from './new-agent';
import { EMPTY_TRASH, REMOVE_MERGED, UNDO } from './undo';
import { WORKTREE_KEYS } from './worktree-keys';

/** What is taken back is kept as the draft of the next message. */
async function takeBack(ui: Ui, agent: FeedAgent, message: QueuedMessage): Promise<void> {
  const request = about(agent, 'send', { withdraw: message.id });
  const reply = await apply(ui, request);
  if (!reply.outcome) return report(ui, request, reply);
  addToMessage(ui, agent, message);
  ui.say('✓ Taken back. Press i to edit it and send it again.', 'good');
}

function chooseToTakeBack(ui: Ui, agent: FeedAgent): void {
  const queue = wholeOutline(ui).shown?.queue ?? [];
  const choices = queue.map((message) => ({
    line: (): Line => [span(oneLine(describePrompt(message)))],
    choose: (): void => void takeBack(ui, agent, message),
  }));
  if (choices.length > 1) openPicker(ui, `Take back a message to ${agent.label}`, choices);
  else choices[0]?.choose();
}

function chooseMode(ui: Ui, agent: FeedAgent): void {
  const choices = ui.lookups.modesOf(agent.harness).map((mode) => ({
    line: (): Line => [
      span(mode.padEnd(6)),
      span(`${MODE_MEANINGS[mode]}${mode === agent.mode ? ' (now)' : ''}`, 'faint'),
    ],
    choose: (): void => perform(ui, about(agent, 'send', { mode })),
  }));
  openPicker(ui, `Mode of ${agent.label}`, choices);
}

const MESSAGES: Binding[] = [
  agentKey({
    keys: ['i'],
    label: (ui) => (selectedAgent(ui)?.status === 'running' ? 'steer' : 'reply'),
    help: 'Send the agent a message',
    action: 'send',
    run: (ui, agent) => openForm(ui, sendForm(agent)),
  }),
  agentKey({
    keys: ['w'],
    label: 'take back',
    help: 'Take back a message that is queued',
    action: 'send',
    unavailable: (_, { queued }) => (queued ? undefined : 'No message is queued.'),
    run: chooseToTakeBack,
  }),
  agentKey({
    keys: ['shift+tab'],
    help: 'Change its mode: plan, ask or edit',
    action: 'send',
    unavailable: (ui, { harness }) => (ui.lookups.modesOf(harness).length ? undefined : `${harness} has no modes.`),
    run: chooseMode,
  }),
  agentKey({
    keys: ['S'],
    help: 'Switch it to another model',
    action: 'send',
    run: (ui, agent) => openForm(ui, modelForm(agent)),
  }),
];

function otherHarnesses(ui: Ui): string[] {
  return ui.settings.harnesses().filter((name) => name !== selectedAgent(ui)?.harness);
}

function whyNoWaiting(_: Ui, { label, limit }: FeedAgent): string | undefined {
  if (!limit) return `No usage limit holds ${label}.`;
  return limit.waits ? `${label} is waiting for the reset already. Press x to stop it.` : undefined;
}

/** The two ways past a usage limit. The second also serves where a model is stuck. */
const LIMIT_KEYS: Binding[] = [
  agentKey({
    keys: ['W'],
    label: 'wait for reset',
    help: 'Have it go on by itself when its usage limit resets',
    unavailable: whyNoWaiting,
    starts: (agent) => about(agent, 'resume', { atReset: true }),
  }),
  agentKey({
    keys: ['A'],
    label: 'continue in…',
    help: 'Continue in another harness, with its files and conversation',
    action: 'branch',
    unavailable: (ui) => (otherHarnesses(ui).length ? undefined : 'No other harness is installed.'),
    run: (ui, agent) =>
      openForm(ui, continueForm(ui, agent, otherHarnesses(ui), agent.limit ? AFTER_LIMIT : undefined)),
  }),
];

function pauseOrResume({ pauseAsked, status }: FeedAgent): 'pause' | 'resume' {
  return pauseAsked || status === 'paused' || status === 'crashed' ? 'resume' : 'pause';
}

function compareWith(ui: Ui, agent: AgentRef, others: readonly AgentRef[]): void {
  const [other, ...more] = others.map(({ name }) => name);
  if (areTogether(ui, agent, others))
    perform(ui, about(agent, 'compare', { other, ...(more.length > 0 && { more }) }), true);
}

function compare(ui: Ui, agent: FeedAgent): void {
  const [first, ...rest] = markedAgents(ui);
  const others = ui.state.data.agents.filter((each) => !isSameAgent(each, agent));
  const choices = others.map((other) => ({
    line: (width: number): Line => listLayout(ui, others, width).row(other),
    choose: (): void => compareWith(ui, agent, [other]),
  }));
  if (first && rest.length) compareWith(ui, first, rest);
  else openPicker(ui, `Compare ${agent.label} with`, choices);
}

/** From an agent that needs nothing, a question or a failure comes before a reply. From there on it goes round them all. */
function nextInNeed(ui: Ui): void {
  if (!shownAgents(ui).some(needsUser)) browsing.set(ui, { filter: typed('') });
  const [agents, current] = [shownAgents(ui), selectedAgent(ui)];
  const at = agents.findIndex((agent) => isSameAgent(agent, current));
  const round = [...agents.slice(at + 1), ...agents];
  const urgent = current && needsUser(current) ? undefined : round.find(({ status }) => needsPerson(status));
  const next = urgent ?? round.find(needsUser);
  if (next && browsing.of(ui).view !== 'grid') openAgent(ui, next);
  else if (next) browsing.set(ui, { selected: next });
}

function whyNobody(ui: Ui): string | undefined {
  const others = ui.state.data.agents.filter((agent) => agent !== selectedAgent(ui));
  if (others.some(needsUser)) return undefined;
  return `No ${ui.state.data.agents.some(needsUser) ? 'other ' : ''}agent needs you now.`;
}

export const ACTIONS: Place = {
  title: 'On the selected agent',
  bindings: [
    ...ANSWERING,
    ...MESSAGES,
    ...LIMIT_KEYS,
    ...LANDING,
    agentKey({
      keys: ['d'],
      label: 'review',
      help: 'Review all its work',
      action: 'diff',
      reads: true,
      when: (ui) => browsing.of(ui).view !== 'review',
      run: openReview,
    }),
    ...WORKTREE_KEYS,
    NEW_AGENT,
    SET_UP,
    agentKey({
      keys: ['K'],
      label: (ui) => (selectedAgent(ui)?.recording === false ? 'record again' : 'stop recording'),
      help: 'Killswitch: stop recording while the agent works on, or record again',
      starts: (agent) => ({
        ...about(agent, 'killswitch', { release: !agent.recording }),
        verb: agent.recording ? 'stop recording' : 'record again',
      }),
    }),
    agentKey({
      keys: ['x'],
      label: 'stop',
      help: 'Stop the agent',
      starts: (agent) => ({ ...about(agent, 'stop', {}), verb: 'stop' }),
    }),
    startKey({ keys: ['X'], help: 'Stop all agents' }, { action: 'stop', input: { all: true }, verb: 'stop all' }),
    {
      keys: ['tab'],
      label: 'next',
      help: 'Go to the next agent that needs you: a question, a failure or an unread reply',
      unavailable: whyNobody,
      run: nextInNeed,
    },
    agentKey({
      keys: ['a'],
      label: 'attach',
      help: 'Attach: go to its pane, and open it again if it has exited',
      reads: true,
      starts: (agent, ui) => about(agent, 'attach', { reopen: !ui.settings.readOnly }),
    }),
    startKey(
      {
        keys: ['R'],
        label: 'resume all',
        help: 'Resume every agent, loop and run of stories that a reboot or a crash cut off',
        unavailable: (ui) =>
          ui.state.data.agents.some(({ status, limit }) => status === 'crashed' || limit?.cutOff) ||
          ui.state.data.notices.runner?.length
            ? undefined
            : 'No agent was cut off.',
      },
      (ui) => ({
        action: 'resume',
        input: { all: true, everywhere: Object.keys(ui.state.data.projects).length > 0 || undefined },
      }),
    ),
    UNDO,
    agentKey({
      keys: ['U'],
      help: 'Redo what was undone',
      starts: (agent) => ({ ...about(agent, 'redo', {}), verb: 'redo', forcible: true }),
    }),
    agentKey({
      keys: ['p'],
      label: (ui) => {
        const agent = selectedAgent(ui);
        return agent ? pauseOrResume(agent) : '';
      },
      help: 'Pause at the next turn boundary, or resume',
      starts: (agent) => about(agent, pauseOrResume(agent), {}),
    }),
    agentKey({
      keys: ['c'],
      label: 'compare',
      help: 'Compare with another agent, or compare the marked agents',
      action: 'compare',
      reads: true,
      unavailable: (ui) => (ui.state.data.agents.length < 2 ? 'There is no other agent to compare with.' : undefined),
      run: compare,
    }),
    agentKey({
      keys: ['m'],
      label: 'merge',
      help: "Merge its work into the project's checkout, uncommitted",
      starts: (agent) => ({ ...about(agent, 'merge', {}), verb: 'merge', forcible: true }),
    }),
    agentKey({
      keys: ['C'],
      help: 'Take a checkpoint now; H lists it',
      starts: (agent) => about(agent, 'checkpoint', {}),
    }),
    agentKey({
      keys: ['B'],
      help: 'Bisect: find the turn that broke a command',
      action: 'bisect',
      run: (ui, agent) => openForm(ui, bisectForm(agent)),
    }),
    agentKey({
      keys: ['D'],
      help: 'Move the agent and its worktree to the trash',
      starts: ({ workspace, name }) => ({
        action: 'rm',
        input: { agents: [name] },
        workspace,
        verb: 'remove',
        forcible: true,
      }),
    }),
    REMOVE_MERGED,
    EMPTY_TRASH,
    startKey(
      { keys: ['P'], help: 'Prune old snapshots to free disk space (`gc`)' },
      { action: 'gc', input: {}, verb: 'prune', final: true },
    ),
  ],
};
