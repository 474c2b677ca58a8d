import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { visible } from '../../domain/text';
import { markdownChunks } from './chunks';
import { type Block, block } from './document';
import { gap, type Line, type Piece, pad, spaced, span, type Tone, widthOf } from './line';
import { highlighted } from './syntax';
import { hanging, wrapPieces } from './wrapping';

/** Below this width, a list or a quote is not indented again. */
const LEAST_WIDTH = 10;
/** marked goes one call deeper for each of these at a line's start. */
const DEEP_NESTING = /^(?:[ >]|[-*+] |\d+[.)] ){100}/m;

/** We add no extensions to marked, so it gives its own tokens only. */
function known(tokens: readonly Token[] = []): readonly MarkedToken[] {
  return tokens as readonly MarkedToken[];
}

function inlinePieces(token: MarkedToken, tone: Tone): Piece[] {
  switch (token.type) {
    case 'strong':
    case 'em':
      // Between agents and their users, __init__ is a name far more often than it is bold.
      if (token.raw.startsWith('__')) break;
      return inline(token.tokens, token.type === 'em' ? 'italic' : 'strong');
    case 'codespan':
      return [{ text: token.text, tone: 'accent' }];
    case 'link':
      if (token.raw === token.text) break;
      return [...inline(token.tokens, tone), { text: ` (${token.href})`, tone: 'faint' }];
    case 'br':
      return [{ text: '\n', tone }];
    case 'escape':
      return [{ text: token.text, tone }];
    case 'text':
      if (token.tokens) return inline(token.tokens, tone);
  }
  return [{ text: token.raw, tone }];
}

function inline(tokens: readonly Token[] | undefined, tone: Tone): Piece[] {
  return known(tokens).flatMap((token) => inlinePieces(token, tone));
}

function listLines({ items, ordered, start, loose }: Tokens.List, width: number): Line[] {
  return items.flatMap(({ task, checked, tokens }, at) => {
    const box = task ? `[${checked ? 'x' : ' '}] ` : '';
    const lead = span(`${ordered ? `${Number(start) + at}.` : '•'} ${box}`, 'faint');
    const lines = blockLines(tokens, width - lead.width);
    return [...(loose && at ? [[]] : []), ...hanging([lead], lines.length ? lines : [[]])];
  });
}

/** A table that is too wide for its columns is shown as it was written. */
function tableLines({ header, rows, raw }: Tokens.Table, width: number): Line[] {
  const cells = [header, ...rows].map((row, at) =>
    row.map(({ tokens }): Line => inline(tokens, at ? 'plain' : 'strong').map(({ text, tone }) => span(text, tone))),
  );
  const widths = header.map((_, column) => Math.max(1, ...cells.map((row) => widthOf(row[column] ?? []))));
  const lines = cells.map((row) => spaced(row.map((cell, column) => pad(cell, widths[column] ?? 0))));
  if (lines.some((line) => widthOf(line) > width)) return wrapPieces([{ text: raw.trimEnd(), tone: 'plain' }], width);
  return lines.toSpliced(1, 0, spaced(widths.map((columns) => span('─'.repeat(columns), 'faint'))));
}

function tokenLines(token: MarkedToken, width: number): Line[] {
  switch (token.type) {
    case 'space':
      return [];
    case 'heading':
      return wrapPieces(inline(token.tokens, 'strong'), width);
    case 'paragraph':
    case 'text':
      return wrapPieces(token.tokens ? inline(token.tokens, 'plain') : inlinePieces(token, 'plain'), width);
    case 'code': {
      if (token.codeBlockStyle) break;
      const language = /^[\w+#-]*/.exec(token.lang ?? '')?.[0] ?? '';
      return hanging([gap(2)], wrapPieces(highlighted(token.text, language), width - 2));
    }
    case 'blockquote': {
      const bar = [span('│ ', 'faint')];
      if (width > LEAST_WIDTH) return hanging(bar, blockLines(token.tokens, width - 2), bar);
      break;
    }
    case 'list':
      if (width > LEAST_WIDTH) return listLines(token, width);
      break;
    case 'table':
      return tableLines(token, width);
    case 'hr':
      return [[span('─'.repeat(Math.max(0, Math.min(width, 40))), 'faint')]];
  }
  return wrapPieces([{ text: token.raw.trimEnd(), tone: 'plain' }], width);
}

/** A blank line stands where the text has one. */
function blockLines(tokens: readonly Token[], width: number): Line[] {
  return known(tokens).flatMap((token, at) => {
    const endsBlank = /\n\s*\n$/.test(token.raw) && at < tokens.length - 1;
    return [...tokenLines(token, width), ...(endsBlank ? [[]] : [])];
  });
}

function chunkLines(chunk: string, width: number): Line[] {
  if (DEEP_NESTING.test(chunk)) return wrapPieces([{ text: chunk, tone: 'plain' }], width);
  const lines = blockLines(Lexer.lex(visible(chunk)), width);
  return chunk.startsWith('\n') ? [[], ...lines] : lines;
}

export function markdownBlocks(text: string): Block[] {
  const chunks = markdownChunks(text.replace(/^\s*\n/, '').trimEnd());
  return chunks.map((chunk) => block(chunk, (width) => chunkLines(chunk, width)));
}
