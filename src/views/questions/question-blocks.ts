import type { FeedAgent } from '../../domain/feed';
import type { Question } from '../../domain/question';
import { toolSubject } from '../../domain/tools';
import { inputBlocks } from '../conversation/input-blocks';
import type { Block } from '../parts/document';
import { keeper } from '../parts/kept';
import { gap, span } from '../parts/line';
import { markdownBlocks } from '../parts/markdown';
import { hangingBlocks, textBlocks } from '../parts/wrapping';

/** It is allowed or denied. */
export function isPermission({ kind }: Question): boolean {
  return kind === 'permission' || kind === 'plan';
}

/** All that the agent asks, without the options. */
export function askedBlocks({ kind, text, input }: Question): Block[] {
  if (kind === 'plan') return markdownBlocks(text);
  const fields = kind === 'permission' ? inputBlocks(input) : [];
  // Harnesses often make the text of the tool's name and its command, which the input then says again.
  const subject = toolSubject(input);
  const isRepeated = fields.length > 0 && subject !== '' && text.includes(subject) && text.length < subject.length + 40;
  return [...(isRepeated ? [] : textBlocks(text)), ...fields];
}

export function optionBlocks({ kind, choices, descriptions }: Question): Block[][] {
  return (kind === 'choice' ? choices : []).map((label, at) =>
    hangingBlocks(
      [span(`${at + 1}. `, 'accent')],
      [...textBlocks(label || ' '), ...textBlocks(descriptions?.[at] ?? '', 'faint')],
    ),
  );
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
    ...optionBlocks(question).flat(),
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
