import type { ReactElement } from 'react';
import { closing, movement, sideways } from '../keys';
import { oncePerWidth } from '../parts/document';
import { type Piece, span, type Tone, wrap } from '../parts/line';
import { inside } from '../parts/pane';
import { windowAt, within } from '../parts/scroll';
import { type Dialog, type Place, Slice, type Ui, type ViewProps } from '../ui';
import { Modal, modalRoom } from './modal';

const SIDE_STEP = 20;

/** The lines for a width. They are made again when the pane is resized. */
type Layout = (width: number) => readonly Piece[];

const pager = new Slice({ title: '', layout: (() => []) as Layout, first: 0, shift: 0 });

function linesIn(ui: Ui): readonly Piece[] {
  return pager.of(ui).layout(inside(ui.state.size).width);
}

function pageHeight(ui: Ui): number {
  return modalRoom(ui, place, ui.state.size, Number.POSITIVE_INFINITY).height;
}

function scroll(ui: Ui, by: number): void {
  const most = linesIn(ui).length - pageHeight(ui);
  pager.set(ui, { first: within(within(pager.of(ui).first, most) + by, most) });
}

function shift(ui: Ui, by: number): void {
  const longest = linesIn(ui).reduce((most, { text }) => Math.max(most, text.length), 0);
  pager.set(ui, { shift: within(pager.of(ui).shift + by * SIDE_STEP, longest - SIDE_STEP) });
}

const place: Place = {
  title: 'In a diff or other long text',
  bindings: [
    ...movement(pageHeight, scroll),
    { keys: [' '], label: 'next page', help: 'A page down', run: (ui) => scroll(ui, pageHeight(ui)) },
    sideways('Scroll right, left', shift),
    closing(['esc', 'q', 'enter', '?'], 'close'),
  ],
};

function Pager({ ui, ...size }: ViewProps): ReactElement {
  const { title, first, shift: left } = pager.of(ui);
  const room = modalRoom(ui, place, size, Number.POSITIVE_INFINITY);
  const { lines, aside } = windowAt(linesIn(ui), first, room.height, ({ text, tone }) => [
    span(text.slice(left), tone),
  ]);
  const filled = Array.from({ length: room.height }, (_, at) => lines[at] ?? []);
  return <Modal room={room} title={title} aside={aside} lines={filled} />;
}

export const PAGER: Dialog = { place, View: Pager };

export function wrappedLines(text: string, width: number, tone: Tone): Piece[] {
  return wrap(text, width).map(([part]) => ({ text: part?.text ?? '', tone }));
}

export function openPager(ui: Ui, title: string, layout: Layout): void {
  pager.reset(ui, { title, layout: oncePerWidth(layout) });
  ui.set({ dialog: PAGER });
}
