import { Box } from 'ink';
import { type ReactElement, useEffect } from 'react';
import type { FeedData } from '../../domain/feed';
import { openPager } from '../dialogs/pager';
import { bodySize } from '../frame';
import { movement } from '../keys';
import { keeper } from '../parts/kept';
import { firstLines, gap, plainText, span, wrap } from '../parts/line';
import { inside, Lines, Pane, type Size } from '../parts/pane';
import { useList, within } from '../parts/scroll';
import { type Binding, type Screen, Slice, type Ui, useClock, type ViewProps } from '../ui';
import type { Act, ActName, List, Row } from './rows';

const TICK_MS = 1000;
const HARMLESS_ACTS: ActName[] = ['open', 'agent', 'diff'];
const SIDE_BY_SIDE_FROM = 120;
const BORDERS = 2;
const LEAST_PANE = BORDERS + 1;
const LEAST_DETAIL = 6;

interface Arranged {
  lists: readonly List[];
  rows: readonly Row[];
}

/** The selection, the keys and the view that the screens made of lists share. */
export class Board {
  /** `at` is where the row last stood, for when it is gone. */
  private readonly cursor = new Slice({ key: '', at: 0 });
  private readonly arranged = keeper<Arranged>();
  private readonly listsOf: (data: FeedData) => List[];

  constructor(listsOf: (data: FeedData) => List[]) {
    this.listsOf = listsOf;
  }

  /** The keys that move, and Enter. */
  browsing(help: string): Binding[] {
    return [
      ...movement(
        (ui) => Math.floor(bodySize(ui).height / 2),
        (ui, by) => this.select(ui, this.index(ui) + by),
      ),
      {
        keys: ['enter'],
        label: (ui) => this.selected(ui)?.acts.open?.label ?? 'details',
        help,
        when: (ui) => this.selected(ui) !== undefined,
        run: (ui) => this.open(ui),
      },
      {
        keys: ['tab', 'l', 'right', 'shift+tab', 'h', 'left'],
        label: 'next list',
        minor: true,
        help: 'Go to the next list, the one before',
        run: (ui, key) => this.changeList(ui, ['tab', 'l', 'right'].includes(key) ? 1 : -1),
      },
    ];
  }

  /** A key that the selected row gives its meaning. */
  acting(name: ActName, key: string, help: string, instead: string): Binding {
    const act = (ui: Ui): Act | undefined => this.selected(ui)?.acts[name];
    return {
      keys: [key],
      help,
      dangerous: !HARMLESS_ACTS.includes(name),
      label: (ui) => act(ui)?.label ?? '',
      unavailable: (ui) => (act(ui) ? undefined : instead),
      run: (ui) => act(ui)?.run(ui),
    };
  }

  selectFirst(ui: Ui): void {
    this.cursor.reset(ui, {});
  }

  screen(title: string, bindings: Binding[]): Screen {
    return { title, places: [{ title, bindings }], View: (props) => this.View(props) };
  }

  private View({ ui, ...size }: ViewProps): ReactElement {
    const { lists } = this.arrange(ui);
    const [row, at] = [this.selected(ui), this.index(ui)];
    useEffect(() => {
      const { key, at: was } = this.cursor.of(ui);
      if (row && (key !== row.key || was !== at)) this.select(ui, at);
    });
    useClock(ui, TICK_MS);
    const focused = lists.findIndex(({ rows }) => row && rows.includes(row));
    const mouse = {
      choose: (chosen: Row | undefined) => chosen && this.select(ui, this.arrange(ui).rows.indexOf(chosen)),
      wheel: (by: number) => this.select(ui, this.index(ui) + by),
    };
    const counts = lists.map(({ rows }) => rows.length);
    const { isWide, width, heights, detail } = boardLayout(size, counts, focused);
    return (
      <Box flexDirection={isWide ? 'row' : 'column'}>
        <Box flexDirection="column" flexShrink={0}>
          {lists.map((list, index) => (
            <ListPane
              key={list.title}
              ui={ui}
              list={list}
              selected={row}
              mouse={mouse}
              width={width}
              height={heights[index] ?? 0}
            />
          ))}
        </Box>
        {row && detail && <DetailPane ui={ui} row={row} {...detail} />}
      </Box>
    );
  }

  private arrange({ state: { data } }: Ui): Arranged {
    return this.arranged(data, [], () => {
      const lists = this.listsOf(data);
      return { lists, rows: lists.flatMap(({ rows }) => rows) };
    });
  }

