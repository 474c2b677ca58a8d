import { type DiffLine, pathInHeader } from '../../domain/patch';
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

const HUNK_TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@': 'accent', '\\': 'faint' };

/** Text with any patch in it coloured, and each file's header cut down to its name. */
export function patchLines(text: string): Piece[] {
  const lines: Piece[] = [];
  let part: 'prose' | 'header' | 'hunk' | 'binary' = 'prose';
  for (const line of text ? text.replace(/\n$/, '').split('\n') : []) {
    if (line.startsWith('diff --git ')) {
      part = 'header';
      if (lines.length) lines.push({ text: '', tone: 'plain' });
      lines.push({ text: pathInHeader(line), tone: 'strong' });
    } else if (part === 'prose') lines.push({ text: line, tone: 'plain' });
    else if (part === 'hunk' || line.startsWith('@@ ')) {
      part = 'hunk';
      lines.push({ text: line, tone: HUNK_TONES[line.charAt(0)] ?? 'plain' });
    } else if (part === 'header' && /^(GIT binary|Binary files)/.test(line)) {
      part = 'binary';
      lines.push({ text: 'binary file', tone: 'faint' });
    } else if (part === 'header' && !/^(index|---|\+\+\+) /.test(line)) {
      lines.push({ text: line.replace(/ mode 100644$/, (mode) => (/file/.test(line) ? '' : mode)), tone: 'faint' });
    }
  }
  return lines;
}
