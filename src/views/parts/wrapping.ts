import wrapAnsi from 'wrap-ansi';
import { visible } from '../../domain/text';
import { textChunks } from './chunks';
import { type Block, block } from './document';
import { gap, type Line, type Piece, span, type Tone, widthOf } from './line';

/** Wrapping for what agents write. Unlike `wrap`, it keeps indentation and leaves nothing out. */

const ASCII = /^[ -~]*$/;

function splitLines(pieces: readonly Piece[]): Piece[][] {
  const lines: Piece[][] = [[]];
  for (const { text, tone } of pieces) {
    for (const [at, part] of visible(text).normalize().split('\n').entries()) {
      if (at) lines.push([]);
      lines.at(-1)?.push({ text: part, tone });
    }
  }
  return lines;
}

/** The spans of the characters from `start` to `end`. */
function between(pieces: readonly Piece[], start: number, end: number): Line {
  let offset = 0;
  return pieces.flatMap(({ text, tone }) => {
    const part = text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
    offset += text.length;
    return part ? span(part, tone) : [];
  });
}

function wrapOne(pieces: readonly Piece[], width: number): Line[] {
  const text = pieces.map((piece) => piece.text).join('');
  if (text.length <= width && ASCII.test(text)) return [between(pieces, 0, text.length)];
  // wrap-ansi only adds line breaks here, so a place in its rows is a place in the pieces.
  const rows = wrapAnsi(text, Math.max(2, width), { hard: true, trim: false }).split('\n');
  let end = 0;
  return rows.flatMap((row, at) => {
    const start = end + Number(at > 0 && row.startsWith(' '));
    end += row.length;
    return start === end && rows.length > 1 ? [] : [between(pieces, start, end)];
  });
}

export function wrapPieces(pieces: readonly Piece[], width: number): Line[] {
  return splitLines(pieces).flatMap((line) => wrapOne(line, width));
}

/** `lead` before the first line, and `rest`, or as much space, before the others. */
export function hanging(lead: Line, lines: readonly Line[], rest: Line = [gap(widthOf(lead))]): Line[] {
  return lines.map((line, at) => [...(at ? rest : lead), ...line]);
}

export function textBlocks(text: string, tone: Tone = 'plain'): Block[] {
  return textChunks(text).map((chunk) => block(chunk, (width) => wrapPieces([{ text: chunk, tone }], width)));
}

/** Blocks with `lead` before their very first line, and `rest`, or as much space, before the others. */
export function hangingBlocks(lead: Line, blocks: readonly Block[], rest: Line = [gap(widthOf(lead))]): Block[] {
  return blocks.map(({ text, lines, isReply }, at) => ({
    ...block(text, (width) => hanging(at ? rest : lead, lines(width - widthOf(lead)), rest)),
    isReply,
  }));
}