  private index(ui: Ui): number {
    const { rows } = this.arrange(ui);
    const { key, at } = this.cursor.of(ui);
    const found = rows[at]?.key === key ? at : rows.findIndex((row) => row.key === key);
    return found < 0 ? within(at, rows.length - 1) : found;
  }

  private selected(ui: Ui): Row | undefined {
    return this.arrange(ui).rows[this.index(ui)];
  }

  private select(ui: Ui, index: number): void {
    const { rows } = this.arrange(ui);
    const at = within(index, rows.length - 1);
    this.cursor.set(ui, { key: rows[at]?.key ?? '', at });
  }

  private changeList(ui: Ui, by: number): void {
    const { lists, rows } = this.arrange(ui);
    const starts = lists.flatMap(({ rows: [first] }) => (first ? [rows.indexOf(first)] : []));
    const current = starts.findLastIndex((start) => start <= this.index(ui));
    this.select(ui, starts.at((current + by) % starts.length) ?? 0);
  }

  private open(ui: Ui): void {
    const row = this.selected(ui);
    if (row?.acts.open) row.acts.open.run(ui);
    else if (row) {
      openPager(ui, row.title, (width) =>
        row.detail(ui, width, Number.POSITIVE_INFINITY).map((line) => ({
          text: plainText(line),
          tone: line[0]?.tone ?? 'plain',
        })),
      );
    }
  }
}

interface ListProps extends ViewProps {
  list: List;
  selected?: Row;
  mouse: { choose(row: Row | undefined): void; wheel(by: number): void };
}

function ListPane({ ui, list, selected, mouse, ...size }: ListProps): ReactElement | null {
  const { rows, summary, empty } = list;
  const room = inside(size);
  const at = selected ? rows.indexOf(selected) : -1;
  const { first, lines, aside } = useList(rows, at, room, (row, width) => row.line(ui, width));
  const title = [span(list.title, 'strong')];
  if (!size.height) return null;
  if (!room.height) {
    return <Lines lines={[[gap(2), ...title, span(`  ${summary || 'none'}`, 'faint')]]} width={size.width} />;
  }
  return (
    <Pane
      {...size}
      title={title}
      aside={aside.length ? aside : [span(summary, 'faint')]}
      lines={rows.length ? lines : firstLines(wrap(empty, room.width, 'faint'), room.height)}
      focused={at >= 0}
      mouse={{ click: (y) => mouse.choose(rows[first + y - 1]), wheel: mouse.wheel }}
    />
  );
}

function DetailPane({ ui, row, ...size }: ViewProps & { row: Row }): ReactElement {
  const { width, height } = inside(size);
  return <Pane {...size} title={row.title} lines={firstLines(row.detail(ui, width, height), height)} />;
}

interface BoardLayout {
  isWide: boolean;
  /** Of the lists. One that is a single row high shows only its summary. */
  width: number;
  heights: number[];
  detail?: Size;
}

/** Each list gets what it needs, as far as the room goes round. What is left goes to one that is cut short. */
function share(room: number, needs: number[], focused: number): number[] {
  const last = needs.length - 1;
  const owner = focused < 0 ? last : focused;
  if (room < needs.length * LEAST_PANE) {
    const others = room >= LEAST_PANE + last ? 1 : 0;
    return needs.map((_, at) => (at === owner ? room - others * last : others));
  }
  let most = room;
  const taken = (): number => needs.reduce((sum, need) => sum + Math.min(need, most), 0);
  while (taken() > room) most--;
  const spare = room - taken();
  const cut = needs.findIndex((need) => need > most);
  const taker = (needs[owner] ?? 0) > most ? owner : cut < 0 ? last : cut;
  return needs.map((need, at) => Math.min(need, most) + (at === taker ? spare : 0));
}

function boardLayout({ width, height }: Size, counts: number[], focused: number): BoardLayout {
  const needs = counts.map((count) => Math.max(LEAST_PANE, count + BORDERS));
  const isWide = width >= SIDE_BY_SIDE_FROM && focused >= 0;
  if (isWide) {
    const left = Math.round(width * 0.55);
    return { isWide, width: left, heights: share(height, needs, focused), detail: { width: width - left, height } };
  }
  const hasDetail = focused >= 0 && height > (counts.length + 1) * LEAST_PANE + LEAST_DETAIL;
  const needed = needs.reduce((sum, need) => sum + need, 0);
  const below = hasDetail ? Math.max(LEAST_DETAIL, Math.floor(height / 3), height - needed) : 0;
  const detail = hasDetail ? { width, height: below } : undefined;
  return { isWide, width, heights: share(height - below, needs, focused), detail };
}
