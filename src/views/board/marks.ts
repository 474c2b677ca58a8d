import type { Goal, Loop, Monitor, Task, Wake } from '../../domain/automation/items';
import { formatDuration } from '../../domain/text';
import { type Line, type Span, spaced, span, spread, type Tone, widthOf } from '../parts/line';

type Item = Goal | Loop | Monitor | Task | Wake;

const MARKS: Record<Item['status'], [glyph: string, tone: Tone]> = {
  pending: ['○', 'plain'],
  waiting: ['○', 'warn'],
  in_progress: ['●', 'good'],
  active: ['●', 'good'],
  running: ['●', 'good'],
  sending: ['●', 'good'],
  blocked: ['◆', 'warn'],
  paused: ['‖', 'special'],
  completed: ['✓', 'faint'],
  delivered: ['✓', 'faint'],
  satisfied: ['✓', 'good'],
  failed: ['✗', 'bad'],
  error: ['✗', 'bad'],
  stopped: ['■', 'faint'],
  expired: ['■', 'faint'],
  dropped: ['■', 'faint'],
  archived: ['■', 'faint'],
};

/** What a narrow row keeps for its title before it shows facts. */
const LEAST_TITLE = 20;

export function statusSpan({ status }: Pick<Item, 'status'>): Span {
  return span(status.replace('_', ' '), MARKS[status][1]);
}

/** The mark, the id and `text`, with as many `facts` at the right as fit. The first ones give way first. */
export function itemLine(item: Pick<Item, 'id' | 'status'>, text: Line, facts: (Span | false)[], width: number): Line {
  const [glyph, tone] = MARKS[item.status];
  const left = [span(glyph, tone), span(` ${item.id} `, 'faint'), ...text];
  const room = width - Math.min(widthOf(left), Math.max(LEAST_TITLE, width / 2)) - 1;
  const kept = [...facts];
  while (kept.length && widthOf(spaced(kept)) > room) kept.shift();
  return spread(left, spaced(kept), width);
}

export function ago(at: number, now: number): string {
  return `${formatDuration(now - at)} ago`;
}
