import type { CheckResult, TurnResults } from '../../domain/check';
import type { FeedAgent } from '../../domain/feed';
import type { Message } from '../../domain/message';
import { listSome, oneLine } from '../../domain/text';
import type { Mark, Turn } from '../../domain/timeline';
import { toolSubject } from '../../domain/tools';
import { changeCounts } from '../agents/agent-lines';
import { resultBlocks } from '../landing/outlook';
import { BLANK, type Block, block } from '../parts/document';
import { gap, type Line, type Span, span, spread, toned, widthOf } from '../parts/line';
import { markdownBlocks } from '../parts/markdown';
import { subjectLine, withShortPaths } from '../parts/paths';
import { hangingBlocks, textBlocks } from '../parts/wrapping';
import type { Outline } from './turns';

/** How one turn reads in the conversation. */

export interface TurnContext {
  agent: FeedAgent;
  outline: Outline;
  results: TurnResults;
  home: string;
}

/** The turns' numbers stand in a column this wide. */
export function gutterOf({ turns }: Outline): number {
  return String(turns.at(-1)?.turn ?? 0).length + 2;
}

/** In a turn that is over, a tool with no result was cut short. */
export function toolMark({ error, unfinished }: Message, isUnderWay: boolean): Span {
  if (error) return span('✗', 'bad');
  return unfinished ? (isUnderWay ? span('●', 'accent') : span('■', 'warn')) : span('✓', 'good');
}

export function isLive({ closedAt }: Turn, { status }: FeedAgent): boolean {
  return closedAt === null && (status === 'running' || status === 'waiting');
}

function toolBlock(message: Message, mark: Span, aside: Line, { agent, home }: TurnContext): Block {
  const subject = oneLine(withShortPaths(toolSubject(message.input), agent, home));
  const lead = [mark, span(` ${message.tool ?? 'tool'} `, 'accent')];
  return block(`${message.tool} ${subject}\n${message.text}`, (width) => {
    const room = width - widthOf(lead) - (widthOf(aside) && widthOf(aside) + 1);
    return [spread([...lead, ...subjectLine(subject, room)], aside, width)];
  });
}

function promptBlocks(text: string, cause?: string | null): Block[] {
  return hangingBlocks([span('» ', 'accent')], textBlocks(cause ? `(${cause}) ${text}` : text.trimEnd(), 'strong'));
}

export function markBlocks(marks: readonly Mark[] = []): Block[] {
  return marks.map(({ text, checkpoint = '' }) =>
    block(text, (width) => [spread([span(`└ ${oneLine(text, 200)}`, 'special')], [span(checkpoint, 'faint')], width)]),
  );
}

/** What is wrong with a turn, or that it is still under way. */
function remarkBlocks(turn: Turn, isEmpty: boolean, { agent, outline }: TurnContext): Block[] {
  const { problem, skipped, lost, endedAt, commit } = turn;
  const live = isLive(turn, agent);
  return [
    ...(problem ? textBlocks(`✗ ${problem}`, 'bad') : []),
    ...(skipped.length ? textBlocks(`Not in the checkpoint: ${listSome(skipped)}`, 'warn') : []),
    ...(lost.length ? textBlocks(`Gone, and in no checkpoint: ${listSome(lost)}`, 'bad') : []),
    ...(endedAt === null && !live ? textBlocks('cut off', 'warn') : []),
    ...(isEmpty && !problem && (live || endedAt !== null) ? textBlocks(live ? 'thinking' : 'no reply', 'faint') : []),
    ...(endedAt !== null && !commit && outline.namesCommits && !problem
      ? textBlocks('No checkpoint holds this turn.', 'warn')
      : []),
  ];
}

/** Turns that changed no file share the result of the one before. Of those, only the newest repeats it. */
export function shownResult({ turn, files }: Turn, { results, outline }: TurnContext): CheckResult | undefined {
  return files.length || turn === outline.head ? results[turn] : undefined;
}

function bodyBlocks(turn: Turn, messages: readonly Message[], context: TurnContext): Block[] {
  const lastTool = messages.findLast(({ role }) => role === 'tool');
  const reply = messages.findLast(({ role, text }) => role === 'assistant' && text.trim());
  const said = messages.flatMap((message) => {
    if (message.role === 'user') return promptBlocks(message.text);
    if (message.role === 'assistant')
      return markdownBlocks(message.text).map((part) => ({ ...part, isReply: message === reply }));
    const isUnderWay = isLive(turn, context.agent);
    return toolBlock(message, toolMark(message, isUnderWay), message === lastTool ? changeCounts(turn) : [], context);
  });
  const result = shownResult(turn, context);
  return [...said, ...remarkBlocks(turn, said.length === 0, context), ...(result ? resultBlocks(result) : [])];
}

function undone({ text, lines }: Block, isFirst: boolean): Block {
  return block(text, (width) => {
    const label = isFirst ? [span('undone')] : [];
    const drawn = lines(isFirst ? width - widthOf(label) - 1 : width);
    return drawn.map((line, at) => toned(at ? line : spread(line, label, width), 'faint'));
  });
}

export function turnBlocks(turn: Turn, messages: readonly Message[], context: TurnContext): Block[] {
  const { outline } = context;
  const gutter = gutterOf(outline);
  const reply = messages.findIndex(({ role }) => role !== 'user');
  const asked = messages.slice(0, reply < 0 ? undefined : reply);
  const prompts = asked.flatMap(({ text }) => [BLANK, ...promptBlocks(text, turn.cause)]);
  const number = span(String(turn.turn).padStart(gutter - 2), 'faint');
  const body = hangingBlocks([number, gap(2)], bodyBlocks(turn, messages.slice(asked.length), context));
  const all = [...prompts, ...body];
  return [
    ...(outline.standing.has(turn.turn) ? all : all.map((part) => undone(part, part === body[0]))),
    ...hangingBlocks([gap(gutter)], markBlocks(outline.marks.get(turn.turn))),
  ];
}
