import { Box } from 'ink';
import { memo, type ReactElement, useEffect } from 'react';
import type { AgentView } from '../../domain/agent';
import { needsPerson } from '../../domain/status';
import { listSome } from '../../domain/text';
import { gap, type Line, listRow, span, wrap } from '../parts/line';
import { inside, Lines, Pane } from '../parts/pane';
import { position, useWindow } from '../parts/scroll';
import { STATUS_TONES } from '../parts/status';
import { textOf } from '../parts/typing';
import type { Ui, ViewProps } from '../ui';
import { ageOf, cardLines, glyph, listLayout } from './agent-lines';
import { browsing, selectedAgent, selectedIndex, shownAgents } from './fleet';
import { CARD_HEIGHT, gridColumns } from './layout';
import { AgentPanes } from './panes';

/** With this many rows to spare, the selected agent's turns show below the others. */
const PREVIEW_FROM = 9;

interface CardProps {
  agent: AgentView;
  age: string;
  width: number;
  selected: boolean;
}

const Card = memo(({ agent, age, width, selected }: CardProps): ReactElement => {
  const size = { width, height: CARD_HEIGHT };
  return (
    <Pane
      {...size}
      title={[glyph(agent), gap(1), span(agent.name, 'strong')]}
      aside={[span(agent.turn === null ? agent.harness : `${agent.harness} · T${agent.turn}`, 'faint')]}
      lines={cardLines(agent, age, inside(size).width)}
      focused={selected}
      tone={needsPerson(agent.status) ? STATUS_TONES[agent.status] : 'faint'}
    />
  );
});

function Cards({ ui, width, height, columns }: ViewProps & { columns: number }): ReactElement {
  const agents = shownAgents(ui);
  const selected = selectedIndex(ui);
  const rows = Math.floor(height / CARD_HEIGHT);
  const first = useWindow(Math.floor(selected / columns), Math.ceil(agents.length / columns), rows) * columns;
  const edge = (column: number): number => Math.round((column * width) / columns);
  const cards = agents
    .slice(first, first + rows * columns)
    .map((agent, at) => (
      <Card
        key={agent.name}
        agent={agent}
        age={ageOf(agent, ui.state.now)}
        width={edge((at % columns) + 1) - edge(at % columns)}
        selected={first + at === selected}
      />
    ));
  const more = height % CARD_HEIGHT ? position(first, rows * columns, agents.length) : [];
  return (
    <>
      <Box flexWrap="wrap" flexShrink={0} width={width}>
        {cards}
      </Box>
      {more.length > 0 && <Lines lines={[[gap(1), ...more]]} width={width} />}
    </>
  );
}

function Rows({ ui, width, height }: ViewProps): ReactElement {
  const agents = shownAgents(ui);
  const selected = selectedIndex(ui);
  const { heading, row } = listLayout(agents, width - 2, ui.state.now);
  const top = width >= 50 && height > 3 ? [listRow(heading, width, false)] : [];
  const room = height - top.length;
  const first = useWindow(selected, agents.length, room);
  const rows = agents
    .slice(first, first + room)
    .map((agent, at) => listRow(row(agent), width, first + at === selected));
  return <Lines lines={[...top, ...rows]} width={width} />;
}

function emptyLines(ui: Ui, width: number): Line[] {
  const { agents, unread } = ui.state.data;
  if (unread) return wrap('Reading the agents…', width, 'faint');
  if (agents.length) return wrap(`No agent matches “${textOf(browsing.of(ui).filter)}”. Esc clears the filter.`, width);
  const { trash } = ui.state.data;
  return [
    ...wrap(trash.length ? 'No agents.' : 'No agents yet.', width, 'strong'),
    ...(trash.length ? wrap(`In the trash: ${listSome(trash, 3)}. H shows the history.`, width) : []),
    ...(ui.settings.readOnly ? [] : wrap('Press n to start one.', width)),
    [],
    ...wrap('To record the agents that you start by hand, run:', width, 'faint'),
    ...wrap('mission-control setup', width, 'accent'),
    [],
    ...wrap('To look around with scripted agents:', width, 'faint'),
    ...wrap('mission-control demo', width, 'accent'),
  ];
}

export function Grid({ ui, width, height }: ViewProps): ReactElement {
  const agent = selectedAgent(ui);
  const count = shownAgents(ui).length;
  const columns = gridColumns({ width, height }, count, browsing.of(ui).asList);
  const spare = height - (columns ? Math.ceil(count / columns) * CARD_HEIGHT : count + 1);
  const previews = agent !== undefined && spare >= PREVIEW_FROM && width >= 50;
  useEffect(() => {
    if (!previews) ui.feed.focus(null);
  }, [ui, previews]);
  if (!agent) {
    return (
      <Box width={width} height={height} alignItems="center" justifyContent="center">
        <Box flexDirection="column">
          <Lines lines={emptyLines(ui, width - 2).slice(0, height)} width={width} />
        </Box>
      </Box>
    );
  }
  const props = { ui, width, height };
  return (
    <>
      {columns ? <Cards {...props} columns={columns} /> : <Rows {...props} />}
      {previews && <AgentPanes {...props} agent={agent} height={spare} />}
    </>
  );
}
