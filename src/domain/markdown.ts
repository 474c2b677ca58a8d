// Not a CommonMark parser: people and models write `##Active` or `**Active**` for a heading and leave fences open,
// and such a parser would then lose the sections.

export interface Heading {
  /** The line it starts at, and the first line after it. */
  at: number;
  end: number;
  level: number;
  /** In lower case, without emphasis, emoji or a colon. */
  name: string;
}

/** The level of a line in bold that stands for a heading. One that only ends in a colon is a level below. */
export const LABEL_LEVEL = 7;
const LONGEST_HEADING = 300;

export function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n';
}

export function splitLines(text: string): string[] {
  return text
    .replace(/^\ufeff/, '')
    .replace(/(\r\n?|\n)$/, '')
    .split(/\r\n?|\n/);
}

/** Replaces the lines from `at` up to `end`. Every other byte stays. */
export function replaceLines(text: string, at: number, end: number, lines: readonly string[]): string {
  const bom = text.startsWith('\ufeff') ? '\ufeff' : '';
  const whole = text.slice(bom.length).split(/(?<=\n|\r(?!\n))/);
  return bom + whole.toSpliced(at, end - at, ...lines.map((line) => line + lineEndOf(text))).join('');
}

export function isBlank(line: string): boolean {
  return line.trim() === '';
}

export function withoutOuterBlanks(lines: readonly string[]): string[] {
  const first = lines.findIndex((line) => !isBlank(line));
  return first < 0 ? [] : lines.slice(first, lines.findLastIndex((line) => !isBlank(line)) + 1);
}

export function fenceOf(line: string): string | undefined {
  return /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line.slice(0, LONGEST_HEADING))?.[1];
}

/** The lines, with fenced code blanked. A fence that is never closed hides nothing. */
export function outsideFences(lines: readonly string[]): string[] {
  const shown = [...lines];
  let open: { at: number; fence: string } | undefined;
  lines.forEach((line, at) => {
    const fence = fenceOf(line);
    if (!fence) return;
    if (!open) open = { at, fence };
    else if (fence.startsWith(open.fence)) {
      shown.fill('', open.at, at + 1);
      open = undefined;
    }
  });
  return shown;
}

function nameOf(title: string): string {
  return (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ');
}

export function headingsOf(lines: readonly string[]): Heading[] {
  return outsideFences(lines).flatMap((line, at, shown) => {
    if (line.length > LONGEST_HEADING || isBlank(line)) return [];
    const name = nameOf(line);
    const hashes = /^ {0,3}(#{1,6})(?:\s|(?<=##)\p{L})/u.exec(line)?.[1];
    if (hashes) return [{ at, end: at + 1, level: hashes.length, name }];
    const underline = /^\p{L}/u.test(line) && !line.includes(':') && /^(={3,}|-{3,})\s*$/.exec(shown[at + 1] ?? '');
    if (underline && isBlank(shown[at - 1] ?? '')) {
      return [{ at, end: at + 2, level: underline[0].startsWith('=') ? 1 : 2, name }];
    }
    if (/^\*\*[^*]+\*\*:?\s*$/.test(line)) return [{ at, end: at + 1, level: LABEL_LEVEL, name }];
    return /^[\p{L} ]+:\s*$/u.test(line) ? [{ at, end: at + 1, level: LABEL_LEVEL + 1, name }] : [];
  });
}
