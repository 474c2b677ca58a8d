import type { AgentView } from '../../domain/agent';
import { needsUser } from '../../domain/fleet';
import { needsPerson } from '../../domain/status';
import { openAgent } from '../conversation/turns';
import { ask } from '../dialogs/confirm';
import { openForm } from '../dialogs/form';
import { openPicker } from '../dialogs/picker';
import type { Place } from '../keys';
import { LANDING } from '../landing/keys';
import { markedAgents } from '../landing/marking';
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

function asks(action: 'stop' | 'redo' | 'merge'): Pick<AgentKey, 'action' | 'run'> {
  return {
    action,
    run: (ui, { name }) => ask(ui, { action, input: { agent: name }, verb: action, forcible: action !== 'stop' }),
  };
}

function pauseOrResume({ pauseAsked, status }: AgentView): 'pause' | 'resume' {
  return pauseAsked || status === 'paused' || status === 'crashed' ? 'resume' : 'pause';
}

function pickToCompare(ui: Ui, name: string): void {
  const others = ui.state.data.agents.filter((each) => each.name !== name);
  const choose = (at: number): void =>
    perform(ui, { action: 'compare', input: { agent: name, other: others[at]?.name } }, true);
  openPicker(ui, {
    title: `Compare ${name} with`,
    count: others.length,
    row: (at, width) => (others[at] ? listLayout(ui, others, width).row(others[at]) : []),
    choose,
  });
}

function compare(ui: Ui, { name }: AgentView): void {
  const [agent, other, ...more] = markedAgents(ui);
  if (agent && other) perform(ui, { action: 'compare', input: { agent, other, more } }, true);
  else pickToCompare(ui, name);
}

/** From an agent that needs nothing, a question or a failure comes before a reply. From there on it goes round them all. */
function nextInNeed(ui: Ui): void {
  if (!shownAgents(ui).some(needsUser)) browsing.set(ui, { filter: typed('') });
  const [agents, current] = [shownAgents(ui), selectedAgent(ui)];
  const at = agents.findIndex(({ name }) => name === current?.name);
  const round = [...agents.slice(at + 1), ...agents];
  const urgent = current && needsUser(current) ? undefined : round.find(({ status }) => needsPerson(status));
  const next = urgent ?? round.find(needsUser);
  if (next && browsing.of(ui).view !== 'grid') openAgent(ui, next.name);
  else if (next) browsing.set(ui, { selected: next.name });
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
      run: (ui, { name }) => openReview(ui, name),
    }),
    agentKey({
      keys: ['o'],
      label: 'shell',
      help: 'Open a shell in its worktree',
      action: 'status',
      run: (ui, { targets, dir }) => void handOver(ui, () => ui.terminal.shell(targets[0] ?? dir)),
    }),
    agentKey({
      keys: ['O'],
      help: 'Open `$EDITOR` on its worktree',
      action: 'status',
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
      action: 'killswitch',
      run: (ui, { name, recording }) =>
        ask(ui, {
          action: 'killswitch',
          input: { agent: name, release: !recording },
          verb: recording ? 'stop recording' : 'record again',
        }),
    }),
    agentKey({ keys: ['x'], label: 'stop', help: 'Stop the agent', ...asks('stop') }),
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
      run: (ui, { name }) =>
        perform(ui, { action: 'attach', input: { agent: name, reopen: !ui.settings.readOnly } }, true),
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
      run: (ui) => perform(ui, { action: 'resume', input: { all: true } }),
    },
    UNDO,
    agentKey({ keys: ['U'], help: 'Redo what was undone', ...asks('redo') }),
    agentKey({
      keys: ['p'],
      label: (ui) => {
        const agent = selectedAgent(ui);
        return agent ? pauseOrResume(agent) : '';
      },
      help: 'Pause at the next turn boundary, or resume',
      action: pauseOrResume,
      run: (ui, agent) => perform(ui, { action: pauseOrResume(agent), input: { agent: agent.name } }),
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
      ...asks('merge'),
    }),
    agentKey({
      keys: ['C'],
      help: 'Take a checkpoint now; H lists it',
      action: 'checkpoint',
      run: (ui, { name }) => perform(ui, { action: 'checkpoint', input: { agent: name } }),
    }),
    agentKey({
      keys: ['B'],
      help: 'Bisect: find the turn that broke a command',
      action: 'bisect',
      run: (ui, { name }) => openForm(ui, bisectForm(name)),
    }),
    agentKey({
      keys: ['D'],
      help: 'Move the agent and its worktree to the trash',
      action: 'rm',
      run: (ui, { name }) => ask(ui, { action: 'rm', input: { agents: [name] }, verb: 'remove', forcible: true }),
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
