import { type ReactElement, useEffect } from 'react';
import { isSameAgent, shortRef } from '../../domain/agent';
import type { FeedAgent } from '../../domain/feed';
import { isBusy } from '../../domain/status';
import { plural } from '../../domain/text';
import { formatCost } from '../../domain/usage';
import { OPEN_AGENT } from '../conversation/keys';
import { OpenAgent } from '../conversation/panes';
import { markedAgents } from '../landing/marking';
import { checkLine, conflictLine } from '../landing/outlook';
import { gap, type Line, spaced, span } from '../parts/line';
import { Lines } from '../parts/pane';
import { textOf, typedLines } from '../parts/typing';
import { REVIEW, Review } from '../review/review';
import { commentsOf } from '../review/reviewing';
import { isTypingSearch, queryOf, SEARCH, searchLine } from '../search';
import { type Place, type Screen, type Ui, useFocus, type ViewProps } from '../ui';
import { ACTIONS } from './action-keys';
import { cardTitle, LEGEND, remarks, tally, workLine } from './agent-lines';
import { agentHere, browsing, ORDERS, refTo, selectedAgent, shownAgents } from './fleet';
import { FILTER, GRID, Grid } from './grid';
import { readOnKey } from './unread';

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
function suggestedKeys(ui: Ui): string[] {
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
  const { dev, behind, worktree } = agent;
  const serving = dev ? ['>', '<'] : ui.state.data.project?.hasDev && worktree ? ['>'] : [];
  const updating = behind && !isBusy(agent.status) ? ['F'] : [];
  const search = queryOf(ui) ? ['n', 'esc'] : [];
  const byView = {
    grid: [
      ...(markedAgents(ui).length ? ['L', 'c', 'F'] : []),
      ...own.slice(0, 2),
      'tab',
      ...updating,
      ...own.slice(2),
      ...serving,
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
  return [...new Set(byView[browsing.of(ui).view].flatMap((key) => (key === 'y' ? ['y', 'Y'] : key)))];
}

const PLACES = { grid: GRID, conversation: OPEN_AGENT, review: REVIEW };

function summaryLine(ui: Ui, agent: FeedAgent, width: number): Line {
  const unsent = commentsOf(ui).length;
  const parts = [
    cardTitle(agent),
    remarks(agent),
    unsent > 0 && span(`✎ ${plural(unsent, 'comment')} to send`, 'warn'),
    workLine(agent.work, width >= 100 || (width >= 70 && !agent.check)),
    checkLine(agent),
    conflictLine(agent),
    !!agent.behind && span(`↓${agent.behind} behind ${shortRef(agent.base ?? 'HEAD')}`, 'accent'),
    agent.request !== null && span(`on #${agent.request}`, 'faint'),
    span(agent.harness, 'faint'),
    width >= 100 && span(agent.worktree ?? '', 'faint'),
    span(formatCost(agent)),
    tally(agent),
  ];
  return [gap(1), ...spaced(parts)];
}

function Agents({ ui, width, height }: ViewProps): ReactElement {
  const { view, selected } = browsing.of(ui);
  const agent = selectedAgent(ui);
  const loaded = ui.state.data.loading === 0;
  // From the moment that an agent is shown as selected, the selection follows it.
  useEffect(() => {
    if (view !== 'grid' && !agent) browsing.set(ui, { view: 'grid' });
    else if (loaded && agent && !isSameAgent(agent, selected)) browsing.set(ui, { selected: agent });
  }, [ui, view, agent, selected, loaded]);
  useFocus(ui.feed, 'focusWork', view === 'conversation' && agent ? { agents: [refTo(agent)] } : undefined);
  if (view === 'grid' || !agent) return <Grid ui={ui} width={width} height={height} />;
  const View = view === 'review' ? Review : OpenAgent;
  return (
    <>
      <Lines lines={[summaryLine(ui, agent, width)]} width={width} />
      {height > 3 && <View ui={ui} agent={agent} width={width} height={height - 1} />}
    </>
  );
}

function status(ui: Ui): Line {
  const { filter, filtering, order, view } = browsing.of(ui);
  if (view !== 'grid') return searchLine(ui);
  const room = Math.floor(ui.state.size.width / 3);
  const text = filtering ? (typedLines(filter, room, 1)[0] ?? []) : [span(textOf(filter), 'accent')];
  const count = span(` ${shownAgents(ui).length} of ${ui.state.data.agents.length}`, 'faint');
  return spaced([
    (filtering || textOf(filter) !== '') && [span('/', 'accent'), ...text, count],
    order !== ORDERS[0] && span(`by ${order.name}`, 'faint'),
  ]);
}

export const AGENTS: Screen = {
  title: 'Agents',
  places: [GRID, OPEN_AGENT, REVIEW, ACTIONS],
  active(ui): Place[] {
    const { view, filtering } = browsing.of(ui);
    if (view === 'grid' ? filtering : isTypingSearch(ui)) return [view === 'grid' ? FILTER : SEARCH];
    return [PLACES[view], ACTIONS];
  },
  View: Agents,
  legend: LEGEND,
  status,
  suggestedKeys,
  beforeKey: readOnKey,
};
