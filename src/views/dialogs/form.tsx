import type { ReactElement } from 'react';
import type { Request } from '../../domain/feed';
import { problemOf } from '../../domain/refusal';
import { closing, type Place } from '../keys';
import { gap, type Line, pad, span } from '../parts/line';
import { useWindow, within } from '../parts/scroll';
import { editingKeys, insert, type Typed, textOf, typed, typedLines, withBreaksShown } from '../parts/typing';
import { apply, problemText, report } from '../requests';
import { type Dialog, Slice, type Ui, type ViewProps } from '../ui';
import { Modal, modalRoom } from './modal';

export interface Field {
  /** Its key in the action's input. */
  name: string;
  label: string;
  /** Shown while it is empty. */
  hint: string;
  /** Enter walks through `required` and `asked` fields. The others are reached with Tab. */
  kind: 'required' | 'asked' | 'option' | 'switch';
  /** Throws a refusal for text that cannot work. */
  check?(text: string): unknown;
}

/** The text of each field that is not empty, and `true` for each switch that is on. */
type Values = Record<string, string | true>;

export interface Form {
  title: string;
  verb: string;
  fields: readonly Field[];
  request(values: Values): Request;
}

interface Filling {
  form: Form | undefined;
  texts: readonly Typed[];
  at: number;
}

const MOST_TEXT_ROWS = 6;
const filling = new Slice<Filling>({ form: undefined, texts: [], at: 0 });
/** What was typed into each form whose action then failed, by the form's title. */
const drafts = new Slice<Record<string, readonly Typed[] | undefined>>({});

export function openForm(ui: Ui, form: Form): void {
  filling.reset(ui, { form, texts: drafts.of(ui)[form.title] ?? form.fields.map(() => typed('')) });
  drafts.set(ui, { [form.title]: undefined });
  ui.set({ dialog: FORM });
}

function fieldAt(ui: Ui, offset = 0): Field | undefined {
  const { form, at } = filling.of(ui);
  return form?.fields[at + offset];
}

function change(ui: Ui, edit: (text: Typed) => Typed): void {
  const { texts, at } = filling.of(ui);
  filling.set(ui, { texts: texts.map((text, index) => (index === at ? edit(text) : text)) });
}

function type(ui: Ui, text: string): void {
  if (fieldAt(ui)?.kind !== 'switch') change(ui, insert(text));
  else if (text === ' ') change(ui, (old) => typed(textOf(old) ? '' : 'on'));
}

function move(ui: Ui, by: number): void {
  const { texts, at } = filling.of(ui);
  filling.set(ui, { at: within(at + by, texts.length - 1) });
}

function whyInvalid({ kind, label, check }: Field, text: string): string | undefined {
  if (!text.trim()) return kind === 'required' ? `Type the ${label.toLowerCase()} first.` : undefined;
  try {
    check?.(text);
    return undefined;
  } catch (error) {
    return problemText(problemOf(error));
  }
}

async function submit(ui: Ui, form: Form, texts: readonly Typed[]): Promise<void> {
  const values: Values = {};
  for (const [index, { name, kind }] of form.fields.entries()) {
    const text = textOf(texts[index] ?? typed(''));
    if (text.trim()) values[name] = kind === 'switch' || text;
  }
  ui.set({ dialog: null });
  const { presses } = ui.state;
  const request = form.request(values);
  const reply = await apply(ui, request);
  report(ui, request, reply);
  if (!reply.problem) return;
  drafts.set(ui, { [form.title]: texts });
  if (ui.state.presses === presses && !ui.state.dialog) openForm(ui, form);
}

function isLastStep(ui: Ui): boolean {
  const next = fieldAt(ui, 1)?.kind;
  return next !== 'required' && next !== 'asked';
}

function enter(ui: Ui): void {
  const { form, texts, at } = filling.of(ui);
  if (!form) return;
  const checked = isLastStep(ui) ? form.fields : form.fields.slice(0, at + 1);
  const reasons = checked.map((field, index) => whyInvalid(field, textOf(texts[index] ?? typed(''))));
  const wrong = reasons.findIndex(Boolean);
  if (wrong >= 0) {
    filling.set(ui, { at: wrong });
    ui.say(reasons[wrong] ?? '');
  } else if (isLastStep(ui)) void submit(ui, form, texts);
  else move(ui, 1);
}

async function openEditor(ui: Ui): Promise<void> {
  const { texts, at } = filling.of(ui);
  try {
    await ui.suspend(async () => {
      const text = await ui.terminal.edit(textOf(texts[at] ?? typed('')));
      change(ui, () => typed(text.replaceAll('\r\n', '\n').trimEnd()));
    });
  } catch (error) {
    ui.say(problemText(problemOf(error)), 'bad');
  }
}

const isText = (ui: Ui): boolean => fieldAt(ui)?.kind !== 'switch';

const place: Place = {
  title: 'In a form',
  type,
  bindings: [
    {
      keys: ['enter'],
      label: (ui) => (isLastStep(ui) ? (filling.of(ui).form?.verb ?? '') : 'next'),
      help: 'Go to the next field; after the last one that is needed, go ahead',
      run: enter,
    },
    {
      keys: ['tab', 'down', 'shift+tab', 'up'],
      label: 'fields',
      help: 'Go to the next field, the one before',
      when: (ui) => filling.of(ui).texts.length > 1,
      run: (ui, key) => move(ui, key === 'tab' || key === 'down' ? 1 : -1),
    },
    { keys: [' '], label: 'switch', help: 'Turn a switch on or off', when: (ui) => !isText(ui), run: type },
    { keys: ['ctrl+j', 'alt+enter'], help: 'Start a new line', run: (ui) => type(ui, '\n') },
    { keys: ['ctrl+g'], label: 'editor', help: 'Edit in `$EDITOR`', when: isText, run: (ui) => void openEditor(ui) },
    ...editingKeys(change),
    closing(['esc'], 'cancel'),
  ],
};

function valueLines({ kind, hint }: Field, text: Typed, focused: boolean, width: number, rows: number): Line[] {
  const value = textOf(text);
  if (kind === 'switch')
    return [[span(value ? '[x]' : '[ ]', focused ? 'selected' : 'plain'), span(` ${hint}`, 'faint')]];
  if (!value) return [[span(hint.charAt(0), focused ? 'selected' : 'faint'), span(hint.slice(1), 'faint')]];
  return focused ? typedLines(text, width, rows) : [[span(withBreaksShown(value))]];
}

function FormView({ ui, ...size }: ViewProps): ReactElement {
  const { form, texts, at } = filling.of(ui);
  const fields = form?.fields ?? [];
  const room = modalRoom(ui, place, size);
  const column = Math.max(...fields.map(({ label }) => label.length)) + 4;
  const rows = Math.min(MOST_TEXT_ROWS, room.height);
  const blocks = fields.map((field, index) => {
    const label = index === at ? span(`▸ ${field.label}`, 'accent') : span(`  ${field.label}`);
    const lines = valueLines(field, texts[index] ?? typed(''), index === at, room.width - column, rows);
    return lines.map((line, row): Line => [...(row ? [gap(column)] : pad([label], column)), ...line]);
  });
  const lines = blocks.flat();
  const first = useWindow(at + (blocks[at]?.length ?? 1) - 1, lines.length, room.height);
  return (
    <Modal room={room} height={size.height} title={[span(form?.title ?? '', 'strong')]} lines={lines.slice(first)} />
  );
}

export const FORM: Dialog = { place, View: FormView };
