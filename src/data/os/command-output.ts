import { appendFileSync } from 'node:fs';
import { lastPart, printable } from '../../domain/text';
import { orLog } from './debug-log';
import { readEnd, writePrivate } from './files';

const KEPT_BYTES = 256 * 1024;
const MOST_BYTES = 4 * KEPT_BYTES;
export const SHOWN_LINES = 200;
const FLUSH_MS = 100;
const WAKE_TAIL = { lines: 30, characters: 4000 };

/** The last lines of some output as a terminal would have left them: a carriage return starts its line over. */
export function finalLines(output: string, count: number): string[] {
  if (!output.trim()) return [];
  const lines = output.trimEnd().split('\n').slice(-count);
  return lines.map((line) => printable(line.trimEnd().split('\r').at(-1) ?? ''));
}

export function shortTail(output: string): string {
  return lastPart(finalLines(output, WAKE_TAIL.lines).join('\n'), WAKE_TAIL.characters);
}

export function readOutput(path: string): string {
  return readEnd(path, KEPT_BYTES);
}

export function shownOutput(path: string): string[] {
  return finalLines(readOutput(path), SHOWN_LINES);
}

/** The end of a stream, in bounded memory and, where it has a path, in a bounded file. */
export class BoundedOutput {
  private readonly path: string | undefined;
  private chunks: Buffer[] = [];
  private held = 0;
  private unwritten = 0;
  private written = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(path?: string) {
    this.path = path;
  }

  push(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.held += chunk.length;
    this.unwritten += chunk.length;
    if (this.held > MOST_BYTES) this.compact();
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  /** Writes what is new, and gives the end of all that came. */
  flush(): string {
    clearTimeout(this.timer);
    this.timer = undefined;
    const end = this.compact();
    const appends = this.unwritten <= end.length && this.written + this.unwritten <= MOST_BYTES;
    // A full disk must not end the command. The next flush tries again.
    orLog("saving a command's output", () => {
      if (this.path && appends) appendFileSync(this.path, end.subarray(end.length - this.unwritten), { mode: 0o600 });
      else if (this.path) writePrivate(this.path, end);
      this.written = appends ? this.written + this.unwritten : end.length;
      this.unwritten = 0;
    });
    return end.toString();
  }

  private compact(): Buffer {
    const end = Buffer.concat(this.chunks).subarray(-KEPT_BYTES);
    this.chunks = [end];
    this.held = end.length;
    return end;
  }
}
