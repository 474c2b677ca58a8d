import type { FeedAgent } from '../../domain/feed';
import { about } from '../../domain/request';
import { areTogether, markedAgents } from '../landing/marking';
import { perform, visit } from '../requests';
import { agentKey } from '../starting';
import type { Binding, Ui } from '../ui';
import { browsing, selectedAgent } from './fleet';

function isServing(agent: FeedAgent | undefined): boolean {
  return !!agent?.dev && agent.dev.state !== 'failed';
}

function marked(ui: Ui): ReturnType<typeof markedAgents> {
  return browsing.of(ui).view === 'grid' ? markedAgents(ui) : [];
}

function update(ui: Ui, selected: FeedAgent): void {
  const [first = selected, ...rest] = marked(ui);
  const agents = [first, ...rest].map(({ name }) => name);
  if (areTogether(ui, first, rest)) perform(ui, { action: 'update', input: { agents }, workspace: first.workspace });
}

function folderOf({ targets, dir }: FeedAgent): string {
  return targets[0] ?? dir;
}

export const WORKTREE_KEYS: Binding[] = [
  agentKey({
    keys: ['>'],
    label: (ui) => (isServing(selectedAgent(ui)) ? 'stop server' : 'serve'),
    help: 'Start its dev server, or stop it. In tmux its output shows beside the dashboard',
    starts: (agent) => about(agent, 'dev', { stop: isServing(agent) }),
  }),
  agentKey({
    keys: ['<'],
    label: 'server output',
    help: 'Show what its dev server has printed',
    reads: true,
    unavailable: (_, { dev }) => (dev ? undefined : 'It has no server. Press > to start one.'),
    starts: (agent) => about(agent, 'dev', { log: true }),
  }),
  agentKey({
    keys: ['F'],
    label: (ui) => (marked(ui).length ? `update ${marked(ui).length} marked` : 'update'),
    help: 'Update it, or the marked agents, with the new commits of its base',
    run: update,
  }),
  agentKey({
    keys: ['o'],
    label: 'shell',
    help: 'Open a shell in its worktree; in tmux, beside the dashboard',
    run: (ui, agent) => visit(ui, agent, folderOf(agent)),
  }),
  agentKey({
    keys: ['O'],
    help: 'Open `$EDITOR` on its worktree, in the same way',
    run: (ui, agent) => visit(ui, agent, folderOf(agent), { path: folderOf(agent) }),
  }),
];
