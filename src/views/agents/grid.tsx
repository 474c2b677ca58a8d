import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import { isSameAgent } from '../../domain/agent';
import { type FeedAgent, labelOf } from '../../domain/feed';
import { needsPerson } from '../../domain/status';
import { listSome } from '../../domain/text';
import { Preview } from '../conversation/panes';
import { openAgent } from '../conversation/turns';
import { useFocus } from '../focus';
import { markOf } from '../landing/marking';
import { type Line, listRow, wrap } from '../parts/line';
import { useMouseArea } from '../parts/mouse';
import { inside, Lines, Pane } from '../parts/pane';
import { useList } from '../parts/scroll';
import { STATUS_TONES } from '../parts/status';
import { textOf } from '../parts/typing';
import type { Ui, ViewProps } from '../ui';
import { ageOf, cardAside, cardLines, cardTitle } from './agent-lines';
import { listLayout } from './agent-rows';
import { agentHere, browsing, refTo, selectedAgent, selectedIndex, shownAgents } from './fleet';
import { layoutOf, step } from './grid-keys';
import { CARD_HEIGHT, hasHeading } from './layout';

/** A click selects an agent, and a second one opens it. */
function click(ui: Ui, agent: FeedAgent | undefined): void {
  if (agent && isSameAgent(agent, selectedAgent(ui))) openAgent(ui, agent);
  else if (agent) browsing.set(ui, { selected: agent });
}

function useWorkOf(ui: Ui, onScreen: readonly FeedAgent[]): void {
  const agents = [...new Set([selectedAgent(ui) ?? [], onScreen].flat())].map(refTo);
  useFocus(ui.feed, 'focusWork', { agents });
}

interface CardProps {
  ui: Ui;
  agent: FeedAgent;
  mark: string;
  age: string;
  width: number;
  selected: boolean;
}

const Card = memo(({ ui, agent, mark, age, width, selected }: CardProps): ReactElement => {
  const size = { width, height: CARD_HEIGHT };
  const room = inside(size).width;
  const title = cardTitle(agent, mark);
  return (
    <Pane
      {...size}
      title={title}
      aside={cardAside(agent, title, room)}
      lines={cardLines(agent, age, ui.settings.home, room)}
      focused={selected}
      tone={needsPerson(agent.status) ? STATUS_TONES[agent.status] : 'faint'}
      mouse={{ click: () => click(ui, agent), wheel: (by) => step(ui, by) }}
    />
  );
});

function Cards({ ui, width, columns }: ViewProps & { columns: number }): ReactElement {
  const agents = shownAgents(ui);
  const selected = selectedIndex(ui);
  useWorkOf(ui, agents);
  const edge = (column: number): number => Math.round((column * width) / columns);
  const cards = agents.map((agent, at) => (
    <Card
      key={agent.label}
      ui={ui}
      agent={agent}
      mark={markOf(ui, agent)}
      age={ageOf(agent, ui.state.now)}
      width={edge((at % columns) + 1) - edge(at % columns)}
      selected={at === selected}
    />
  ));
  return (
    <Box flexWrap="wrap" flexShrink={0} width={width}>
      {cards}
    </Box>
  );
}

function Rows({ ui, width, height }: ViewProps): ReactElement {
  const agents = shownAgents(ui);
  const { heading, row } = listLayout(ui, agents, width - 2);
  const top =
    hasHeading({ width, height }) || (width >= 50 && height > agents.length) ? [listRow(heading, width, false)] : [];
  const room = height - top.length;
  const { first, lines } = useList(agents, selectedIndex(ui), { width, height: room }, row);
  const onScreen = agents.slice(first, first + room);
  useWorkOf(ui, onScreen);
  const box = useMouseArea({ click: (at) => click(ui, onScreen[at - top.length]), wheel: (by) => step(ui, by) });
  return (
    <Box ref={box} width={width} height={height} flexShrink={0} flexDirection="column">
      <Lines lines={[...top, ...lines]} width={width} />
    </Box>
  );
}

function emptyLines(ui: Ui, width: number): Line[] {
  const { agents, loading, trash } = ui.state.data;
  if (loading) return wrap('Reading the agents…', width, 'faint');
  if (agents.length) return wrap(`No agent matches “${textOf(browsing.of(ui).filter)}”. Esc clears the filter.`, width);
  const removed = trash.map((name) => labelOf(ui.state.data, agentHere(ui, name)));
  const start = ui.settings.harnesses().length
    ? 'Press n to start one.'
    : 'Open the dashboard inside a repo to start one.';
  return [
    ...wrap(trash.length ? 'No agents.' : 'No agents yet.', width, 'strong'),
    ...(trash.length ? wrap(`In the trash: ${listSome(removed, 3)}. H shows the history.`, width) : []),
    ...(ui.settings.readOnly ? [] : wrap(start, width)),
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
  const layout = layoutOf(ui);
  const previews = agent !== undefined && layout.height < height;
  useFocus(ui.feed, 'focus', previews ? undefined : null);
  if (!agent) {
    return (
      <Box width={width} height={height} alignItems="center" justifyContent="center">
        <Box flexDirection="column">
          <Lines lines={emptyLines(ui, width - 2).slice(0, height)} width={width} />
        </Box>
      </Box>
    );
  }
  return (
    <>
      {layout.columns ? (
        <Cards ui={ui} width={width} {...layout} />
      ) : (
        <Rows ui={ui} width={width} height={layout.height} />
      )}
      {previews && <Preview ui={ui} agent={agent} width={width} height={height - layout.height} />}
    </>
  );
}
