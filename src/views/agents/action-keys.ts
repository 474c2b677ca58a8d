import type { AgentView } from '../../domain/agent';
import type { Point } from '../../domain/checkpoint';
import { needsPerson } from '../../domain/status';
import { ask } from '../dialogs/confirm';
import { openForm } from '../dialogs/form';
import { openPicker } from '../dialogs/picker';
import type { Question } from '../dialogs/question';
import type { Binding, Place } from '../keys';
import { typed } from '../parts/typing';
import { perform, problemText } from '../requests';
import type { Ui } from '../ui';
import { listLayout } from './agent-lines';
import { browsing, selectedAgent, shownAgents } from './fleet';
import { bisectForm, sendForm, spawnForm } from './forms';
import { openAgent } from './turns';
import { EMPTY_TRASH, REMOVE_MERGED, UNDO } from './undo';

interface AgentKey extends Pick<Binding, 'keys' | 'help' | 'label'> {
  /** The action whose own rule says when it cannot work. */
  action: string | ((agent: AgentView) => string);
  /** It changes nothing, so it works under `--read-only`. */
  reads?: boolean;
  unavailable?(ui: Ui): string | undefined;
  run(ui: Ui, agent: AgentView): void;
}

/** A key that acts on the selected agent. */
export function agentKey({ action, reads, unavailable, run, ...binding }: AgentKey): Binding {
  return {
    ...binding,
    dangerous: !reads,
    unavailable(ui): string | undefined {
      const agent = selectedAgent(ui);
      if (!agent) return 'No agent is selected.';
      const problem = ui.dispatch.unavailable(typeof action === 'string' ? action : action(agent), agent);
      return problem ? problemText(problem) : unavailable?.(ui);
    },
    run(ui): void {
      const agent = selectedAgent(ui);
      if (agent) run(ui, agent);
    },
  };
}

function asks(question: Omit<Question, 'input'>): Pick<AgentKey, 'action' | 'run'> {
  return { action: question.action, run: (ui, { name }) => ask(ui, { ...question, input: { agent: name } }) };
}

function performs(action: string, reads = false): Pick<AgentKey, 'action' | 'run'> {
  return { action, run: (ui, { name }) => perform(ui, { action, input: { agent: name } }, reads) };
}

export function askRollback(ui: Ui, agent: string, turn: Point): void {
  ask(ui, { action: 'rollback', input: { agent, turn: turn ?? 'start' }, verb: 'roll back', forcible: true });
}

function pauseOrResume({ pauseAsked, status }: AgentView): string {
  return pauseAsked || status === 'paused' ? 'resume' : 'pause';
}

function compare(ui: Ui, { name }: AgentView): void {
  const others = ui.state.data.agents.filter((other) => other.name !== name);
  const choose = (at: number): void =>
    perform(ui, { action: 'compare', input: { agent: name, other: others[at]?.name } }, true);
  openPicker(ui, {
    title: `Compare ${name} with`,
    count: others.length,
    row: (at, width) => (others[at] ? listLayout(others, width, ui.state.now).row(others[at]) : []),
    choose,
  });
}

function nextInNeed(ui: Ui): void {
  if (!shownAgents(ui).some(({ status }) => needsPerson(status))) browsing.set(ui, { filter: typed('') });
  const agents = shownAgents(ui);
  const at = agents.findIndex(({ name }) => name === selectedAgent(ui)?.name);
  const next = [...agents.slice(at + 1), ...agents].find(({ status }) => needsPerson(status));
  if (next && browsing.of(ui).open) openAgent(ui, next.name);
  else if (next) browsing.set(ui, { selected: next.name });
}

export const ACTIONS: Place = {
  title: 'In the grid and in an open agent',
  bindings: [
    {
      keys: ['n'],
      label: 'new',
      help: 'Spawn a new agent',
      dangerous: true,
      run: (ui) => openForm(ui, spawnForm(ui.settings.harnesses)),
    },
    agentKey({
      keys: ['K'],
      label: (ui) => (selectedAgent(ui)?.recording === false ? 'record again' : 'killswitch'),
      help: 'Killswitch: stop recording while the agent works on, or record again',
      action: 'killswitch',
      run: (ui, { name, recording }) =>
        ask(ui, {
          action: 'killswitch',
          input: { agent: name, release: !recording },
          verb: recording ? 'stop recording' : 'record again',
        }),
    }),
    agentKey({ keys: ['x'], label: 'stop', help: 'Stop the agent', ...asks({ action: 'stop', verb: 'stop' }) }),
    {
      keys: ['X'],
      help: 'Stop all agents',
      dangerous: true,
      run: (ui) => ask(ui, { action: 'stop', input: { all: true }, verb: 'stop all' }),
    },
    {
      keys: ['tab'],
      label: 'needs you',
      help: 'Go to the next agent that needs you',
      unavailable: (ui) =>
        ui.state.data.agents.some(({ status }) => needsPerson(status)) ? undefined : 'No agent needs you now.',
      run: nextInNeed,
    },
    agentKey({
      keys: ['i'],
      label: 'send',
      help: 'Send the agent a message',
      action: 'send',
      run: (ui, { name }) => openForm(ui, sendForm(name)),
    }),
    agentKey({ keys: ['a'], label: 'attach', help: 'Attach: go to its pane', ...performs('attach', true) }),
    UNDO,
    agentKey({ keys: ['U'], help: 'Redo what was undone', ...asks({ action: 'redo', verb: 'redo', forcible: true }) }),
    agentKey({
      keys: ['p'],
      help: 'Pause at the next turn boundary, or resume',
      action: pauseOrResume,
      run: (ui, agent) => perform(ui, { action: pauseOrResume(agent), input: { agent: agent.name } }),
    }),
    agentKey({
      keys: ['c'],
      label: 'compare',
      help: 'Compare with another agent',
      action: 'compare',
      reads: true,
      unavailable: (ui) => (ui.state.data.agents.length < 2 ? 'There is no other agent to compare with.' : undefined),
      run: compare,
    }),
    agentKey({
      keys: ['m'],
      label: 'merge',
      help: "Merge its work into the project's checkout",
      ...asks({ action: 'merge', verb: 'merge', forcible: true }),
    }),
    agentKey({ keys: ['C'], help: 'Take a checkpoint now; H lists it', ...performs('checkpoint') }),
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
