import { closeSync, openSync, readSync } from 'node:fs';
import { type AgentEvent, parseEvent, parseJson } from '../../domain/events';
import { applyToTimeline, newTimeline, type Timeline } from '../../domain/timeline';
import { orElse, stampOf, statOf } from '../os/files';
import { LineSplitter, pushFile, readFileLines, textLines } from '../os/lines';

/** How a log's lines become a value. */
export interface Fold<T> {
  start(): T;
  lines(value: T, bytes: Buffer): void;
  badLine(value: T): void;
}

/** How far a log was read, and what it gave. */
export interface TailState<T> {
  value: T;
  offset: number;
  /** Empty where only `sample` can tell whether it is the same log. */
  stamp: string;
  /** The bytes at the start and before `offset`, to notice a log that was replaced by a longer one. */
  sample: string;
}

const SAMPLE_BYTES = 48;
const scratch = Buffer.alloc(SAMPLE_BYTES);

export function eventFold<T>(
  start: () => T,
  apply: (value: T, event: AgentEvent) => void,
  badLine: (value: T) => void = () => undefined,
): Fold<T> {
  const lines = (value: T, bytes: Buffer): void => {
    for (const line of textLines(bytes)) {
      const event = parseEvent(parseJson(line));
      if (event) apply(value, event);
      else badLine(value);
    }
  };
  return { start, lines, badLine };
}

/** Follows an append-only log, reading only what is new. It starts over when the log was cut, replaced or deleted. */
export class AuditTail<T> {
  state: TailState<T>;
  private readonly path: string;
  private readonly fold: Fold<T>;

  constructor(path: string, fold: Fold<T>, saved?: TailState<T>) {
    this.path = path;
    this.fold = fold;
    this.state = saved ?? this.fresh();
  }

  get value(): T {
    return this.state.value;
  }

  /** Returns whether the log had changed. What lies past `mostBytes` is left for the next call. */
  refresh(mostBytes = Number.POSITIVE_INFINITY): boolean {
    const stats = statOf(this.path);
    const stamp = stampOf(stats);
    if (stamp === this.state.stamp) return false;
    const size = stats?.isFile() ? stats.size : 0;
    orElse(() => {
      if (!this.hasOnlyGrown(stamp, size)) this.state = this.fresh();
      const end = Math.min(size, this.state.offset + mostBytes);
      if (end > this.state.offset) this.readTo(end);
      this.state.stamp = end < size ? `${stamp} in part` : stamp;
    }, undefined);
    return true;
  }

  private fresh(): TailState<T> {
    return { value: this.fold.start(), offset: 0, stamp: '', sample: '' };
  }

  private hasOnlyGrown(stamp: string, size: number): boolean {
    const { offset, sample } = this.state;
    const sameFile = stamp.split(':')[0] === this.state.stamp.split(':')[0];
    const mayHaveGrown = this.state.stamp ? size > offset && sameFile : size >= offset;
    return offset > 0 && mayHaveGrown && this.sampleAt(offset) === sample;
  }

  private sampleAt(offset: number): string {
    const length = Math.min(offset, SAMPLE_BYTES);
    const fd = openSync(this.path, 'r');
    try {
      const read = (from: number): string => scratch.toString('base64', 0, readSync(fd, scratch, 0, length, from));
      return read(0) + read(offset - length);
    } finally {
      closeSync(fd);
    }
  }

  private readTo(size: number): void {
    const { state, fold } = this;
    const lines = (bytes: Buffer): void => fold.lines(state.value, bytes);
    const splitter = new LineSplitter({ lines, overlong: () => fold.badLine(state.value) });
    const end = pushFile(splitter, this.path, state.offset, size);
    // A last line with no newline counts once it is whole JSON. Until then it is still being written.
    if (splitter.pending && parseEvent(parseJson(splitter.rest().trim()))) splitter.push(Buffer.from('\n'));
    state.offset = end - splitter.pending;
    state.sample = this.sampleAt(state.offset);
  }
}

export function timelineTail(path: string): AuditTail<Timeline> {
  return new AuditTail(path, eventFold(newTimeline, applyToTimeline));
}

export function readTimeline(path: string): Timeline {
  const tail = timelineTail(path);
  tail.refresh();
  return tail.value;
}

/** Calls `take` for each event in a log between two offsets. */
export function forEachEvent(path: string, start: number, end: number, take: (event: AgentEvent) => void): void {
  const { lines } = eventFold(
    () => null,
    (_, event) => take(event),
  );
  orElse(() => readFileLines(path, start, end, { lines: (bytes) => lines(null, bytes) }), undefined);
}
