import { isSameAgent } from '../../domain/agent';
import type { FeedAgent } from '../../domain/feed';
import { isBusy } from '../../domain/status';
import { markedAgents } from '../landing/marking';
import { queryOf } from '../search';
import type { Ui } from '../ui';
import { agentHere, browsing, selectedAgent } from './fleet';

/** What a user most likely wants of an agent in this state, the likeliest first. */
function forAgent({ work, status, queued, recording, pauseAsked, limit, check }: FeedAgent): string[] {
  const first = [...(recording ? [] : ['K']), ...(pauseAsked || status === 'crashed' ? ['p'] : [])];
  if (status === 'waiting') return ['y', 'N', 'a', ...first];
  if (isBusy(status)) return [...first, 'i', ...(queued ? ['w'] : []), 'x'];
  if (limit?.cutOff) return [...first, 'R', 'A', 'i'];
  if (limit && !limit.continuedAs) return [...first, limit.waits ? 'x' : 'W', 'A', 'i'];
  if (status === 'crashed' || status === 'error') return [...first, 'R', 'e', 'i'];
  if (check?.state === 'failed') return [...first, 'f', 'z', 'i', 'd'];
  const landing = ['L', ...(check?.state === 'passed' ? [] : ['T']), 'm'];
  return [...first, 'i', 'd', ...(work?.unmerged ? landing : [])];
}

/** The footer's first keys, in order. Those that cannot work now are left out of it. */
export function suggestedKeys(ui: Ui): string[] {
  const agent = selectedAgent(ui);
  const { operations, trash } = ui.state.data;
  if (!agent) return ['n', 'u'];
  const undo = operations.some(
    (entry) =>
      isSameAgent(agent, agentHere(ui, entry.agent)) ||
      (entry.kind === 'rm' && entry.ts >= ui.openedAt && trash.includes(entry.agent)),
  )
    ? ['u']
    : [];
  const own = forAgent(agent);
  const search = queryOf(ui) ? ['n', 'esc'] : [];
  const byView = {
    grid: [
      ...(markedAgents(ui).length ? ['L', 'c'] : []),
      ...own.slice(0, 2),
      'tab',
      ...own.slice(2),
      'enter',
      ...undo,
      'n',
      'r',
      'e',
      'b',
      '/',
    ],
    conversation: [
      ...search,
      ...own.slice(0, 2),
      'esc',
      'r',
      ...undo,
      'e',
      'b',
      'd',
      'enter',
      '/',
      'T',
      'L',
      'V',
      'tab',
    ],
    review: [...search, ']', 'c', 'esc', 'i', 'L', 'm', 't', 'o', '/', 'e'],
  };
  return [...new Set(byView[browsing.of(ui).view])];
}
