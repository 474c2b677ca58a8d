import type { TranscriptItem } from '../../domain/message';
import type { Timeline } from '../../domain/timeline';

/** A harness goes on writing its transcript under the killswitch. What it wrote then is neither shown nor sent on. */

export interface ByteRange {
  from: number;
  to: number;
}

export function unrecordedSpans({ marks }: Timeline): ByteRange[] {
  const spans: ByteRange[] = [];
  for (const { kind, at } of marks) {
    const open = spans.at(-1)?.to === Number.POSITIVE_INFINITY ? spans.at(-1) : undefined;
    if (kind === 'disabled' && !open) spans.push({ from: at, to: Number.POSITIVE_INFINITY });
    // A branch does not inherit its source's killswitch.
    else if (open && (kind === 'enabled' || kind === 'branched')) open.to = at;
  }
  return spans;
}

/** An entry with no time may lie in any of the spans. */
export function recordedOnly(entries: readonly TranscriptItem[], spans: readonly ByteRange[]): TranscriptItem[] {
  return entries.filter(({ at }) => !spans.some(({ from, to }) => at === undefined || (at >= from && at <= to)));
}
