import { MAX_LINE_BYTES } from '../../domain/bounds';
import { readRange, statOf } from './files';

const NEWLINE = 10;
const FIRST_READ_BYTES = 4096;
const MOST_READ_BYTES = 256 * 1024;

interface Line {
  text: string;
  start: number;
  /** Where the next line starts. */
  end: number;
}

/**
 * Finds lines in a long file by bisection. The lines that have a key must be in its order, and others may lie between
 * them. It sees the file at the length that it had when this was made.
 */
export class SortedLines {
  readonly size: number;
  private readonly path: string;
  private readonly keyOf: (line: string) => number | undefined;
  /** Searches for keys that are close take the same steps, and share them. */
  private readonly probes = new Map<number, { line: Line; key: number } | undefined>();

  constructor(path: string, keyOf: (line: string) => number | undefined) {
    const stats = statOf(path);
    this.size = stats?.isFile() ? stats.size : 0;
    this.path = path;
    this.keyOf = keyOf;
  }

  /** The whole lines between two offsets, read as they are asked for. One over the limit comes without its text. */
  *between(start: number, end = this.size): Generator<Line> {
    let [lineStart, position, length] = [start, start, FIRST_READ_BYTES];
    let parts: Buffer[] = [];
    while (position < Math.min(end, this.size)) {
      const chunk = readRange(this.path, position, Math.min(position + length, end, this.size));
      if (!chunk.length) return;
      let from = 0;
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, from)) {
        const lineEnd = position + at + 1;
        const bytes = lineEnd - lineStart > MAX_LINE_BYTES ? '' : Buffer.concat([...parts, chunk.subarray(from, at)]);
        yield { text: bytes.toString().trim(), start: lineStart, end: lineEnd };
        [lineStart, from, parts] = [lineEnd, at + 1, []];
      }
      position += chunk.length;
      if (position - lineStart <= MAX_LINE_BYTES) parts.push(chunk.subarray(from));
      length = Math.min(length * 2, MOST_READ_BYTES);
    }
  }

  /** The last line whose key is at most `most`. */
  lastUpTo(most: number): Line | undefined {
    let found: Line | undefined;
    for (let high = this.size; high - (found?.end ?? 0) > FIRST_READ_BYTES; ) {
      const middle = Math.floor(((found?.end ?? 0) + high) / 2);
      if (!this.probes.has(middle)) this.probes.set(middle, this.firstKeyed(middle, high));
      const probe = this.probes.get(middle);
      if (probe && probe.key <= most) found = probe.line;
      else high = middle;
    }
    for (const line of this.between(found?.end ?? 0)) {
      const key = this.keyOf(line.text);
      if (key !== undefined && key > most) break;
      if (key !== undefined) found = line;
    }
    return found;
  }

  /** Where the lines with a key over `key` begin. */
  offsetAfter(key: number): number {
    return this.lastUpTo(key)?.end ?? 0;
  }

  private firstKeyed(after: number, before: number): { line: Line; key: number } | undefined {
    for (const line of this.between(after)) {
      if (line.start > before) break;
      // The first one is only the end of a line.
      const key = line.start > after ? this.keyOf(line.text) : undefined;
      if (key !== undefined) return { line, key };
    }
    return undefined;
  }
}
