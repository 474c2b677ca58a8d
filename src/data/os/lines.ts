import { closeSync, openSync, readSync } from 'node:fs';
import { MAX_LINE_BYTES } from '../../domain/bounds';

const NEWLINE = 10;
const CHUNK_BYTES = 1024 * 1024;

interface LineSink {
  /** A run of whole lines, each with its newline. The buffer is reused after the call. */
  lines(bytes: Buffer): void;
  overlong?(): void;
}

/** Cuts a byte stream at newlines with bounded memory. */
export class LineSplitter {
  private parts: Buffer[] = [];
  /** The length of the line that is still open. */
  pending = 0;
  private readonly sink: LineSink;

  constructor(sink: LineSink) {
    this.sink = sink;
  }

  push(chunk: Buffer): void {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    const start = end && this.pending ? chunk.indexOf(NEWLINE) + 1 : 0;
    if (start) {
      if (this.pending + start > MAX_LINE_BYTES) this.sink.overlong?.();
      else this.sink.lines(Buffer.concat([...this.parts, chunk.subarray(0, start)]));
      this.parts = [];
      this.pending = 0;
    }
    if (start < end) this.sink.lines(chunk.subarray(start, end));
    this.pending += chunk.length - end;
    if (this.pending > MAX_LINE_BYTES) this.parts = [];
    else if (end < chunk.length) this.parts.push(Buffer.from(chunk.subarray(end)));
  }

  /** The line that has no newline yet, unless it is over the limit. */
  rest(): string {
    return Buffer.concat(this.parts).toString();
  }
}

let chunk: Buffer | undefined;

export function pushFile(splitter: LineSplitter, path: string, start: number, end: number): number {
  chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
  const fd = openSync(path, 'r');
  let position = start;
  try {
    while (position < end) {
      const read = readSync(fd, chunk, 0, Math.min(chunk.length, end - position), position);
      if (!read) break;
      splitter.push(chunk.subarray(0, read));
      position += read;
    }
  } finally {
    closeSync(fd);
  }
  return position;
}

/** Hands on the whole lines between two offsets, and gives the offset after the last. */
export function readFileLines(path: string, start: number, end: number, sink: LineSink): number {
  const splitter = new LineSplitter(sink);
  return end > start ? pushFile(splitter, path, start, end) - splitter.pending : start;
}

/** The lines of a run that are not blank. Trimming also takes a BOM and a carriage return. */
export function textLines(bytes: Buffer): string[] {
  return bytes
    .toString()
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}
