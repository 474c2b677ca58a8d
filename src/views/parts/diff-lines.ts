import type { DiffLine } from '../../domain/patch';
import { type Block, block } from './document';
import { gap, type Line, type Piece, span, type Tone } from './line';
import { highlighted } from './syntax';
import { hanging, wrapPieces } from './wrapping';

const SIGNS: Record<DiffLine['kind'], [sign: string, tone: Tone]> = {
  added: ['+', 'good'],
  removed: ['-', 'bad'],
  same: [' ', 'faint'],
  note: [' ', 'faint'],
};
const MOST_CHARACTERS = 6000;

/** Only new lines get syntax colours. What is gone is red and what stays is faint, so the change stands out. */
function piecesOf({ kind, text }: DiffLine, path: string): Piece[] {
  const shown = text.slice(0, MOST_CHARACTERS);
  const pieces =
    kind === 'added' ? highlighted(shown, path.replace(/.*\./, '')) : [{ text: shown, tone: SIGNS[kind][1] }];
  const rest = text.length - shown.length;
  return rest ? [...pieces, { text: ` … and ${rest} more characters`, tone: 'warn' }] : pieces;
}

/** How wide the line numbers of a file's diff are. */
export function numberWidth(lines: readonly DiffLine[]): number {
  return String(lines.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length;
}

export function diffBlock(line: DiffLine, path: string, digits: number): Block {
  const [sign, tone] = SIGNS[line.kind];
  return block(line.text, (width): Line[] => {
    const lead = [span(`${String(line.number ?? '').padStart(digits)} ${sign}`, tone), gap(1)];
    return hanging(lead, wrapPieces(piecesOf(line, path), width - digits - 3));
  });
}
