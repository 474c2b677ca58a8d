import { remember } from './remember';
import stringWidth, { NARROW } from './string-width';

/** One entry a column. The second column of a wide character is the empty string. */
interface Cells {
  characters: string[];
  styles: string[];
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: it splits text at each change of style
const STYLE = /\u001b\[([\d;]*)m/;
const graphemes = new Intl.Segmenter();

/** The code that ends a style: weight, then italic to strike-through, then foreground and background. */
function endOf(code: string): string {
  const number = Number.parseInt(code, 10);
  if (number < 10) return String(Math.max(22, number + 20));
  return number < 40 || (number >= 90 && number < 100) ? '39' : '49';
}

function withCode(active: string[], code: string): string[] {
  if (!Number(code.split(';')[0])) return [];
  return /^(2\d|39|49)$/.test(code) ? active.filter((other) => endOf(other) !== code) : [...active, code];
}

function columnsOf(text: string): string[] {
  if (NARROW.test(text)) return text.split('');
  return [...graphemes.segment(text)].flatMap(({ segment }) =>
    Array.from({ length: stringWidth(segment) }, (_, at) => (at ? '' : segment)),
  );
}

const cellsOf = remember((line: string): Cells => {
  const cells: Cells = { characters: [], styles: [] };
  let active: string[] = [];
  for (const [at, part] of line.split(STYLE).entries()) {
    if (at % 2) active = withCode(active, part);
    else {
      const style = active.map((code) => `\u001b[${code}m`).join('');
      for (const character of columnsOf(part)) {
        cells.characters.push(character);
        cells.styles.push(style);
      }
    }
  }
  return cells;
});

function lineOf({ characters, styles }: Cells): string {
  const parts: string[] = [];
  let start = 0;
  for (let at = 1; at <= styles.length; at++) {
    if (styles[at] === styles[start]) continue;
    const text = characters.slice(start, at).join('');
    parts.push(styles[start] ? `${styles[start]}${text}\u001b[0m` : text);
    start = at;
  }
  return parts.join('').trimEnd();
}

/** The grid that Ink draws a frame on. Ink's own makes an object for each cell, and parses all text in every frame. */
export default class Output {
  private readonly rows: Cells[];

  constructor({ width, height }: { width: number; height: number }) {
    this.rows = Array.from({ length: height }, () => ({
      characters: new Array(width).fill(' '),
      styles: new Array(width).fill(''),
    }));
  }

  write(x: number, y: number, text: string, options: { transformers: ((line: string, at: number) => string)[] }): void {
    for (const [index, line] of text.split('\n').entries()) {
      const row = this.rows[y + index];
      if (!row || !line) continue;
      const { characters, styles } = cellsOf(options.transformers.reduce((sofar, next) => next(sofar, index), line));
      const end = Math.min(x + characters.length, row.characters.length);
      // Half of a wide character cannot be shown.
      if (row.characters[x] === '') row.characters[x - 1] = ' ';
      if (row.characters[end] === '') row.characters[end] = ' ';
      for (let at = Math.max(0, x); at < end; at++) {
        row.characters[at] = characters[at - x] ?? ' ';
        row.styles[at] = styles[at - x] ?? '';
      }
    }
  }

  clip(): never {
    throw new Error('A view must clip its own lines: `overflow` is not supported.');
  }

  get(): { output: string; height: number } {
    return { output: this.rows.map(lineOf).join('\n'), height: this.rows.length };
  }
}
