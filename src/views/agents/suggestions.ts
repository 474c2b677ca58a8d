import type { AgentView } from '../../domain/agent';
import { isBusy } from '../../domain/status';
import { queryOf } from '../search';
import type { Ui } from '../ui';
import { browsing, selectedAgent } from './fleet';

/** What a user most likely wants of an agent in this state, the likeliest first. */
function forAgent(ui: Ui, { name, status, queued, recording, pauseAsked, limit }: AgentView): string[] {
  const first = [...(recording ? [] : ['K']), ...(pauseAsked || status === 'crashed' ? ['p'] : [])];
  if (status === 'waiting') return ['y', 'N', 'a', ...first];
  if (isBusy(status)) return [...first, 'i', ...(queued ? ['w'] : []), 'x'];
  if (limit && !limit.continuedAs) return [...first, limit.waits ? 'x' : 'W', 'A', 'i'];
  if (status === 'crashed' || status === 'error') return [...first, 'R', 'e', 'i'];
  return [...first, 'i', 'd', ...(ui.state.data.work[name]?.unmerged ? ['m'] : [])];
}

/** The footer's first keys, in order. Those that cannot work now are left out of it. */
export function suggestedKeys(ui: Ui): string[] {
  const agent = selectedAgent(ui);
  const { operations } = ui.state.data;
  if (!agent) return ['n', 'u'];
  const undo = operations.some((entry) => entry.agent === agent.name || entry.kind === 'rm') ? ['u'] : [];
  const own = forAgent(ui, agent);
  const search = queryOf(ui) ? ['n', 'esc'] : [];
  const byView = {
    grid: [...own.slice(0, 2), 'tab', ...own.slice(2), 'enter', ...undo, 'n', 'r', 'e', 'b', '/'],
    conversation: [...search, ...own.slice(0, 2), 'esc', 'r', ...undo, 'e', 'b', 'd', 'enter', '/', 'L', 'tab'],
    review: [...search, ']', 'c', 'esc', 'i', 'm', 't', 'o', '/', 'e'],
  };
  return byView[browsing.of(ui).view];
}
