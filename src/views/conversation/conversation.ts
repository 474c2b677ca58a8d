import type { CheckResult, TurnResults } from '../../domain/check';
import type { FeedAgent, QueuedMessage } from '../../domain/feed';
import type { Message } from '../../domain/message';
import { describePrompt } from '../../domain/prompt';
import { listSome, oneLine } from '../../domain/text';
import type { Mark, Turn } from '../../domain/timeline';
import { shortSubject } from '../../domain/tools';
import { changeCounts } from '../agents/agent-lines';
import { failureLine } from '../agents/unread';
import { conflictBlocks, resultBlocks, resultsOf } from '../landing/outlook';
import {
  BLANK,
  type Block,
  block,
  type Document,
  isBefore,
  moved,
  type Page,
  type Position,
  pageAt,
  pageEndingAt,
  settled,
} from '../parts/document';
import { keeper } from '../parts/kept';
import { gap, type Line, type Span, span, spread, toned, widthOf } from '../parts/line';
import { markdownBlocks } from '../parts/markdown';
import type { Size } from '../parts/pane';
import { subjectLine, withShortPaths } from '../parts/paths';
import { hangingBlocks, textBlocks } from '../parts/wrapping';
import { questionBlocks } from '../questions/question-blocks';
import type { Ui } from '../ui';
import { type Outline, outlineOf, wordsOf } from './turns';

interface TurnContext {
  agent: FeedAgent;
  outline: Outline;
  results: TurnResults;
  home: string;
}

/** The turns' numbers stand in a column this wide. */
function gutterOf({ turns }: Outline): number {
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
  const subject = oneLine(withShortPaths(shortSubject(message.input), agent, home));
  const lead = [mark, span(` ${message.tool ?? 'tool'} `, 'accent')];
  return block(`${message.tool} ${subject}\n${message.text}`, (width) => {
    const room = width - widthOf(lead) - (widthOf(aside) && widthOf(aside) + 1);
    return [spread([...lead, ...subjectLine(subject, room)], aside, width)];
  });
}

function promptBlocks(text: string, cause?: string | null): Block[] {
  return hangingBlocks([span('» ', 'accent')], textBlocks(cause ? `(${cause}) ${text}` : text.trimEnd(), 'strong'));
}

function markBlocks(marks: readonly Mark[] = []): Block[] {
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
function shownResult({ turn, files }: Turn, { results, outline }: TurnContext): CheckResult | undefined {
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

/** How one turn reads in the conversation. */
function turnBlocks(turn: Turn, messages: readonly Message[], context: TurnContext): Block[] {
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

/** A turn's blocks are kept for as long as the feed keeps its messages. */
const kept = keeper<Block[]>();
const documents = keeper<Document>();

function keptBlocks(turn: Turn, messages: readonly Message[], context: TurnContext): Block[] {
  const { outline, agent } = context;
  const { tools, prompt, reply, ...facts } = turn;
  const around = [outline.standing.has(turn.turn), outline.marks.get(turn.turn)?.length, gutterOf(outline)];
  const key = JSON.stringify([facts, around, isLive(turn, agent), shownResult(turn, context)?.outcome]);
  return kept(messages, [key], () => turnBlocks(turn, messages, context));
}

function startBlocks({ outline }: TurnContext): Block[] {
  if (outline.shown?.isWhole === false) return textBlocks('Reading the earlier turns…', 'faint');
  return [...textBlocks('start', 'faint'), ...markBlocks(outline.marks.get(null))];
}

function queuedBlocks(message: QueuedMessage): Block[] {
  const [text, { cause }] = [describePrompt(message), message];
  return hangingBlocks([span('◌ queued ', 'accent')], textBlocks(cause ? `(${cause}) ${text}` : text.trimEnd()));
}

/** What comes after the last turn: why the agent is not at work, what waits for it, and what it waits for. */
function endBlocks({ agent, outline }: TurnContext): Block[] {
  const { status, detail } = agent;
  const isExplained = status === 'error' && outline.turns.at(-1)?.problem;
  const hasFailed = (status === 'crashed' || status === 'error') && !isExplained;
  const failure = hasFailed ? textBlocks(`✗ ${status}${detail ? `: ${detail}` : ''}`, 'bad') : [];
  const parts = [
    failure,
    conflictBlocks(agent),
    (outline.shown?.queue ?? []).flatMap(queuedBlocks),
    (agent.failedActions ?? []).flatMap((failed) => textBlocks(`✗ ${failureLine(failed)}`, 'bad')),
    questionBlocks(agent),
  ];
  return parts.flatMap((part) => (part.length ? [BLANK, ...part] : []));
}

function documentFor(ui: Ui, context: TurnContext): Document {
  const { turns } = context.outline;
  const start = startBlocks(context);
  let recent: { section: number; blocks: Block[] } | undefined;
  let last: Block[] | undefined;
  const own = (section: number): Block[] => {
    const turn = turns[section - 1];
    if (!turn) return start;
    const messages = wordsOf(ui, turn);
    return messages ? keptBlocks(turn, messages, context) : textBlocks('Reading…', 'faint');
  };
  return {
    sections: turns.length + 1,
    blocks(section): Block[] {
      if (section === turns.length) {
        last ??= [...own(section), ...endBlocks(context)];
        return last;
      }
      if (recent?.section !== section) recent = { section, blocks: own(section) };
      return recent.blocks;
    },
  };
}

/** The selected agent's conversation. Its first section is the start, and each turn is one more. */
export function conversationOf(ui: Ui, agent: FeedAgent): Document {
  const [outline, results] = [outlineOf(ui), resultsOf(ui, agent)];
  const context = { agent, outline, results, home: ui.settings.home };
  return documents(agent, [outline, results, ui.state.data.words], () => documentFor(ui, context));
}

/** Where an agent's last reply is in its conversation. Check results and conflicts may follow it, and push it off screen. */
interface Reply {
  document: Document;
  start: Position;
  end: Position;
}

/** Undefined until the conversation has caught up with the agent. */
export function replyOf(ui: Ui, agent: FeedAgent, width: number): Reply | undefined {
  if (outlineOf(ui).turns.at(-1)?.turn !== agent.turn) return undefined;
  const document = conversationOf(ui, agent);
  const section = document.sections - 1;
  const marks = document.blocks(section).map(({ isReply }) => isReply === true);
  if (!marks.includes(true)) return undefined;
  const end = settled(document, { section, block: marks.lastIndexOf(true), line: Number.POSITIVE_INFINITY }, width);
  return { document, start: { section, block: marks.indexOf(true), line: 0 }, end };
}

export function holds({ rows }: Page, position: Position): boolean {
  return rows.some(({ at }) => !isBefore(at, position) && !isBefore(position, at));
}

/** Counts no further than `height`. */
export function replyHeight({ document, start, end }: Reply, { width, height }: Size): number {
  let lines = 1;
  for (let at = start; lines < height && isBefore(at, end); lines++) at = moved(document, at, 1, width);
  return lines;
}

/** The last page, unless what follows the reply would push some of it off. */
export function pageWithReply({ document, start, end }: Reply, room: Size): Page {
  const ending = pageEndingAt(document, end, room);
  return pageAt(document, isBefore(start, ending) ? ending : start, room);
}
