import type { FeedAgent } from '../../domain/feed';
import { isMode } from '../../domain/prompt';
import type { Question } from '../../domain/question';
import { listAll } from '../../domain/text';
import { toolSubject } from '../../domain/tools';
import { inputBlocks } from '../conversation/input-blocks';
import { type Block, block } from '../parts/document';
import { keeper } from '../parts/kept';
import { gap, type Piece, span } from '../parts/line';
import { markdownBlocks } from '../parts/markdown';
import { hanging, hangingBlocks, textBlocks, wrapPieces } from '../parts/wrapping';

/** It is allowed or denied. */
export function isPermission({ kind }: Question): boolean {
  return kind === 'permission' || kind === 'plan';
}

/** A plan that can go on in another mode than its harness's usual one. */
export function hasModes({ kind, choices }: Question): boolean {
  return kind === 'plan' && choices.some(isMode);
}

function scopeBlock({ allows, lasts }: NonNullable<Question['always']>): Block {
  const pieces: Piece[] = [
    { text: 'always allows: ', tone: 'warn' },
    { text: allows, tone: 'plain' },
    { text: '\nlasts: ', tone: 'warn' },
    { text: lasts, tone: 'plain' },
  ];
  return block(`${allows} ${lasts}`, (width) => hanging([span('Y ', 'accent')], wrapPieces(pieces, width - 2)));
}

/** All that the agent asks, without the options. What `always` would allow is the last block. */
export function askedBlocks({ kind, text, input, always }: Question): Block[] {
  if (kind === 'plan') return markdownBlocks(text);
  const fields = kind === 'permission' ? inputBlocks(input) : [];
  // Harnesses often make the text of the tool's name and its command, which the input then says again.
  const subject = toolSubject(input);
  const isRepeated = fields.length > 0 && subject !== '' && text.includes(subject) && text.length < subject.length + 40;
  return [...(isRepeated ? [] : textBlocks(text)), ...fields, ...(always ? [scopeBlock(always)] : [])];
}

/** The choices that are picked from a list. */
export function optionsOf(question: Question | null): string[] {
  if (question && hasModes(question)) return question.choices.filter(isMode);
  return question?.kind === 'choice' ? question.choices : [];
}

export function optionBlocks(question: Question): Block[][] {
  const { kind, choices, descriptions = [] } = question;
  const describe = (label: string, at: number): string =>
    descriptions[kind === 'plan' ? choices.indexOf(label) : at] ?? '';
  return optionsOf(question).map((label, at) =>
    hangingBlocks(
      [span(`${at + 1}. `, 'accent')],
      [...textBlocks(label || ' '), ...textBlocks(describe(label, at), 'faint')],
    ),
  );
}

/** Below the cards, where a number goes to a screen. */
function modeBlocks({ choices, descriptions = [] }: Question): Block[] {
  const usual = descriptions[choices.indexOf('allow')] || 'Approve it';
  return [
    ...hangingBlocks([span('y ', 'accent')], textBlocks(usual, 'faint')),
    ...hangingBlocks(
      [span('Y ', 'accent')],
      textBlocks(`Choose the mode: ${listAll(choices.filter(isMode), 'or')}`, 'faint'),
    ),
  ];
}

export function headingOf(name: string, { kind, tool }: Question): string {
  if (kind === 'plan') return `${name} has a plan`;
  return tool && kind === 'permission' ? `${name} asks to use ${tool}` : `${name} asks`;
}

const kept = keeper<Block[]>();

/** The open question, as the end of the conversation shows it. */
export function questionBlocks({ label, question }: FeedAgent): Block[] {
  if (!question) return [];
  const elsewhere = "Press a to answer in its own pane. tmux's prefix and then l comes back.";
  const body = (): Block[] => [
    ...askedBlocks(question),
    ...(hasModes(question) ? modeBlocks(question) : optionBlocks(question).flat()),
    ...(question.kind === 'dialog' ? textBlocks(elsewhere, 'warn') : []),
  ];
  return kept(question, [], () => [
    ...textBlocks(`◆ ${headingOf(label, question)}:`, 'warn'),
    ...hangingBlocks([gap(2)], body()),
  ]);
}

/** How many lines the question takes, counted no further than `most`. */
export function questionHeight(agent: FeedAgent, width: number, most: number): number {
  let height = 0;
  for (const { lines } of questionBlocks(agent)) if (height <= most) height += lines(width).length;
  return height;
}
