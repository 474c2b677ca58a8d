import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { printable } from '../../domain/text';

/** `cursor` is the cell where the terminal's own cursor goes. */
export type Tone =
  'plain' | 'faint' | 'strong' | 'italic' | 'accent' | 'good' | 'warn' | 'bad' | 'special' | 'selected' | 'cursor';

/** Text in one tone, as it came. */
export interface Piece {
  text: string;
  tone: Tone;
}

/** Text that is safe to print, in one tone. Only `span` makes one. */
export interface Span extends Piece {
  width: number;
}

export type Line = readonly Span[];

/** Wider than any screen. What an agent wrote beyond it is never measured. */
const MOST_CHARACTERS = 1000;
const graphemes = new Intl.Segmenter();

export function span(raw: string, tone: Tone = 'plain'): Span {
  const text = printable(raw.slice(0, MOST_CHARACTERS)).replaceAll('\n', ' ');
  return { text, tone, width: stringWidth(text) };
}

export function gap(width: number): Span {
  const spaces = Math.max(0, width);
  return { text: ' '.repeat(spaces), tone: 'plain', width: spaces };
}

export function widthOf(line: Line): number {
  return line.reduce((sum, { width }) => sum + width, 0);
}

/** cli-truncate takes several times as long, and a frame cuts many lines. */
function shortened({ text, tone }: Span, room: number): Span {
  let [kept, width] = ['', 1];
  for (const { segment } of graphemes.segment(text)) {
    const wider = width + stringWidth(segment);
    if (wider > room) break;
    [kept, width] = [kept + segment, wider];
  }
  return { text: `${kept}…`, tone, width };
}

/** The line, with an ellipsis in place of what does not fit. */
export function clip(line: Line, width: number): Line {
  if (widthOf(line) <= width) return line;
  const kept: Span[] = [];
  let room = width;
  for (const part of line) {
    if (part.width >= room) return room > 0 ? [...kept, shortened(part, room)] : kept;
    kept.push(part);
    room -= part.width;
  }
  return kept;
}

/** The line at exactly `width`. */
export function pad(line: Line, width: number): Line {
  const clipped = clip(line, width);
  return [...clipped, gap(width - widthOf(clipped))];
}

/** `right` at the right edge, and as much of `left` as fits before it. */
export function spread(left: Line, right: Line, width: number): Line {
  const taken = widthOf(right);
  return taken ? [...pad(left, width - taken - 1), gap(1), ...right] : clip(left, width);
}

/** The parts that are there, with spaces between them. */
export function spaced(parts: readonly (Span | Line | false)[], spaces = 2): Line {
  const joined: Span[] = [];
  for (const part of parts) {
    const line = part && ('text' in part ? [part] : part);
    if (!line || !widthOf(line)) continue;
    if (joined.length) joined.push(gap(spaces));
    joined.push(...line);
  }
  return joined;
}

export function toned(line: Line, tone: Tone): Line {
  return line.map((part) => ({ ...part, tone }));
}

export function plainText(line: Line): string {
  return line.map(({ text }) => text).join('');
}

/** The line with each match of a search standing out. */
export function marked(line: Line, query: string): Line {
  const text = query && plainText(line).toLowerCase();
  if (!query || !text.includes(query.toLowerCase())) return line;
  const matches = text
    .split(query.toLowerCase())
    .map(({ length }) => '.'.repeat(length))
    .join('!'.repeat(query.length));
  let end = 0;
  return line.flatMap((part) => {
    end += part.text.length;
    const runs = matches.slice(end - part.text.length, end).matchAll(/!+|\.+/g);
    return [...runs].map(({ 0: run, index }) =>
      span(part.text.slice(index, index + run.length), run[0] === '!' ? 'selected' : part.tone),
    );
  });
}

/** A row of a list. The mark tells the selection where there is no colour or inverse video. */
export function listRow(line: Line, width: number, selected: boolean, focused = true): Line {
  if (!selected) return [gap(2), ...line];
  return focused ? toned(pad([span('▸ '), ...line], width), 'selected') : [span('▸ ', 'accent'), ...line];
}

export function wrap(text: string, width: number, tone: Tone = 'plain'): Line[] {
  const wrapped = wrapAnsi(printable(text), Math.max(1, width), { hard: true });
  return wrapped.split('\n').map((line) => [span(line, tone)]);
}

/** At most `count` lines, ending in an ellipsis when there were more. */
export function firstLines(lines: readonly Line[], count: number): Line[] {
  if (lines.length <= count) return [...lines];
  return lines.slice(0, Math.max(0, count)).map((line, at) => (at === count - 1 ? [...line, span(' …')] : line));
}
