import { pathInHeader } from '../../domain/patch';
import type { Piece, Tone } from './line';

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
