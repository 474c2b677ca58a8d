import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import { isSameAgent } from '../../domain/agent';
import { type FeedAgent, labelOf } from '../../domain/feed';
import { needsUser } from '../../domain/fleet';
import { needsPerson } from '../../domain/status';
import { listSome } from '../../domain/text';
import { replyHeight, replyOf } from '../conversation/conversation';
import { GOING_BACK } from '../conversation/going-back';
import { Preview } from '../conversation/panes';
import { openAgent } from '../conversation/turns';
import { bodySize } from '../frame';
import { movement, sideways } from '../keys';
import { markedAgents, marking, markOf } from '../landing/marking';
import { type Line, listRow, wrap } from '../parts/line';
import { useMouseArea } from '../parts/mouse';
import { inside, Lines, Pane, type Size } from '../parts/pane';
import { useList, within } from '../parts/scroll';
import { editingKeys, insert, type Typed, textOf, typed } from '../parts/typing';
import { questionHeight } from '../questions/question-blocks';
import { agentKey } from '../starting';
import { type Binding, type Place, type Ui, useFocus, type ViewProps } from '../ui';
import { ageOf, cardAside, cardLines, cardTitle, listLayout, STATUS_TONES } from './agent-lines';
import { agentHere, browsing, ORDERS, refTo, selectedAgent, selectedIndex, shownAgents } from './fleet';
import { readingsLine } from './readings';
import { isBeingRead } from './unread';

const CARD_HEIGHT = 5;
const CARD_WIDTH = { least: 38, most: 68 };
/** A conversation below the agents is worth this many rows, with its border. */
const LEAST_PREVIEW = 5;

interface GridLayout {
  /** How many cards stand side by side, or 0 where agents are one-line rows. */
  columns: number;
  /** The rows for the agents. The rest show the selected one's conversation. */
  height: number;
}

function hasHeading({ width, height }: Size): boolean {
  return width >= 50 && height > 3;
}

/** The rows that the selected agent's question, failure or reply needs. A reply gets at most half, as does a question that could never fit. */
function neededRows(ui: Ui): number {
  const [agent, size] = [selectedAgent(ui), bodySize(ui)];
  if (!agent || !(needsUser(agent) || isBeingRead(ui, agent))) return 0;
  const room = inside(size);
  const half = Math.floor(size.height / 2);
  const forQuestion = questionHeight(agent, room.width, size.height) + 2;
  const reply = isBeingRead(ui, agent) && replyOf(ui, agent, room.width);
  const forReply = reply ? Math.min(half, replyHeight(reply, room) + 2) : 0;
  return Math.max(LEAST_PREVIEW, forReply, forQuestion < size.height ? forQuestion : half);
}

/** Cards become rows before any agent is hidden. Only what needs the user takes room from the agents. */
function layoutOf(ui: Ui): GridLayout {
  const [size, count, needed] = [bodySize(ui), shownAgents(ui).length, neededRows(ui)];
  const { asList } = browsing.of(ui);
  const { width, height } = size;
  const most = Math.floor(width / CARD_WIDTH.least);
  const columns = Math.min(most, Math.max(count, Math.ceil(width / CARD_WIDTH.most)));
  const forCards = Math.ceil(count / columns) * CARD_HEIGHT;
  const leftByCards = height - forCards;
  if (!asList && width >= 50 && leftByCards >= Math.max(LEAST_PREVIEW + 1, needed))
    return { columns, height: forCards };
  const forRows = Math.min(count + Number(hasHeading(size)), Math.max(1, height - needed));
  return { columns: 0, height: height - forRows < Math.min(LEAST_PREVIEW, needed || height) ? height : forRows };
}

function step(ui: Ui, by: number): void {
  const agents = shownAgents(ui);
  browsing.set(ui, { selected: agents[within(selectedIndex(ui) + by, agents.length - 1)] });
}

/** Where all cards stand in one row, up and down go along it. */
function stepRows(ui: Ui, by: number): void {
  const { columns } = layoutOf(ui);
  step(ui, by * (shownAgents(ui).length > columns ? columns || 1 : 1));
}

function page(ui: Ui): number {
  const { columns, height } = layoutOf(ui);
  return Math.floor(height / (columns ? CARD_HEIGHT : 1));
}

function changeFilter(ui: Ui, edit: (text: Typed) => Typed): void {
  const filter = edit(browsing.of(ui).filter);
  const named = ui.state.data.agents.find(({ label }) => label === textOf(filter));
  browsing.set(ui, named ? { filter, selected: named } : { filter });
}

function clearFilter(ui: Ui): void {
  browsing.set(ui, { selected: selectedAgent(ui), filter: typed(''), filtering: false });
}

const MARK: Binding = agentKey({
  keys: [' '],
  help: 'Mark the agent, to land or compare several; or take its mark away',
  reads: true,
  run(ui, agent): void {
    const others = markedAgents(ui).filter((marked) => !isSameAgent(marked, agent));
    marking.set(ui, { agents: markOf(ui, agent) ? others : [...others, agent] });
  },
});

export const FILTER: Place = {
  title: 'In the filter',
  type: (ui, text) => changeFilter(ui, insert(text)),
  bindings: [
    { keys: ['enter'], label: 'keep filter', help: 'Keep it', run: (ui) => browsing.set(ui, { filtering: false }) },
    { keys: ['down', 'up'], help: 'Move down, up', run: (ui, key) => step(ui, key === 'up' ? -1 : 1) },
    ...editingKeys(changeFilter),
    { keys: ['esc'], label: 'clear', help: 'Clear it', run: clearFilter },
  ],
};

export const GRID: Place = {
  title: 'In the grid',
  bindings: [
    ...movement(page, stepRows),
    sideways('Move right, left', step),
    agentKey({ keys: ['enter'], label: 'open', help: "Open the agent's conversation", reads: true, run: openAgent }),
    ...GOING_BACK,
    MARK,
    {
      keys: ['/'],
      label: 'filter',
      help: 'Filter by name, status or harness; Enter keeps it',
      run: (ui) => browsing.set(ui, { selected: selectedAgent(ui), filter: typed(''), filtering: true }),
    },
    {
      keys: ['esc'],
      help: 'Clear the filter and the marks',
      run(ui): void {
        clearFilter(ui);
        marking.reset(ui, {});
      },
    },
    {
      keys: ['s'],
      help: `Sort: ${ORDERS.map(({ name }) => name).join(', ')}`,
      run: (ui) => browsing.set(ui, { order: ORDERS[ORDERS.indexOf(browsing.of(ui).order) + 1] ?? ORDERS[0] }),
    },
    { keys: ['v'], help: 'Grid or list', run: (ui) => browsing.set(ui, { asList: !browsing.of(ui).asList }) },
  ],
};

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
      below={readingsLine(agent, room)}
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
