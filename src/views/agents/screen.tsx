import { type ReactElement, useEffect } from 'react';
import type { AgentView } from '../../domain/agent';
import { formatCost } from '../../domain/usage';
import type { Place } from '../keys';
import { gap, type Line, spaced, span } from '../parts/line';
import { Lines } from '../parts/pane';
import { textOf, typedLines } from '../parts/typing';
import type { Screen, Ui, ViewProps } from '../ui';
import { ACTIONS } from './action-keys';
import { detailOf, glyph, LEGEND, remarks, statusWord, tally } from './agent-lines';
import { browsing, ORDERS, selectedAgent, shownAgents } from './fleet';
import { Grid } from './grid';
import { FILTER, GRID } from './grid-keys';
import { AgentPanes } from './panes';
import { OPEN_AGENT } from './turn-keys';

function summaryLine(agent: AgentView, width: number): Line {
  const { name, harness, worktree } = agent;
  const facts = [span(harness, 'faint'), width >= 100 && span(worktree ?? '', 'faint'), tally(agent)];
  const parts = [
    [glyph(agent), gap(1), span(name, 'strong')],
    statusWord(agent),
    remarks(agent),
    ...(width >= 70 ? [...facts, span(formatCost(agent))] : []),
    detailOf(agent),
  ];
  return [gap(1), ...spaced(parts)];
}

function Agents({ ui, width, height }: ViewProps): ReactElement {
  const { open, selected } = browsing.of(ui);
  const agent = selectedAgent(ui);
  const loaded = ui.state.data.unread === 0;
  // From the moment that an agent is shown as selected, the selection follows it.
  useEffect(() => {
    if (open && !agent) browsing.set(ui, { open: false });
    else if (loaded && agent && agent.name !== selected) browsing.set(ui, { selected: agent.name });
  }, [ui, open, agent, selected, loaded]);
  if (!open || !agent) return <Grid ui={ui} width={width} height={height} />;
  return (
    <>
      <Lines lines={[summaryLine(agent, width)]} width={width} />
      {height > 3 && <AgentPanes ui={ui} agent={agent} width={width} height={height - 1} />}
    </>
  );
}

function status(ui: Ui): Line {
  const { filter, filtering, order, open } = browsing.of(ui);
  if (open) return [];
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
  places: [GRID, OPEN_AGENT, ACTIONS],
  active(ui): Place[] {
    const { open, filtering } = browsing.of(ui);
    return filtering ? [FILTER] : [open ? OPEN_AGENT : GRID, ACTIONS];
  },
  View: Agents,
  legend: LEGEND,
  status,
};
