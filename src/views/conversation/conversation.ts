import type { FeedAgent, QueuedMessage } from '../../domain/feed';
import type { Message } from '../../domain/message';
import type { Turn } from '../../domain/timeline';
import { failureLine } from '../agents/failures';
import { conflictBlocks, resultsOf } from '../landing/outlook';
import { BLANK, type Block, type Document } from '../parts/document';
import { keeper } from '../parts/kept';
import { span } from '../parts/line';
import { hangingBlocks, textBlocks } from '../parts/wrapping';
import { questionBlocks } from '../questions/question-blocks';
import type { Ui } from '../ui';
import { gutterOf, isLive, markBlocks, shownResult, type TurnContext, turnBlocks } from './turn-blocks';
import { outlineOf, wordsOf } from './turns';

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

function queuedBlocks({ text, cause }: QueuedMessage): Block[] {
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
