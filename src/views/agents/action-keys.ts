import { type AgentRef, isSameAgent } from '../../domain/agent';
import type { FeedAgent } from '../../domain/feed';
import { needsUser } from '../../domain/fleet';
import { about } from '../../domain/request';
import { needsPerson } from '../../domain/status';
import { openAgent } from '../conversation/turns';
import { ask } from '../dialogs/confirm';
import { openForm } from '../dialogs/form';
import { openPicker } from '../dialogs/picker';
import type { Place } from '../keys';
import { LANDING } from '../landing/keys';
import { areTogether, markedAgents } from '../landing/marking';
import { typed } from '../parts/typing';
import { ANSWERING } from '../questions/keys';
import { handOver, perform } from '../requests';
import { openReview } from '../review/reviewing';
import type { Ui } from '../ui';
import { type AgentKey, agentKey } from './agent-key';
import { listLayout } from './agent-rows';
import { browsing, selectedAgent, shownAgents } from './fleet';
import { bisectForm, spawnForm } from './forms';
import { LIMIT_KEYS } from './limit-keys';
import { MESSAGES } from './messages';
import { EMPTY_TRASH, REMOVE_MERGED, UNDO } from './undo';

function asks(action: 'stop' | 'redo' | 'merge'): AgentKey['run'] {
  return (ui, agent) => ask(ui, { ...about(agent, action, {}), verb: action, forcible: action !== 'stop' });
}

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
  if (first && rest.length) compareWith(ui, first, rest);
  else
    openPicker(ui, {
      title: `Compare ${agent.label} with`,
      count: others.length,
      row: (at, width) => (others[at] ? listLayout(ui, others, width).row(others[at]) : []),
      choose: (at) => compareWith(ui, agent, others.slice(at, at + 1)),
    });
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
    agentKey({
      keys: ['o'],
      label: 'shell',
      help: 'Open a shell in its worktree',
      run: (ui, { targets, dir }) => void handOver(ui, () => ui.terminal.shell(targets[0] ?? dir)),
    }),
    agentKey({
      keys: ['O'],
      help: 'Open `$EDITOR` on its worktree',
      run: (ui, { targets, dir }) => void handOver(ui, () => ui.terminal.editFile(targets[0] ?? dir)),
    }),
    {
      keys: ['n'],
      label: 'new',
      help: 'Spawn a new agent',
      dangerous: true,
      run: (ui) => openForm(ui, spawnForm(ui)),
    },
    agentKey({
      keys: ['K'],
      label: (ui) => (selectedAgent(ui)?.recording === false ? 'record again' : 'stop recording'),
      help: 'Killswitch: stop recording while the agent works on, or record again',
      run: (ui, agent) =>
        ask(ui, {
          ...about(agent, 'killswitch', { release: !agent.recording }),
          verb: agent.recording ? 'stop recording' : 'record again',
        }),
    }),
    agentKey({ keys: ['x'], label: 'stop', help: 'Stop the agent', run: asks('stop') }),
    {
      keys: ['X'],
      help: 'Stop all agents',
      dangerous: true,
      run: (ui) => ask(ui, { action: 'stop', input: { all: true }, verb: 'stop all' }),
    },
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
      action: 'attach',
      reads: true,
      run: (ui, agent) => perform(ui, about(agent, 'attach', { reopen: !ui.settings.readOnly }), true),
    }),
    {
      keys: ['R'],
      label: 'resume all',
      help: 'Resume every agent, loop and run of stories that a reboot or a crash cut off',
      dangerous: true,
      unavailable: (ui) =>
        ui.state.data.agents.some(({ status, limit }) => status === 'crashed' || limit?.cutOff) ||
        ui.state.data.notices.runner?.length
          ? undefined
          : 'No agent was cut off.',
      run(ui): void {
        const everywhere = Object.keys(ui.state.data.projects).length > 0 || undefined;
        perform(ui, { action: 'resume', input: { all: true, everywhere } });
      },
    },
    UNDO,
    agentKey({ keys: ['U'], help: 'Redo what was undone', run: asks('redo') }),
    agentKey({
      keys: ['p'],
      label: (ui) => {
        const agent = selectedAgent(ui);
        return agent ? pauseOrResume(agent) : '';
      },
      help: 'Pause at the next turn boundary, or resume',
      action: pauseOrResume,
      run: (ui, agent) => perform(ui, about(agent, pauseOrResume(agent), {})),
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
      run: asks('merge'),
    }),
    agentKey({
      keys: ['C'],
      help: 'Take a checkpoint now; H lists it',
      action: 'checkpoint',
      run: (ui, agent) => perform(ui, about(agent, 'checkpoint', {})),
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
      run: (ui, { workspace, name }) =>
        ask(ui, { action: 'rm', input: { agents: [name] }, workspace, verb: 'remove', forcible: true }),
    }),
    REMOVE_MERGED,
    EMPTY_TRASH,
    {
      keys: ['P'],
      help: 'Prune old snapshots to free disk space (`gc`)',
      dangerous: true,
      run: (ui) => ask(ui, { action: 'gc', input: {}, verb: 'prune', final: true }),
    },
  ],
};
