import { Box } from 'ink';
import { type ReactElement, useEffect } from 'react';
import type { AgentView } from '../../domain/agent';
import { listRow, span } from '../parts/line';
import { inside, Pane } from '../parts/pane';
import { position, useWindow, within } from '../parts/scroll';
import type { ViewProps } from '../ui';
import { browsing } from './fleet';
import { paneSizes } from './layout';
import { entryLine, logLine, turnDetail, turnTitle } from './turn-lines';
import { outlineOf, type PaneName, reading, selectedTurn } from './turns';

/** The log is read in steps of this many commits, as it is scrolled. */
const LOG_STEP = 200;

interface AgentProps extends ViewProps {
  agent: AgentView;
}

interface PaneProps extends AgentProps {
  focused: boolean;
  scrolled: number;
}

function Turns({ ui, agent, focused, scrolled: _, ...size }: PaneProps): ReactElement {
  const outline = outlineOf(ui);
  const { entries } = outline;
  const turn = selectedTurn(ui);
  const room = inside(size);
  const selected = turn ? entries.findLastIndex((entry) => entry.kind === 'turn' && entry.turn === turn) : 0;
  // While it follows the agent, whatever came after the selected turn is worth seeing too.
  const follows = turn === outline.turns.at(-1) || !browsing.of(ui).open;
  const anchor = follows ? Math.min(entries.length - 1, selected + room.height - 3) : selected;
  const first = useWindow(Math.max(selected, anchor), entries.length, room.height);
  const lines = entries
    .slice(first, first + room.height)
    .map((entry, row) =>
      listRow(entryLine(entry, outline, agent, room.width - 2), room.width, first + row === selected, focused),
    );
  const title = [span('Turns', 'strong'), span(browsing.of(ui).open ? '' : ` of ${agent.name}`)];
  const aside = entries.length > room.height ? [span(`${outline.turns.length} in all`, 'faint')] : [];
  return <Pane {...size} title={title} aside={aside} lines={lines} focused={focused} />;
}

function Detail({ ui, agent, focused, scrolled, ...size }: PaneProps): ReactElement {
  const turn = selectedTurn(ui);
  const room = inside(size);
  const detail = turnDetail(agent, turn, ui.state.data.patch, room.width);
  const first = within(scrolled, detail.count - room.height);
  const aside = position(first, room.height, detail.count);
  return (
    <Pane {...size} title={turnTitle(turn)} aside={aside} lines={detail.slice(first, room.height)} focused={focused} />
  );
}

function Commits({ ui, agent, focused, scrolled, ...size }: PaneProps): ReactElement {
  const { log, shown } = ui.state.data;
  const room = inside(size);
  const commits = (shown?.agent === agent.name && log) || [];
  const first = within(scrolled, commits.length - room.height);
  const lines = commits.slice(first, first + room.height).map(logLine);
  const none = [[span(agent.hasRepo ? '' : 'This agent has no repo of its own.', 'faint')]];
  return <Pane {...size} title={[span('Commits', 'strong')]} lines={lines.length ? lines : none} focused={focused} />;
}

/** An agent's turns, the selected turn and the commit log. Below the grid they show its last change. */
export function AgentPanes({ ui, agent, ...size }: AgentProps): ReactElement {
  const { open } = browsing.of(ui);
  const { pane, detail, commits } = open ? reading.of(ui) : { pane: 'turns' as const, detail: 0, commits: 0 };
  const sizes = paneSizes(size, pane);
  const turn = (sizes.detail && selectedTurn(ui)?.turn) ?? null;
  const wanted = sizes.commits ? Math.ceil((commits + size.height * 2) / LOG_STEP) * LOG_STEP : 0;
  useEffect(() => ui.feed.focus({ agent: agent.name, turn, commits: wanted }), [ui, agent.name, turn, wanted]);
  const props = (name: PaneName, scrolled: number): Omit<PaneProps, 'width' | 'height'> => ({
    ui,
    agent,
    scrolled,
    focused: open && pane === name && !ui.state.dialog,
  });
  const stacked = Object.values(sizes).some(({ width }) => width === size.width);
  return (
    <Box flexDirection={stacked ? 'column' : 'row'}>
      <Box flexDirection="column">
        {sizes.turns && <Turns key={agent.name} {...props('turns', 0)} {...sizes.turns} />}
        {sizes.commits && <Commits {...props('commits', commits)} {...sizes.commits} />}
      </Box>
      {sizes.detail && <Detail {...props('detail', detail)} {...sizes.detail} />}
    </Box>
  );
}
