import { isNearlyFull } from '../../domain/context-use';
import type { DevView } from '../../domain/dev-server';
import type { FeedAgent } from '../../domain/feed';
import { needsUser, STATUS_GLYPHS, showsAsUnread, UNREAD_GLYPH } from '../../domain/fleet';
import type { WorkSummary } from '../../domain/review';
import { isBusy, needsPerson, type Status } from '../../domain/status';
import { formatDuration, lastWords, oneLine, plural, visible } from '../../domain/text';
import { toolSubject } from '../../domain/tools';
import { formatCost } from '../../domain/usage';
import { limitText } from '../../domain/usage-limit';
import { markOf } from '../landing/marking';
import { outlookLine } from '../landing/outlook';
import { keeper } from '../parts/kept';
import { clip, gap, type Line, pad, type Span, spaced, span, spread, type Tone, widthOf } from '../parts/line';
import { subjectLine, withShortPaths } from '../parts/paths';
import type { Ui } from '../ui';
import { contextSpan, modelSpan, modeSpan } from './readings';

export const STATUS_TONES: Record<Status, Tone> = {
  pending: 'accent',
  running: 'good',
  waiting: 'warn',
  idle: 'plain',
  paused: 'special',
  done: 'faint',
  error: 'bad',
  stopped: 'faint',
  crashed: 'bad',
  unknown: 'warn',
};

const BARS = '▁▂▃▄▅▆▆▇▇▇';
/** The timeline marks errors too, so their count gives way to it. */
const LEAST_CELLS = 5;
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
  '',
  '✉    a reply that you have not read',
  '!    before a name: an action on it failed',
  '✓ ✗  its checks pass, or fail',
  '↓3   its base has three commits that it lacks',
  '⚠ 2  its work conflicts with two others',
  '% ⚠  its context is nearly full',
  '↻3h  a quota resets in three hours',
];

function glyph(agent: FeedAgent): Span {
  const { status, failedActions } = agent;
  if (failedActions && !needsPerson(status)) return span('!', 'bad');
  return showsAsUnread(agent) ? span(UNREAD_GLYPH, 'accent') : span(STATUS_GLYPHS[status], STATUS_TONES[status]);
}

/** An agent at rest is not counted in seconds, which would redraw the screen for nothing. */
export function ageOf({ status, since, lastActivity }: FeedAgent, now: number): string {
  const from = status === 'waiting' ? since : lastActivity;
  if (!from) return '';
  return isBusy(status) || now - from >= 60_000 ? formatDuration(now - from) : 'now';
}

export function changeCounts({ added, removed }: { added: number; removed: number }): Line {
  return spaced([added > 0 && span(`+${added}`, 'good'), removed > 0 && span(`−${removed}`, 'bad')], 1);
}

function timelineCells({ cells, inTurn, status }: FeedAgent, width: number): Line {
  const resting = status === 'done' || status === 'stopped';
  const shown = cells.slice(Math.max(0, cells.length - width + Number(inTurn)));
  const runs = (shown.match(/\d+|\D/g) ?? []).map((run): Span => {
    const [text, tone] = MARKS[run] ?? [run.replace(/\d/g, (tools) => BARS.charAt(Number(tools))), 'accent'];
    return { text, tone: resting && !MARKS[run] ? 'faint' : tone, width: run.length };
  });
  return inTurn ? [...runs, span(status === 'running' ? '▸' : STATUS_GLYPHS[status], STATUS_TONES[status])] : runs;
}

function serverSpan({ state, address }: DevView): Span {
  if (state === 'failed') return span('✗ server ended', 'bad');
  return address
    ? span(oneLine(address, 60), state === 'running' ? 'good' : 'faint')
    : span('server starting', 'faint');
}

