import { statOf } from '../data/os/files';
import { type AuditTail, forEachEvent, timelineTail } from '../data/store/audit-tail';
import { applyToTimeline, newTimeline, type Timeline } from '../domain/timeline';

/** A log up to this size is read whole at once. Of a longer one, this much of the end is read first. */
const FIRST_BYTES = 64 * 1024;
/** About what can be read between two keys without either being felt. */
const STEP_BYTES = 128 * 1024;

/** Follows an agent's turns. The newest are there at once, however long the log is. */
export class TimelineReader {
  private readonly path: string;
  private readonly whole: AuditTail<Timeline>;
  private end: { size: number; timeline: Timeline } | undefined;

  constructor(path: string) {
    this.path = path;
    this.whole = timelineTail(path);
  }

  get timeline(): Timeline {
    return this.end?.timeline ?? this.whole.value;
  }

  get isWhole(): boolean {
    return !this.end;
  }

  /** Returns whether `timeline` has changed. */
  refresh(): boolean {
    const size = statOf(this.path)?.size ?? 0;
    const isBehind = size - this.whole.state.offset > FIRST_BYTES && (this.end || !this.whole.state.offset);
    if (!isBehind) return this.readAll();
    if (size === this.end?.size) return false;
    const timeline = this.lastTurns(size);
    // In an old log each prompt starts the numbers anew, so a turn's number takes the whole log to tell.
    if (timeline.turns.length < 2 || !timeline.turns.some(({ commit }) => commit)) return this.readAll();
    this.end = { size, timeline };
    return true;
  }

  /** Reads a little more of the older turns. Returns whether that was the last of them. */
  readMore(): boolean {
    if (!this.end) return false;
    const before = this.whole.state.offset;
    this.whole.refresh(STEP_BYTES);
    return this.whole.state.offset === before ? this.readAll() : this.refresh() && this.isWhole;
  }

  readAll(): boolean {
    const wasPartial = !this.isWhole;
    this.end = undefined;
    return this.whole.refresh() || wasPartial;
  }

  private lastTurns(size: number): Timeline {
    const timeline = newTimeline();
    forEachEvent(this.path, size - FIRST_BYTES, size, (event) => {
      if (timeline.turns.length || event.event === 'turn_start') applyToTimeline(timeline, event);
    });
    return timeline;
  }
}
