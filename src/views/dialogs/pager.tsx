import type { ReactElement } from 'react';
import { closing, movement, type Place, sideways } from '../keys';
import type { Piece } from '../parts/line';
import { type Line, span, type Tone, wrap } from '../parts/line';
import { position, within } from '../parts/scroll';
import { type Dialog, Slice, type Ui, type ViewProps } from '../ui';
import { Modal, modalRoom } from './modal';

const SIDE_STEP = 20;
const pager = new Slice({ title: '', lines: [] as readonly Piece[], first: 0, shift: 0 });

function pageHeight(ui: Ui): number {
  return modalRoom(ui, place, ui.state.size, Number.POSITIVE_INFINITY).height;
}

function scroll(ui: Ui, by: number): void {
  const { first, lines } = pager.of(ui);
  pager.set(ui, { first: within(first + by, lines.length - pageHeight(ui)) });
}

function shift(ui: Ui, by: number): void {
  const longest = pager.of(ui).lines.reduce((most, { text }) => Math.max(most, text.length), 0);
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
  const { title, lines, first, shift: left } = pager.of(ui);
  const room = modalRoom(ui, place, size, Number.POSITIVE_INFINITY);
  const shown = Array.from({ length: room.height }, (_, at): Line => {
    const line = lines[first + at];
    return line ? [span(line.text.slice(left), line.tone)] : [];
  });
  const aside = position(first, room.height, lines.length);
  return <Modal room={room} within={size} title={[span(title, 'strong')]} aside={aside} lines={shown} />;
}

export const PAGER: Dialog = { place, View: Pager };

/** Prose, broken at the pager's width. */
export function wrappedLines(ui: Ui, text: string, tone: Tone): Piece[] {
  return wrap(text, ui.state.size.width - 4).map(([part]) => ({ text: part?.text ?? '', tone }));
}

export function openPager(ui: Ui, title: string, lines: readonly Piece[]): void {
  pager.reset(ui, { title, lines });
  ui.set({ dialog: PAGER });
}