/** What is out of the ordinary about an agent, most pressing first. */
export function remarks(agent: FeedAgent): Line {
  const { recording, recordingError, queued, pauseAsked, status, skippedLines, failedActions = [], dev } = agent;
  return spaced([
    ...failedActions.map(({ action }) => span(`✗ ${action} failed`, 'bad')),
    !recording && span('recording off', 'warn'),
    recordingError !== null && span(`recording failed: ${oneLine(recordingError)}`, 'bad'),
    pauseAsked && status !== 'paused' && span('pausing', 'special'),
    queued > 0 && span(`${queued} queued`, 'accent'),
    dev !== null && serverSpan(dev),
    skippedLines > 0 && span(`${plural(skippedLines, 'bad line')} skipped`, 'warn'),
  ]);
}

function statusWord({ status }: FeedAgent): Span {
  return span(status, STATUS_TONES[status]);
}

export function tally({ toolCalls, errors }: FeedAgent): Line {
  return spaced([span(plural(toolCalls, 'tool'), 'faint'), errors > 0 && span(plural(errors, 'error'), 'bad')]);
}

/** The end of a reply, where its question would be, with as many words as fit. */
function replyLine(reply: string, width: number, tone: Tone): Line {
  const words = reply.replace(/\*\*|`+/g, '');
  let line = [span(lastWords(words, Math.max(2, width)), tone)];
  // Wide characters take two columns each.
  for (let count = width; widthOf(line) > width && count > 2; count -= Math.ceil((widthOf(line) - width) / 2))
    line = [span(lastWords(words, count), tone)];
  return line;
}

/** What it needs, is doing, or said last. */
function newsLine(agent: FeedAgent, home: string, width: number): Line {
  const { status, detail, question, replyEnd } = agent;
  const short = (text: string): string => oneLine(visible(withShortPaths(text.slice(0, 1000), agent, home)), 200);
  const tone = needsUser(agent) || status === 'running' ? 'plain' : 'faint';
  if (agent.limit) return clip([span(limitText(agent.limit, agent.lastActivity), 'warn')], width);
  const subject = question?.kind === 'permission' && toolSubject(question.input);
  const [, tool, rest = ''] = /^(\S+) (.+)/s.exec(subject ? `Allow? ${subject}` : detail) ?? [];
  if (tool && (subject || status === 'running')) {
    const lead = span(`${tool} `, subject ? 'warn' : 'accent');
    return [lead, ...subjectLine(short(rest), width - lead.width)];
  }
  if (replyEnd && !agent.waitsFor.length && (status === 'idle' || status === 'done'))
    return replyLine(replyEnd, width, tone);
  return clip([span(short(question?.text ?? detail), tone)], width);
}

/** The size of an agent's work, and whether it is merged. */
export function workLine(work: WorkSummary | undefined, inFull: boolean): Line {
  if (!work?.files) return [];
  const { files, unmerged } = work;
  const counts = changeCounts(work);
  const size =
    inFull || !counts.length ? span(`${counts.length ? 'in ' : ''}${plural(files, 'file')}`, 'faint') : false;
  const state = unmerged === 0 ? span('merged', 'good') : inFull && unmerged !== null && span('not merged', 'faint');
  return spaced([spaced([counts, size], 1), state], inFull ? 2 : 1);
}

export function cardTitle(agent: FeedAgent, mark = ''): Line {
  return spaced(
    [mark !== '' && span(mark, 'special'), glyph(agent), span(agent.label, 'strong'), statusWord(agent)],
    1,
  );
}

/** The harness gives way to the cost where only one fits. */
export function cardAside(agent: FeedAgent, title: Line, width: number): Line {
  const cost = formatCost(agent);
  const both = span([agent.harness, cost].filter(Boolean).join(' · '), 'faint');
  return [widthOf(title) + both.width + 2 <= width ? both : span(cost, 'faint')];
}

/** What it was asked, what it needs or said last, and what has come of it. */
export function cardLines(agent: FeedAgent, age: string, home: string, width: number): Line[] {
  const { task, turns, errors, work } = agent;
  const result = spaced([workLine(work, false), outlookLine(agent)]);
  const withErrors = spaced([errors > 0 && span(plural(errors, 'error'), 'bad'), result]);
  const outcome = widthOf(withErrors) + LEAST_CELLS > width ? result : withErrors;
  const unusual = remarks(agent);
  return [
    task ? [span(oneLine(task, 200))] : spaced([span(plural(turns, 'turn'), 'faint'), tally({ ...agent, errors: 0 })]),
    spread(newsLine(agent, home, width - (age ? age.length + 1 : 0)), [span(age, 'faint')], width),
    unusual.length
      ? spaced([unusual, outcome])
      : spread(timelineCells(agent, Math.max(1, width - widthOf(outcome) - 1)), outcome, width),
  ];
}

interface Column {
  title: string;
  width: number;
  /** The narrowest row that has room for it beside the name. */
  from: number;
  right?: boolean;
  /** It is there only if some agent has this, and then the columns that need more room give way to it. */
  needs?: 'mode' | 'model' | 'context';
  cell(agent: FeedAgent, ui: Ui): Line;
}

const count = (value: number, tone: Tone = 'plain'): Line => [span(String(value), value ? tone : 'faint')];

const COLUMNS: Column[] = [
  { title: 'STATUS', width: 7, from: 0, cell: (agent) => [statusWord(agent)] },
  { title: 'HARNESS', width: 8, from: 85, cell: ({ harness }) => [span(harness, 'faint')] },
  { title: 'MODE', width: 6, from: 55, needs: 'mode', cell: (agent) => [modeSpan(agent)] },
  { title: 'MODEL', width: 17, from: 120, needs: 'model', cell: (agent) => [modelSpan(agent)] },
  { title: 'CTX', width: 5, from: 45, needs: 'context', cell: (agent) => [contextSpan(agent)] },
  { title: 'TURNS', width: 5, from: 70, right: true, cell: ({ turns }) => count(turns) },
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

function columnsIn(room: number, agents: readonly FeedAgent[]): Column[] {
  const wanted = COLUMNS.filter(({ needs }) => !needs || agents.some((agent) => agent[needs]));
  const takenBefore = (least: number): number =>
    wanted.reduce((sum, { needs, from, width }) => sum + (needs && from < least ? width : 0), 0);
  return wanted.filter(({ from }) => !from || room >= from + takenBefore(from) - 10);
}

/** Lays agents out one to a line, with the columns that fit. */
export function listLayout(ui: Ui, agents: readonly FeedAgent[], width: number): ListLayout {
  const longest = agents.reduce((most, { label }) => Math.max(most, label.length), 5);
  const nameWidth = Math.max(1, Math.min(longest + 2, 40, Math.floor(width * 0.55), width - 9));
  const columns = columnsIn(width - nameWidth, agents);
  const titles = columns.map(({ title }) => title).join();
  const spaces = width < 60 ? 1 : 2;
  const aligned = (line: Line, { width: room, right }: Column): Line =>
    pad(right ? [gap(room - widthOf(line)), ...line] : line, room);
  const join = (name: Line, cell: (column: Column) => Line): Line =>
    spaced([pad(name, nameWidth), ...columns.map((column) => aligned(cell(column), column))], spaces);
  const draw = (agent: FeedAgent, mark: string): Line => {
    const cells = join([glyph(agent), gap(1), span(agent.label)], ({ cell }) => cell(agent, ui));
    const isUntold = isNearlyFull(agent.context) && !columns.some(({ needs }) => needs === 'context');
    const known = spaced(
      [cells, mark !== '' && span(mark, 'special'), isUntold && contextSpan(agent), remarks(agent), outlookLine(agent)],
      spaces,
    );
    return spaced([known, newsLine(agent, ui.settings.home, width - widthOf(known) - spaces)], spaces);
  };
  return {
    heading: join([span('  AGENT', 'faint')], ({ title }) => [span(title, 'faint')]),
    row(agent): Line {
      const mark = markOf(ui, agent);
      return drawn(agent, [width, nameWidth, titles, mark, ageOf(agent, ui.state.now)], () => draw(agent, mark));
    },
  };
}
