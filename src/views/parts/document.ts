import { type Line, plainText } from './line';
import type { Size } from './pane';

/**
 * Text of any length, of which only the part on screen is ever laid out. A document is a list of sections, such as
 * turns, and a section is a list of blocks, such as paragraphs. Both are made when they are first asked for.
 */
export interface Document {
  sections: number;
  /** Never empty. */
  blocks(section: number): readonly Block[];
}

export interface Block {
  /** What a search looks in. */
  text: string;
  /** It is a part of a turn's last reply. */
  isReply?: boolean;
  /** Never empty. */
  lines(width: number): readonly Line[];
}

export interface Position {
  section: number;
  block: number;
  line: number;
}

export interface PlacedLine {
  at: Position;
  line: Line;
}

/** Calls `layout` again only when the width has changed. */
export function oncePerWidth<T>(layout: (width: number) => T): (width: number) => T {
  let last: { width: number; result: T } | undefined;
  return (width) => {
    if (last?.width !== width) last = { width, result: layout(width) };
    return last.result;
  };
}

export function block(text: string, draw: (width: number) => readonly Line[]): Block {
  const lines = oncePerWidth((width): readonly Line[] => {
    const drawn = draw(width);
    return drawn.length ? drawn : [[]];
  });
  return { text, lines };
}

export const BLANK: Block = block('', () => []);

export function documentOf(sections: readonly (readonly Block[])[]): Document {
  const filled = sections.filter(({ length }) => length);
  return { sections: Math.max(1, filled.length), blocks: (section) => filled[section] ?? [BLANK] };
}

export function startOf(section: number): Position {
  return { section, block: 0, line: 0 };
}

/** The last line of a section. */
export function endOf(section: number): Position {
  return { section, block: Number.POSITIVE_INFINITY, line: Number.POSITIVE_INFINITY };
}

export function isBefore(a: Position, b: Position): boolean {
  return (a.section - b.section || a.block - b.block || a.line - b.line) < 0;
}

function linesAt(document: Document, { section, block: index }: Position, width: number): readonly Line[] {
  return document.blocks(section)[index]?.lines(width) ?? [[]];
}

/** The nearest position that exists. A resize or a new event may have taken the one that was remembered. */
export function settled(document: Document, at: Position, width: number): Position {
  const section = Math.max(0, Math.min(at.section, document.sections - 1));
  const found = { section, block: Math.min(at.block, document.blocks(section).length - 1), line: 0 };
  return { ...found, line: Math.min(at.line, linesAt(document, found, width).length - 1) };
}

/** The start of the block after or before. */
function nextBlock(document: Document, { section, block: index }: Position, by: 1 | -1): Position | undefined {
  if (document.blocks(section)[index + by]) return { section, block: index + by, line: 0 };
  const other = section + by;
  if (other < 0 || other >= document.sections) return undefined;
  return { section: other, block: by > 0 ? 0 : document.blocks(other).length - 1, line: 0 };
}

function nextLine(document: Document, at: Position, by: 1 | -1, width: number): Position | undefined {
  if (linesAt(document, at, width)[at.line + by]) return { ...at, line: at.line + by };
  const other = nextBlock(document, at, by);
  return other && by < 0 ? { ...other, line: linesAt(document, other, width).length - 1 } : other;
}

/** `by` lines further, or as far as the document goes. */
export function moved(document: Document, from: Position, by: number, width: number): Position {
  if (!Number.isFinite(by)) return settled(document, by < 0 ? startOf(0) : endOf(document.sections), width);
  let at = settled(document, from, width);
  for (let steps = Math.abs(by); steps > 0; steps--) at = nextLine(document, at, by < 0 ? -1 : 1, width) ?? at;
  return at;
}

/** The top of the page whose last line is `bottom`. */
export function pageEndingAt(document: Document, bottom: Position, { width, height }: Size): Position {
  return moved(document, bottom, 1 - Math.max(1, height), width);
}

function rowsFrom(document: Document, top: Position, { width, height }: Size): PlacedLine[] {
  const rows: PlacedLine[] = [];
  let at: Position | undefined = settled(document, top, width);
  while (at && rows.length < height) {
    rows.push({ at, line: linesAt(document, at, width)[at.line] ?? [] });
    at = nextLine(document, at, 1, width);
  }
  return rows;
}

export interface Page {
  top: Position;
  rows: PlacedLine[];
  /** Nothing comes after its last row. */
  isLast: boolean;
}

/** The page that begins at `top`, but never one past the last. With null it is the last. */
export function pageAt(document: Document, top: Position | null, size: Size): Page {
  const ahead = top ? rowsFrom(document, top, { ...size, height: size.height + 1 }) : [];
  if (ahead[0] && ahead.length > size.height) return { top: ahead[0].at, rows: ahead.slice(0, -1), isLast: false };
  const last = pageEndingAt(document, endOf(document.sections), size);
  return { top: last, rows: rowsFrom(document, last, size), isLast: true };
}

/** The page that begins at `top`, or if that holds nothing of `section`, as after a resize, the nearest that does. */
export function pageShowing(document: Document, top: Position, section: number, size: Size): Page {
  const page = pageAt(document, top, size);
  if (page.rows.some(({ at }) => at.section === section)) return page;
  const [start, showingEnd] = [startOf(section), pageEndingAt(document, endOf(section), size)];
  return pageAt(document, isBefore(start, page.top) || isBefore(start, showingEnd) ? start : showingEnd, size);
}

/** The next line that holds `query`, in any letter case, after or before `from`. It goes round the ends. */
export function find(
  document: Document,
  from: Position,
  query: string,
  by: 1 | -1,
  width: number,
): Position | undefined {
  const wanted = query.toLowerCase();
  const holds = (text: string): boolean => text.toLowerCase().includes(wanted);
  const matchesIn = (at: Position): Position[] => {
    if (!holds(document.blocks(at.section)[at.block]?.text ?? '')) return [];
    const lines = linesAt(document, at, width).flatMap((line, index) => (holds(plainText(line)) ? [index] : []));
    // The words may be broken over two lines, or be folded away, as a tool's output is.
    const all = (lines.length ? lines : [0]).map((line) => ({ ...at, line }));
    return by > 0 ? all : all.reverse();
  };
  const start = settled(document, from, width);
  const near = matchesIn(start).find((match) => (match.line - start.line) * by > 0);
  if (near) return near;
  let at = start;
  do {
    at = nextBlock(document, at, by) ?? moved(document, at, -by * Number.POSITIVE_INFINITY, width);
    const [match] = matchesIn(at);
    if (match) return match;
  } while (at.section !== start.section || at.block !== start.block);
  return undefined;
}
