import type { Goal, Loop, Monitor, Task, Wake } from '../../domain/automation/items';
import type { Request } from '../../domain/request';
import { formatDuration } from '../../domain/text';
import { agentHere, findAgent } from '../agents/fleet';
import { AGENTS } from '../agents/screen';
import { openAgent } from '../conversation/turns';
import { ask } from '../dialogs/confirm';
import { type Line, type Span, spaced, span, spread, type Tone, widthOf, wrap } from '../parts/line';
import { perform } from '../requests';
import type { Ui } from '../ui';

/** A board is a screen of lists, with the selected row's detail beside them. */

/** What a key does to one row. */
export interface Act {
  /** For the footer. */
  label: string;
  run(ui: Ui): void;
}

/** Enter shows the detail in full where a row has no `open` of its own. */
export type ActName =
  | 'open'
  | 'agent'
  | 'toggle'
  | 'pause'
  | 'remove'
  | 'undo'
  | 'rollback'
  | 'branch'
  | 'diff'
  | 'resume'
  | 'cancel'
  | 'land';

export interface Row {
  /** Unique on its board. The selection follows it, so a change to the list never moves a key press onto another row. */
  key: string;
  title: string;
  line(ui: Ui, width: number): Line;
  /** `height` is the room that there is. It is infinite in the pager. */
  detail(ui: Ui, width: number, height: number): Line[];
  acts: Partial<Record<ActName, Act>>;
}

export interface List {
  title: string;
  /** For the right of its border. */
  summary: string;
  /** What it says while it has no rows. */
  empty: string;
  rows: readonly Row[];
}

const MOST_TEXT_CHARACTERS = 8000;

export function performing(label: string, request: Request): Act {
  return { label, run: (ui) => perform(ui, request) };
}

export function confirming(verb: string, request: Request): Act {
  return { label: verb, run: (ui) => ask(ui, { ...request, verb, final: true }) };
}

/** Goes to an agent's turns. */
export function visiting(name: string | null): Act | undefined {
  if (name === null) return undefined;
  return {
    label: 'agent',
    run(ui): void {
      const agent = findAgent(ui, agentHere(ui, name));
      if (agent) {
        openAgent(ui, agent);
        ui.set({ screen: AGENTS });
      } else ui.say(`There is no agent ${name}.`);
    },
  };
}

export function prose(text: string | null | undefined | false, width: number, tone?: Tone): Line[] {
  return text ? wrap(text.slice(0, MOST_TEXT_CHARACTERS), width, tone) : [];
}

/** The blocks that have lines, with an empty line between them. */
export function paragraphs(...blocks: Line[][]): Line[] {
  return blocks.filter(({ length }) => length).flatMap((block, at) => (at ? [[], ...block] : block));
}

/** "2 pending · 1 completed". */
export function tally(items: readonly { status: string }[]): string {
  const counts = new Map<string, number>();
  for (const { status } of items) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, count]) => `${count} ${status.replace('_', ' ')}`).join(' · ');
}

/** Those that pass first, oldest first, and then the others, newest first. */
export function liveFirst<T>(items: readonly T[], isLive: (item: T) => boolean): T[] {
  return [...items.filter(isLive), ...items.filter((item) => !isLive(item)).reverse()];
}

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

export function statusSpan({ status }: Item): Span {
  return span(status.replace('_', ' '), MARKS[status][1]);
}

/** The mark, the id and `text`, with as many `facts` at the right as fit. The first ones give way first. */
export function itemLine(item: Item, text: Line, facts: (Span | false)[], width: number): Line {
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
