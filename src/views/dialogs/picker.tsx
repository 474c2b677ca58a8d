import type { ReactElement } from 'react';
import { closing, movement } from '../keys';
import type { Line } from '../parts/line';
import { useList, within } from '../parts/scroll';
import { type Place, Slice, type Ui, type ViewProps } from '../ui';
import { Modal, modalRoom } from './modal';

interface Choice {
  line(width: number): Line;
  choose(): void;
}

const picker = new Slice({ title: '', choices: [] as readonly Choice[], at: 0 });

function move(ui: Ui, by: number): void {
  const { at, choices } = picker.of(ui);
  picker.set(ui, { at: within(at + by, choices.length - 1) });
}

function choose(ui: Ui): void {
  const { at, choices } = picker.of(ui);
  ui.set({ dialog: null });
  choices[at]?.choose();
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
  const { title, choices, at } = picker.of(ui);
  const room = modalRoom(ui, place, size);
  return <Modal room={room} title={title} {...useList(choices, at, room, ({ line }, width) => line(width))} />;
}

export function openPicker(ui: Ui, title: string, choices: readonly Choice[]): void {
  picker.reset(ui, { title, choices });
  ui.set({ dialog: { place, View: Picker } });
}
