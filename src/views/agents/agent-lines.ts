import type { AgentView } from '../../domain/agent';
import { STATUS_GLYPHS } from '../../domain/fleet';
import { isBusy, needsPerson } from '../../domain/status';
import { formatDuration, oneLine, plural } from '../../domain/text';
import { formatCost } from '../../domain/usage';
import { gap, type Line, pad, type Span, spaced, span, spread, type Tone, widthOf } from '../parts/line';
import { STATUS_TONES } from '../parts/status';

const BARS = '▁▂▃▄▅▆▆▇▇▇';
const MARKS: Record<string, [glyph: string, tone: Tone]> = {
  '!': ['!', 'bad'],
  r: ['↶', 'special'],
  b: ['Y', 'accent'],
};

export const LEGEND = [
  'One cell of a timeline is one turn:',
  '▁▃▇  few or many tools',
  '!    an error',
  '↶    a rollback or its undo',
  'Y    a branch',
  '▸    the turn under way',
];

export function glyph({ status }: AgentView): Span {
  return span(STATUS_GLYPHS[status], STATUS_TONES[status]);
}

/** An agent at rest is not counted in seconds, which would redraw the screen for nothing. */
export function ageOf({ status, since, lastActivity }: AgentView, now: number): string {
  const from = status === 'waiting' ? since : lastActivity;
  if (!from) return '';
  return isBusy(status) || now - from >= 60_000 ? formatDuration(now - from) : 'now';
}

export function changeCounts({ added, removed }: { added: number; removed: number }): Line {
  return spaced([added > 0 && span(`+${added}`, 'good'), removed > 0 && span(`−${removed}`, 'bad')], 1);
}

function timelineCells({ cells, inTurn, status }: AgentView, width: number): Line {
  const resting = status === 'done' || status === 'stopped';
  const shown = cells.slice(Math.max(0, cells.length - width + Number(inTurn)));
  const runs = (shown.match(/\d+|\D/g) ?? []).map((run): Span => {
    const [text, tone] = MARKS[run] ?? [run.replace(/\d/g, (tools) => BARS.charAt(Number(tools))), 'accent'];
    return { text, tone: resting && !MARKS[run] ? 'faint' : tone, width: run.length };
  });
  return inTurn ? [...runs, span(status === 'running' ? '▸' : STATUS_GLYPHS[status], STATUS_TONES[status])] : runs;
}

/** What is out of the ordinary about an agent, most pressing first. */
export function remarks(agent: AgentView): Line {
  const { recording, recordingError, queued, pauseAsked, status, skippedLines } = agent;
  return spaced([
    !recording && span('recording off', 'warn'),
    recordingError !== null && span(`recording failed: ${oneLine(recordingError)}`, 'bad'),
    pauseAsked && status !== 'paused' && span('pausing', 'special'),
    queued > 0 && span(`${queued} queued`, 'accent'),
    skippedLines > 0 && span(`${plural(skippedLines, 'bad line')} skipped`, 'warn'),
  ]);
}

export function detailOf({ status, detail }: AgentView): Span {
  return span(oneLine(detail, 200), needsPerson(status) || status === 'running' ? 'plain' : 'faint');
}

export function statusWord({ status }: AgentView): Span {
  return span(status, STATUS_TONES[status]);
}

export function tally({ toolCalls, errors }: AgentView): Line {
  return spaced([span(plural(toolCalls, 'tool'), 'faint'), errors > 0 && span(plural(errors, 'error'), 'bad')]);
}

export function cardLines(agent: AgentView, age: string, width: number): Line[] {
  const { lastCommit: last, turns } = agent;
  const commit = last ? [span(last.commit.slice(0, 7), 'faint'), span(` turn ${last.turn}`, 'faint')] : [];
  const history = last ? spaced([commit, changeCounts(last)]) : [span(plural(turns, 'turn'), 'faint')];
  const unusual = remarks(agent);
  return [
    spread(spaced([statusWord(agent), detailOf(agent)]), [span(age, 'faint')], width),
    timelineCells(agent, width),
    unusual.length ? unusual : history,
    spread(tally(agent), [span(formatCost(agent))], width),
  ];
}

interface Column {
  title: string;
  width: number;
  /** The narrowest row that has room for it beside the name. */
  from: number;
  right?: boolean;
  cell(agent: AgentView, now: number): Line;
}

const count = (value: number, tone: Tone = 'plain'): Line => [span(String(value), value ? tone : 'faint')];

const COLUMNS: Column[] = [
  { title: 'STATUS', width: 7, from: 0, cell: (agent) => [statusWord(agent)] },
  { title: 'HARNESS', width: 8, from: 85, cell: ({ harness }) => [span(harness, 'faint')] },
  { title: 'TURNS', width: 5, from: 45, right: true, cell: ({ turns }) => count(turns) },
  { title: 'TOOLS', width: 5, from: 95, right: true, cell: ({ toolCalls }) => count(toolCalls) },
  { title: 'ERRORS', width: 6, from: 95, right: true, cell: ({ errors }) => count(errors, 'bad') },
  { title: 'COST', width: 8, from: 55, right: true, cell: (agent) => [span(formatCost(agent))] },
  { title: 'AGE', width: 4, from: 45, right: true, cell: (agent, now) => [span(ageOf(agent, now), 'faint')] },
  { title: 'TIMELINE', width: 20, from: 125, cell: (agent) => timelineCells(agent, 20) },
];

/** Lays agents out one to a line, with the columns that fit. */
export function listLayout(agents: readonly AgentView[], width: number, now: number): ListLayout {
  const longest = agents.reduce((most, { name }) => Math.max(most, name.length), 5);
  const nameWidth = Math.max(1, Math.min(longest + 2, 40, Math.floor(width * 0.55), width - 9));
  const columns = COLUMNS.filter(({ from }) => !from || width - nameWidth >= from - 10);
  const spaces = width < 60 ? 1 : 2;
  const aligned = (line: Line, { width: room, right }: Column): Line =>
    pad(right ? [gap(room - widthOf(line)), ...line] : line, room);
  const join = (name: Line, cell: (column: Column) => Line, rest: Line): Line =>
    spaced([pad(name, nameWidth), ...columns.map((column) => aligned(cell(column), column)), rest], spaces);
  return {
    heading: join([span('  AGENT', 'faint')], ({ title }) => [span(title, 'faint')], []),
    row: (agent) =>
      join(
        [glyph(agent), gap(1), span(agent.name)],
        ({ cell }) => cell(agent, now),
        spaced([remarks(agent), detailOf(agent)]),
      ),
  };
}

interface ListLayout {
  heading: Line;
  row(agent: AgentView): Line;
}
