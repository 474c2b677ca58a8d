import type { ReactElement } from 'react';
import { closing, movement, type Place } from '../keys';
import { type Line, listRow, span } from '../parts/line';
import { position, useWindow, within } from '../parts/scroll';
import { type Dialog, Slice, type Ui, type ViewProps } from '../ui';
import { Modal, modalRoom } from './modal';

interface Choices {
  title: string;
  count: number;
  row(index: number, width: number): Line;
  choose(index: number): void;
}

const picker = new Slice<{ choices?: Choices; at: number }>({ at: 0 });

function move(ui: Ui, by: number): void {
  const { at, choices } = picker.of(ui);
  picker.set(ui, { at: within(at + by, (choices?.count ?? 0) - 1) });
}

function choose(ui: Ui): void {
  const { at, choices } = picker.of(ui);
  ui.set({ dialog: null });
  choices?.choose(at);
}

const place: Place = {
  title: 'In a list of choices',
  bindings: [
    ...movement((ui) => ui.state.size.height - 4, move),
    { keys: ['enter'], label: 'choose', help: 'Choose', run: choose },
    closing(['esc', 'q'], 'cancel'),
  ],
};

function Picker({ ui, ...size }: ViewProps): ReactElement {
  const { at, choices } = picker.of(ui);
  const { count = 0, title = '' } = choices ?? {};
  const room = modalRoom(ui, place, size);
  const first = useWindow(at, count, room.height);
  const lines = Array.from({ length: Math.min(count, room.height) }, (_, row) =>
    listRow(choices?.row(first + row, room.width - 2) ?? [], room.width, first + row === at),
  );
  const aside = position(first, room.height, count);
  return <Modal room={room} within={size} title={[span(title, 'strong')]} aside={aside} lines={lines} />;
}

const PICKER: Dialog = { place, View: Picker };

export function openPicker(ui: Ui, choices: Choices): void {
  picker.reset(ui, { choices });
  ui.set({ dialog: PICKER });
}
