import type { Binding, Ui } from '../ui';
import { type Line, type Span, span, widthOf } from './line';

/** Text that is being typed, split at the cursor. */
export interface Typed {
  before: string;
  after: string;
}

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

const EDITS: [keys: string[], help: string, edit: (text: Typed) => Typed][] = [
  [['left'], 'Move left', ({ before, after }) => ({ before: withoutLast(before), after: lastOf(before) + after })],
  [
    ['right'],
    'Move right',
    ({ before, after }) => ({ before: before + firstOf(after), after: after.slice(firstOf(after).length) }),
  ],
  [['home', 'ctrl+a'], 'Go to the start', (text) => ({ before: '', after: textOf(text) })],
  [['end', 'ctrl+e'], 'Go to the end', (text) => typed(textOf(text))],
  [['backspace'], 'Delete backwards', ({ before, after }) => ({ before: withoutLast(before), after })],
  [['delete'], 'Delete forwards', ({ before, after }) => ({ before, after: after.slice(firstOf(after).length) })],
  [
    ['ctrl+w', 'alt+backspace'],
    'Delete a word',
    ({ before, after }) => ({ before: before.slice(0, before.trimEnd().lastIndexOf(' ') + 1), after }),
  ],
  [['ctrl+u'], 'Delete to the start', ({ after }) => ({ before: '', after })],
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

/** The text around the cursor, in at most `rows` lines. In a single line, a line break shows as a sign. */
export function typedLines({ before, after }: Typed, width: number, rows: number): Line[] {
  const cells = (text: string): string[] => [...graphemes.segment(text)].map(({ segment }) => segment);
  const head = cells(before.slice(-width * rows));
  const lines: Span[][] = [[]];
  let cursorRow = 0;
  for (const [at, text] of [...head, ...cells(after.slice(0, width * rows)), ' '].entries()) {
    const cell = span(rows > 1 ? text : withBreaksShown(text), at === head.length ? 'cursor' : 'plain');
    if (widthOf(lines.at(-1) ?? []) + cell.width > width) lines.push([]);
    lines.at(-1)?.push(cell);
    if (at === head.length) cursorRow = lines.length - 1;
    if (text === '\n' && rows > 1) lines.push([]);
  }
  const first = Math.max(0, cursorRow - rows + 1);
  return lines.slice(first, first + rows);
}
