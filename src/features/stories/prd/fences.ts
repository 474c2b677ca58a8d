import { lexer } from 'marked';
import { BOX_IN_LINE } from './boxes';

/** Code fences, in which a chat hands over a list. */

export interface Fence {
  language: string;
  /** An empty line stands for each line above it, so that an error names the line of the file. */
  text: string;
  line: number;
  /** The file holds nothing else. */
  isAlone: boolean;
}

const MOST_FENCES = 50;
const FENCE_LINE = /^ {0,3}(?:`{3,}|~{3,})[ \t]*([\w-]*)[^`]*$/;

function fenceAt(lines: readonly string[], start: number, end: number): Fence {
  return {
    language: FENCE_LINE.exec(lines[start] ?? '')?.[1]?.toLowerCase() ?? '',
    text: '\n'.repeat(start + 1) + lines.slice(start + 1, end).join('\n'),
    line: start + 1,
    isAlone: lines.every((line, at) => (at >= start && at <= end) || !line.trim()),
  };
}

/** A wrapped checklist may have fences of its own, and by Markdown's rules the first of those would close it. */
export function outerMarkdownFence(text: string): Fence | undefined {
  const lines = text.split('\n');
  const marks = lines.flatMap((line, at) => {
    const language = FENCE_LINE.exec(line)?.[1];
    return language === undefined ? [] : { at, isMarkdown: /^(md|markdown)$/i.test(language) };
  });
  const [first, ...others] = marks;
  const last = others.at(-1);
  if (!first?.isMarkdown || !last || others.some(({ isMarkdown }) => isMarkdown)) return undefined;
  const fence = fenceAt(lines, first.at, last.at);
  const hasBoxOutside = lines.some((line, at) => (at < first.at || at > last.at) && BOX_IN_LINE.test(line));
  // A bare fence that follows may as well close an example, and then the checklist lies outside.
  const reachesLast = others[0] === last || !/^\s*[`~]+\s*$/.test(lines[others[0]?.at ?? 0] ?? '') || fence.isAlone;
  return reachesLast && !hasBoxOutside ? fence : undefined;
}

export function fencesIn(text: string): Fence[] {
  if (!/^ {0,3}(```|~~~)/m.test(text)) return [];
  const lines = text.split('\n');
  let offset = 0;
  let count = 0;
  return lexer(text).flatMap((token) => {
    offset = Math.max(offset, text.indexOf(token.raw, offset));
    const at = offset;
    offset += token.raw.length;
    if (token.type !== 'code' || token.codeBlockStyle === 'indented' || ++count > MOST_FENCES) return [];
    const start = text.slice(0, at).split('\n').length - 1;
    return fenceAt(lines, start, start + 1 + token.text.split('\n').length);
  });
}
