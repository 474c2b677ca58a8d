import { Box } from 'ink';
import type { ReactElement } from 'react';
import { isSameAgent } from '../../domain/agent';
import type { FeedAgent, LogLine } from '../../domain/feed';
import { needsPerson } from '../../domain/status';
import { refTo } from '../agents/fleet';
import { readingsLine } from '../agents/readings';
import { isBeingRead, useFailuresOnScreen, useReplyOnScreen } from '../agents/unread';
import { type Page, type PlacedLine, pageAt, startOf } from '../parts/document';
import { gap, type Line, marked, spaced, span } from '../parts/line';
import { inside, Pane, type Size } from '../parts/pane';
import { WHEEL_LINES, windowAt } from '../parts/scroll';
import { useQuestionOnScreen } from '../questions/on-screen';
import { queryOf } from '../search';
import { useFocus, type ViewProps } from '../ui';
import { conversationOf, holds, pageWithReply, replyOf } from './conversation';
import { detailOf, turnTitle } from './detail';
import { currentPage, scrollCommits, scrollConversation, scrollDetail, selectSection } from './keys';
import { MARK_WIDTH, openAgent, outlineOf, type PaneName, paneSizes, reading, sectionOf, selectedTurn } from './turns';

/** The log is read in steps of this many commits, as it is scrolled. */
const LOG_STEP = 200;

interface AgentProps extends ViewProps {
  agent: FeedAgent;
}

interface PaneProps extends AgentProps {
  focused: boolean;
}

function more({ isLast }: Page): Line {
  return isLast ? [] : [span('more ↓', 'faint')];
}

/**
 * The page of the conversation to draw, and what the user has then seen. Below the grid a reply is read only if all of it
 * fits. An open conversation can be scrolled, so there its end is enough.
 */
function usePage({ ui, agent }: AgentProps, room: Size, isOpen: boolean): Page {
  const reply = isBeingRead(ui, agent) ? replyOf(ui, agent, room.width) : undefined;
  const leadsWithReply = reply && !needsPerson(agent.status) && !agent.failedActions;
  const preview = (): Page =>
    leadsWithReply ? pageWithReply(reply, room) : pageAt(conversationOf(ui, agent), null, room);
  const page = isOpen ? currentPage(ui, room) : preview();
  const isInView = !ui.state.dialog && room.height > 0 && outlineOf(ui).shown !== null;
  // A transcript may lack the reply that the log names, which would then stay unread for good.
  const showsReply = reply
    ? holds(page, reply.end) && (isOpen || holds(page, reply.start))
    : isOpen && page.isLast && outlineOf(ui).turns.at(-1)?.turn === agent.turn;
  useQuestionOnScreen(ui, agent, page.isLast ? room : null);
  useReplyOnScreen(ui, agent, isInView && showsReply, isOpen);
  useFailuresOnScreen(ui, agent, isInView && isOpen && page.isLast);
  return page;
}

function withSelection(rows: readonly PlacedLine[], section: number): Line[] {
  const first = rows.find(({ at, line }) => at.section === section && line.length > 0);
  return rows.map((row) => {
    const isSelected = row.at.section === section && row.line.length > 0;
    return [isSelected ? span(row === first ? '▸ ' : '│ ', 'accent') : gap(MARK_WIDTH), ...row.line];
  });
}

function Conversation(props: PaneProps): ReactElement {
  const { ui, agent, focused, width, height } = props;
  const room = inside(props);
  const page = usePage(props, { ...room, width: room.width - MARK_WIDTH }, true);
  const lines = withSelection(page.rows, sectionOf(outlineOf(ui), reading.of(ui).turn));
  const click = (row: number): void => {
    reading.set(ui, { pane: 'conversation' });
    const at = page.rows[row - 1]?.at;
    if (at) selectSection(ui, at.section);
  };
  return (
    <Pane
      {...{ width, height, focused }}
      title="Conversation"
      below={readingsLine(agent, room.width)}
      aside={more(page)}
      lines={lines.map((line) => marked(line, queryOf(ui)))}
      mouse={{ click, wheel: (by) => scrollConversation(ui, by * WHEEL_LINES) }}
    />
  );
}

function Detail({ ui, agent, ...pane }: PaneProps): ReactElement {
  const page = pageAt(detailOf(ui, agent), reading.of(ui).detail ?? startOf(0), inside(pane));
  return (
    <Pane
      {...pane}
      title={turnTitle(selectedTurn(ui))}
      aside={more(page)}
      lines={page.rows.map(({ line }) => marked(line, queryOf(ui)))}
      mouse={{ click: () => reading.set(ui, { pane: 'detail' }), wheel: (by) => scrollDetail(ui, by * WHEEL_LINES) }}
    />
  );
}

function logLine({ graph, commit, refs, subject }: LogLine): Line {
  const branches = refs !== '' && span(`(${refs.replace('HEAD -> ', '')})`, 'accent');
  const tone = /:(turn-\d+|start)\]/.test(subject) || !subject.startsWith('[') ? 'plain' : 'special';
  return [span(graph + commit, 'faint'), gap(1), ...spaced([branches, span(subject, tone)], 1)];
}

function Commits({ ui, agent, ...pane }: PaneProps): ReactElement {
  const { log, shown } = ui.state.data;
  const commits = (isSameAgent(shown?.agent, agent) && log) || [];
  const { lines, aside } = windowAt(commits, reading.of(ui).commits, inside(pane).height, logLine);
  const none = [[span(agent.hasRepo ? '' : 'This agent has no repo of its own.', 'faint')]];
  return (
    <Pane
      {...pane}
      title="Commits"
      aside={aside}
      lines={lines.length ? lines : none}
      mouse={{ wheel: (by) => scrollCommits(ui, by * WHEEL_LINES) }}
    />
  );
}

/** An agent's conversation, and beside it the selected turn or the commit log. */
export function OpenAgent({ ui, agent, ...size }: AgentProps): ReactElement {
  const { pane, commits } = reading.of(ui);
  const sizes = paneSizes(size, pane);
  const turn = (sizes.detail && selectedTurn(ui)?.turn) ?? null;
  const wanted = sizes.commits ? Math.ceil((commits + size.height * 2) / LOG_STEP) * LOG_STEP : 0;
  useFocus(ui.feed, 'focus', { agent: refTo(agent), turn, commits: wanted, whole: 'soon' });
  const props = (own: PaneName): Omit<PaneProps, keyof Size> => ({
    ui,
    agent,
    focused: pane === own && !ui.state.dialog,
  });
  return (
    <Box>
      {sizes.conversation && <Conversation {...props('conversation')} {...sizes.conversation} />}
      {sizes.detail && <Detail {...props('detail')} {...sizes.detail} />}
      {sizes.commits && <Commits {...props('commits')} {...sizes.commits} />}
    </Box>
  );
}

/** The end of the selected agent's conversation, below the grid. */
export function Preview(props: AgentProps): ReactElement {
  const { ui, agent, width, height } = props;
  useFocus(ui.feed, 'focus', { agent: refTo(agent), turn: null, commits: 0 });
  const page = usePage(props, inside(props), false);
  const open = (): void => openAgent(ui, agent);
  return (
    <Pane
      {...{ width, height }}
      title={agent.label}
      below={readingsLine(agent, inside(props).width)}
      aside={more(page)}
      tone={agent.status === 'waiting' ? 'warn' : 'faint'}
      lines={page.rows.map(({ line }) => line)}
      mouse={{ click: open, wheel: (by) => by < 0 && open() }}
    />
  );
}
