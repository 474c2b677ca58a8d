import type { CheckResult } from '../../domain/check';
import type { FeedAgent, TurnPatch } from '../../domain/feed';
import type { Message } from '../../domain/message';
import { diffLines, type FilePatch, splitPatch } from '../../domain/patch';
import { formatDuration, formatSpend, withTilde } from '../../domain/text';
import type { Turn } from '../../domain/timeline';
import { resultBlocks, resultsOf } from '../landing/outlook';
import { diffBlock, numberWidth } from '../parts/diff-lines';
import { BLANK, type Block, block, type Document, documentOf } from '../parts/document';
import { keeper } from '../parts/kept';
import { gap, type Line, span } from '../parts/line';
import { pathLine } from '../parts/paths';
import { hangingBlocks, textBlocks } from '../parts/wrapping';
import type { Ui } from '../ui';
import { isLive, toolMark } from './conversation';
import { inputBlocks } from './input-blocks';
import { selectedTurn, wordsOf } from './turns';

/** The pane beside the conversation: what the selected turn changed, and each tool with its output. */

// biome-ignore lint/suspicious/noControlCharactersInRegex: programs colour their output, and that alone is left out
const COLOURS = /\u001b\[[\d;]*m/g;

export function turnTitle(turn: Turn | undefined): Line {
  if (!turn) return [span('Start', 'strong')];
  const took = turn.endedAt !== null && formatDuration(turn.endedAt - turn.startedAt);
  const facts = [turn.commit?.slice(0, 7), took, formatSpend(turn.cost, turn.tokens)].filter(Boolean);
  return [span(`Turn ${turn.turn}`, 'strong'), span(facts.map((fact) => ` · ${fact}`).join(''), 'faint')];
}

function fileBlocks(file: FilePatch): Block[] {
  const lines = diffLines(file);
  const digits = numberWidth(lines);
  const heading = block(file.path, (width) => [pathLine(file.path, width, 'strong')]);
  return [heading, ...lines.map((line) => diffBlock(line, file.path, digits))];
}

function toolBlocks(message: Message, isUnderWay: boolean): Block[] {
  const { tool = 'tool', input, text, error } = message;
  const heading = block(tool, () => [[toolMark(message, isUnderWay), span(` ${tool}`, 'accent')]]);
  const output = textBlocks(text.replace(COLOURS, '').trimEnd(), error ? 'bad' : 'faint');
  return [heading, ...hangingBlocks([gap(2)], [...inputBlocks(input), ...output])];
}

function failureSections(result: CheckResult | undefined): Block[][] {
  if (!result || result.passed) return [];
  const output = textBlocks(result.output.replace(COLOURS, '').trimEnd(), 'faint');
  return [[...resultBlocks(result), ...hangingBlocks([gap(2)], output)]];
}

function changeSections({ hasRepo }: FeedAgent, patch: TurnPatch | undefined): Block[][] {
  if (!patch) return [];
  const files = splitPatch(patch.text).map(fileBlocks);
  const why = hasRepo ? patch.note : 'This agent has no repo of its own, so it has no checkpoints.';
  return [...files, why || !files.length ? textBlocks(why ?? 'No files changed.', 'faint') : []];
}

function startSections({ dir, targets }: FeedAgent, home: string): Block[][] {
  const places = [...targets.map((target) => `It works in ${target}`), `Its records are in ${dir}`];
  return [textBlocks('The state before turn 0.'), ...places.map((text) => textBlocks(withTilde(text, home), 'faint'))];
}

const kept = keeper<Document>();

export function detailOf(ui: Ui, agent: FeedAgent): Document {
  const turn = selectedTurn(ui);
  const { patch } = ui.state.data;
  const own = turn && patch?.turn === turn.turn && (turn.closedAt !== null || patch.text) ? patch : undefined;
  const messages = turn && wordsOf(ui, turn);
  const result = turn && resultsOf(ui, agent)[turn.turn];
  return kept(ui, [agent.label, messages, own, result, turn?.closedAt], () => {
    const isUnderWay = !!turn && isLive(turn, agent);
    const tools = (messages ?? []).flatMap((message) =>
      message.role === 'tool' ? [toolBlocks(message, isUnderWay)] : [],
    );
    const changes = changeSections(agent, own);
    const failure = failureSections(result);
    const parts = own?.text ? [...changes, ...failure, ...tools] : [...tools, ...failure, ...changes];
    const sections = (turn ? parts : startSections(agent, ui.settings.home)).filter(({ length }) => length);
    return documentOf(sections.map((blocks, at) => (at < sections.length - 1 ? [...blocks, BLANK] : blocks)));
  });
}
