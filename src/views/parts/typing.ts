import type { Binding, Ui } from '../ui';
import { type Line, type Span, span, widthOf } from './line';

/** Text that is being typed, split at the cursor. */
export interface Typed {
  before: string;
  after: string;
}

const START_STEP = 200;
const graphemes = new Intl.Segmenter();

export function typed(text: string): Typed {
  return { before: text, after: '' };
}

export function textOf({ before, after } = typed('')): string {
  return before + after;
}

function lastOf(text: string): string {
  return [...graphemes.segment(text.slice(-32))].at(-1)?.segment ?? '';
}

function firstOf(text: string): string {
  return [...graphemes.segment(text.slice(0, 32))][0]?.segment ?? '';
}

function withoutLast(text: string): string {
  return text.slice(0, text.length - lastOf(text).length);
}

function wordStart(before: string): number {
  const text = before.trimEnd();
  return Math.max(text.lastIndexOf(' '), text.lastIndexOf('\n')) + 1;
}

function withCursorAt(text: Typed, at: number): Typed {
  return { before: textOf(text).slice(0, at), after: textOf(text).slice(at) };
}

const EDITS: [keys: string[], help: string, edit: (text: Typed) => Typed][] = [
  [['left'], 'Move left', ({ before, after }) => ({ before: withoutLast(before), after: lastOf(before) + after })],
  [
    ['right'],
    'Move right',
    ({ before, after }) => ({ before: before + firstOf(after), after: after.slice(firstOf(after).length) }),
  ],
  [['alt+b', 'alt+left'], 'Move a word left', (text) => withCursorAt(text, wordStart(text.before))],
  [
    ['alt+f', 'alt+right'],
    'Move a word right',
    (text) => withCursorAt(text, text.before.length + (/^\s*\S*/.exec(text.after)?.[0].length ?? 0)),
  ],
  [['home', 'ctrl+a'], 'Go to the start', (text) => ({ before: '', after: textOf(text) })],
  [['end', 'ctrl+e'], 'Go to the end', (text) => typed(textOf(text))],
  [['backspace'], 'Delete backwards', ({ before, after }) => ({ before: withoutLast(before), after })],
  [['delete'], 'Delete forwards', ({ before, after }) => ({ before, after: after.slice(firstOf(after).length) })],
  [
    ['ctrl+w', 'alt+backspace'],
    'Delete a word',
    ({ before, after }) => ({ before: before.slice(0, wordStart(before)), after }),
  ],
  [['ctrl+u'], 'Delete to the start', ({ after }) => ({ before: '', after })],
  [
    ['ctrl+k'],
    'Delete to the end of the line',
    ({ before, after }) => ({ before, after: after.replace(/^(\n|.*)/, '') }),
  ],
];

export function editingKeys(change: (ui: Ui, edit: (text: Typed) => Typed) => void): Binding[] {
  return EDITS.map(([keys, help, edit]) => ({ keys, help, run: (ui) => change(ui, edit) }));
}

export function insert(text: string): (into: Typed) => Typed {
  return ({ before, after }) => ({ before: before + text, after });
}

export function withBreaksShown(text: string): string {
  return text.replaceAll('\n', '↵');
}

/** One character as it is drawn. `offset` is its distance from the cursor in the text. */
interface Cell extends Span {
  offset: number;
}

/** The text for `rows` lines on either side of the cursor. Lines break between words, unless there is only one. */
function layOut({ before, after }: Typed, width: number, rows: number): { lines: Cell[][]; cursorRow: number } {
  // Its start moves in steps, so that the breaks stay where they are as the user types.
  const head = before.slice(Math.floor(Math.max(0, before.length - width * rows) / START_STEP) * START_STEP);
  const lines: Cell[][] = [[]];
  let used = 0;
  for (const [part, start] of [
    [head, -head.length],
    [`${after.slice(0, width * rows)} `, 0],
  ] as const) {
    for (const { segment, index } of graphemes.segment(part)) {
      const offset = start + index;
      const cell = { ...span(rows > 1 ? segment : withBreaksShown(segment), offset ? 'plain' : 'cursor'), offset };
      const line = lines.at(-1) ?? [];
      if (used + cell.width > width) {
        const space = rows > 1 ? line.findLastIndex(({ text }) => text === ' ') : -1;
        lines.push(space < 0 ? [] : line.splice(space + 1));
        used = widthOf(lines.at(-1) ?? []);
      }
      lines.at(-1)?.push(cell);
      used += cell.width;
      if (segment !== '\n' || rows === 1) continue;
      lines.push([]);
      used = 0;
    }
  }
  return { lines, cursorRow: lines.findIndex((line) => line.some(({ offset }) => !offset)) };
}

/** The text around the cursor, in at most `rows` lines. In a single line, a line break shows as a sign. */
export function typedLines(text: Typed, width: number, rows: number): Line[] {
  const { lines, cursorRow } = layOut(text, width, rows);
  const first = Math.max(0, cursorRow - rows + 1);
  return lines.slice(first, first + rows);
}

/** With the cursor a line up for -1, or down for 1, if there is such a line. `rows` is as for `typedLines`. */
export function toRow(text: Typed, width: number, rows: number, by: number): Typed | undefined {
  const { lines, cursorRow } = layOut(text, width, rows);
  const column = widthOf(lines[cursorRow]?.filter(({ offset }) => offset < 0) ?? []);
  const line = lines[cursorRow + by];
  const cell = line?.findLast((_, at) => widthOf(line.slice(0, at)) <= column);
  return cell && withCursorAt(text, text.before.length + cell.offset);
}
