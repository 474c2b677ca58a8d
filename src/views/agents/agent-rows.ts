import type { FeedAgent } from '../../domain/feed';
import { formatCost } from '../../domain/usage';
import { markOf } from '../landing/marking';
import { outlookLine } from '../landing/outlook';
import { keeper } from '../parts/kept';
import { gap, type Line, pad, spaced, span, type Tone, widthOf } from '../parts/line';
import type { Ui } from '../ui';
import { ageOf, glyph, newsLine, remarks, statusWord, timelineCells, workLine } from './agent-lines';

interface Column {
  title: string;
  width: number;
  /** The narrowest row that has room for it beside the name. */
  from: number;
  right?: boolean;
  cell(agent: FeedAgent, ui: Ui): Line;
}

const count = (value: number, tone: Tone = 'plain'): Line => [span(String(value), value ? tone : 'faint')];

const COLUMNS: Column[] = [
  { title: 'STATUS', width: 7, from: 0, cell: (agent) => [statusWord(agent)] },
  { title: 'HARNESS', width: 8, from: 95, cell: ({ harness }) => [span(harness, 'faint')] },
  { title: 'TURNS', width: 5, from: 65, right: true, cell: ({ turns }) => count(turns) },
  { title: 'TOOLS', width: 5, from: 125, right: true, cell: ({ toolCalls }) => count(toolCalls) },
  { title: 'ERRORS', width: 6, from: 115, right: true, cell: ({ errors }) => count(errors, 'bad') },
  { title: 'COST', width: 8, from: 65, right: true, cell: (agent) => [span(formatCost(agent))] },
  { title: 'AGE', width: 4, from: 55, right: true, cell: (agent, ui) => [span(ageOf(agent, ui.state.now), 'faint')] },
  { title: 'WORK', width: 17, from: 105, cell: ({ work }) => workLine(work, false) },
  { title: 'TIMELINE', width: 20, from: 155, cell: (agent) => timelineCells(agent, 20) },
];

/** An agent that has not changed keeps its object, and most rows are the same from one frame to the next. */
const drawn = keeper<Line>();

interface ListLayout {
  heading: Line;
  row(agent: FeedAgent): Line;
}

/** Lays agents out one to a line, with the columns that fit. */
export function listLayout(ui: Ui, agents: readonly FeedAgent[], width: number): ListLayout {
  const longest = agents.reduce((most, { label }) => Math.max(most, label.length), 5);
  const nameWidth = Math.max(1, Math.min(longest + 2, 40, Math.floor(width * 0.55), width - 9));
  const columns = COLUMNS.filter(({ from }) => !from || width - nameWidth >= from - 10);
  const spaces = width < 60 ? 1 : 2;
  const aligned = (line: Line, { width: room, right }: Column): Line =>
    pad(right ? [gap(room - widthOf(line)), ...line] : line, room);
  const join = (name: Line, cell: (column: Column) => Line): Line =>
    spaced([pad(name, nameWidth), ...columns.map((column) => aligned(cell(column), column))], spaces);
  const draw = (agent: FeedAgent, mark: string): Line => {
    const cells = join([glyph(agent), gap(1), span(agent.label)], ({ cell }) => cell(agent, ui));
    const known = spaced([cells, mark !== '' && span(mark, 'special'), remarks(agent), outlookLine(agent)], spaces);
    return spaced([known, newsLine(agent, ui.settings.home, width - widthOf(known) - spaces)], spaces);
  };
  return {
    heading: join([span('  AGENT', 'faint')], ({ title }) => [span(title, 'faint')]),
    row(agent): Line {
      const mark = markOf(ui, agent);
      return drawn(agent, [width, nameWidth, mark, ageOf(agent, ui.state.now)], () => draw(agent, mark));
    },
  };
}
