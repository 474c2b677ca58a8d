import type { ReactElement } from 'react';
import { hasUsedText } from '../../domain/note';
import { problemOf, problemText } from '../../domain/refusal';
import type { ActionName, Inputs } from '../../domain/request';
import { firstLines, type Line, pad, spaced, span, wrap } from '../parts/line';
import { useWindow, within } from '../parts/scroll';
import { editingKeys, insert, type Typed, textOf, typed, typedLines, withBreaksShown } from '../parts/typing';
import { hanging } from '../parts/wrapping';
import { apply, handOver, report } from '../requests';
import { type Dialog, type Place, Slice, type Ui, type ViewProps } from '../ui';
import { ask } from './confirm';
import { type FormDraft, saveDraft, takeDraft, textIn } from './drafts';
import type { Field, Form } from './fields';
import { Modal, modalRoom } from './modal';

/** An action's input as a form has it, where the lists among it are each typed as one text. */
export type Entered<Name extends ActionName, Lists extends keyof Inputs[Name]> = Omit<Inputs[Name], Lists> &
  Record<Lists, string>;

type Steering = Pick<Inputs['send'], 'now' | 'interrupt'>;

interface Filling {
  form?: Form;
  draft?: FormDraft;
  texts: readonly Typed[];
  at: number;
}

const MOST_TEXT_ROWS = 12;
const filling = new Slice<Filling>({ texts: [], at: 0 });

export function openForm<Values>(ui: Ui, form: Form<Values>): void {
  const draft = takeDraft(ui, form);
  filling.reset(ui, { form, draft, texts: form.fields.map((field) => typed(textIn(draft, field))) });
  ui.set({ dialog: FORM });
}

function save(ui: Ui, { form, draft, texts }: Filling, flags: Partial<FormDraft> = {}): void {
  if (form && draft) saveDraft(ui, form, { ...draft, ...flags }, texts.map(textOf));
}

function close(ui: Ui): void {
  save(ui, filling.of(ui), { isOpen: false });
  ui.set({ dialog: null });
}

function fieldAt(ui: Ui, offset = 0): Field | undefined {
  const { form, at } = filling.of(ui);
  return form?.fields[at + offset];
}

function change(ui: Ui, edit: (text: Typed) => Typed): void {
  const { texts, at } = filling.of(ui);
  filling.set(ui, { texts: texts.map((text, index) => (index === at ? edit(text) : text)) });
  save(ui, filling.of(ui));
}

function type(ui: Ui, text: string): void {
  if (isText(ui)) change(ui, insert(text));
}

function cycle(ui: Ui, key: string): void {
  const choices = fieldAt(ui)?.choices ?? ['', 'on'];
  const by = key === 'left' ? -1 : 1;
  change(ui, (old) => typed(choices.at((choices.indexOf(textOf(old)) + by) % choices.length) ?? ''));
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

async function submit(ui: Ui, more: Steering): Promise<void> {
  const filled = filling.of(ui);
  const { form, draft, texts } = filled;
  if (!form || !draft) return;
  const values: Record<string, string | boolean> = { ...more };
  for (const [index, { name, kind }] of form.fields.entries()) {
    const text = textOf(texts[index]);
    if (text.trim()) values[name] = kind === 'switch' || text;
  }
  ui.set({ dialog: null });
  const release = (): void => save(ui, filled, { isOpen: false, isFinished: true });
  // Where all repos are shown, an agent can be typed as the grid has it.
  const named = ui.state.data.agents.find(({ label }) => label === values.agent);
  const made = form.request({ ...values, ...(named && { agent: named.name }) } as never);
  if (!made) return ui.feed.dropNotes([draft.id]);
  const request = { workspace: (named ?? draft).workspace, ...made };
  const uses = [draft.id, ...draft.comments];
  if ('verb' in request) {
    release();
    return ask(ui, { ...request, uses });
  }
  const reply = await apply(ui, request, undefined, uses);
  report(ui, request, reply);
  if (reply.outcome && reply.isWaiting && !ui.state.dialog) form.done?.(ui, reply.outcome);
  if (hasUsedText(request.action, reply)) return;
  if (!reply.problem || !reply.isWaiting) return release();
  filling.reset(ui, { ...filled, at: 0 });
  ui.set({ dialog: FORM });
}

function isLastStep(ui: Ui): boolean {
  const next = fieldAt(ui, 1)?.kind;
  return next !== 'required' && next !== 'asked';
}

function enter(ui: Ui, more: Steering = {}): void {
  const { form, texts, at } = filling.of(ui);
  if (!form) return;
  const checked = isLastStep(ui) ? form.fields : form.fields.slice(0, at + 1);
  const reasons = checked.map((field, index) => whyInvalid(field, textOf(texts[index])));
  const wrong = reasons.findIndex(Boolean);
  if (wrong >= 0) {
    filling.set(ui, { at: wrong });
    ui.say(reasons[wrong] ?? '');
  } else if (isLastStep(ui)) void submit(ui, more);
  else move(ui, 1);
}

function openEditor(ui: Ui): void {
  const { texts, at } = filling.of(ui);
  void handOver(ui, async () => {
    const text = await ui.terminal.edit(textOf(texts[at]));
    change(ui, () => typed(text.replaceAll('\r\n', '\n').trimEnd()));
  });
}

function isText(ui: Ui): boolean {
  const kind = fieldAt(ui)?.kind;
  return kind !== 'switch' && kind !== 'choice';
}

function isFolded(ui: Ui): boolean {
  const { form, texts, at } = filling.of(ui);
  // A field that a draft has filled must not take effect unseen.
  const isBlank = ({ kind }: Field, index: number): boolean => !index || kind === 'choice' || !textOf(texts[index]);
  return form?.folds === true && at === 0 && form.fields.every(isBlank);
}

const steers = (ui: Ui): boolean => filling.of(ui).form?.steers === true;

const place: Place = {
  title: 'In a form',
  type,
  bindings: [
    {
      keys: ['enter'],
      label: (ui) => (isLastStep(ui) ? (filling.of(ui).form?.verb ?? '') : 'next'),
      help: 'Go to the next field; after the last one that is needed, go ahead',
      run: (ui) => enter(ui),
    },
    {
      keys: ['ctrl+n'],
      label: 'send now',
      help: 'For an agent at work: the model gets it after the running tool',
      when: steers,
      run: (ui) => enter(ui, { now: true }),
    },
    {
      keys: ['ctrl+x'],
      label: 'interrupt and send',
      help: 'For an agent at work: end the running tool first',
      when: steers,
      run: (ui) => enter(ui, { interrupt: true }),
    },
    {
      keys: ['tab', 'down', 'shift+tab', 'up'],
      label: (ui) => (isFolded(ui) ? 'more fields' : 'fields'),
      help: 'Go to the next field, the one before',
      when: (ui) => filling.of(ui).texts.length > 1,
      run: (ui, key) => move(ui, key === 'tab' || key === 'down' ? 1 : -1),
    },
    {
      keys: [' ', 'right', 'left'],
      label: 'change',
      help: 'Turn a switch on or off, or go to the next choice',
      when: (ui) => !isText(ui),
      run: cycle,
    },
    { keys: ['ctrl+j', 'alt+enter'], help: 'Start a new line', run: (ui) => type(ui, '\n') },
    { keys: ['ctrl+g'], label: 'editor', help: 'Edit in `$EDITOR`', when: isText, run: openEditor },
    ...editingKeys(change).map((binding) => ({ ...binding, when: isText })),
    { keys: ['esc'], label: 'close', help: 'Close it. What you typed is there the next time', run: close },
  ],
};

function valueLines(
  { kind, hint, choices }: Field,
  text: Typed,
  focused: boolean,
  width: number,
  rows: number,
): Line[] {
  const value = textOf(text);
  if (kind === 'switch')
    return [[span(value ? '[x]' : '[ ]', focused ? 'selected' : 'plain'), span(` ${hint}`, 'faint')]];
  if (kind === 'choice') {
    const others = (choices ?? []).filter((choice) => choice !== value).join(', ');
    return [spaced([span(value, focused ? 'selected' : 'plain'), focused && span(others && `or ${others}`, 'faint')])];
  }
  if (!value) return [[span(hint.charAt(0), focused ? 'cursor' : 'faint'), span(hint.slice(1), 'faint')]];
  return focused ? typedLines(text, width, rows) : [[span(withBreaksShown(value))]];
}

function FormView({ ui, ...size }: ViewProps): ReactElement {
  const { form, draft, texts, at } = filling.of(ui);
  const aside = Object.keys(draft?.values ?? {}).length ? [span('your draft', 'faint')] : [];
  const isShown = ({ kind }: Field, index: number): boolean => !isFolded(ui) || index === 0 || kind === 'choice';
  // The fields that stay when it is folded come first, so each keeps its index.
  const fields = form?.fields.filter(isShown) ?? [];
  const room = modalRoom(ui, place, size);
  const column = Math.max(...fields.map(({ label }) => label.length)) + 4;
  const rows = Math.min(MOST_TEXT_ROWS, room.height);
  const blocks = fields.map((field, index) => {
    const label = index === at ? span(`▸ ${field.label}`, 'accent') : span(`  ${field.label}`);
    const lines = valueLines(field, texts[index] ?? typed(''), index === at, room.width - column, rows);
    return hanging(pad([label], column), lines);
  });
  const lines = blocks.flat();
  const values = Object.fromEntries(form?.fields.map(({ name }, index) => [name, textOf(texts[index])]) ?? []);
  const wrapped = (form?.warnings?.(values) ?? []).flatMap((text) => wrap(text, room.width, 'warn'));
  const warnings = firstLines(wrapped, Math.floor(room.height / 2));
  const height = room.height - warnings.length;
  const first = useWindow(at + (blocks[at]?.length ?? 1) - 1, lines.length, height);
  const shown = [...lines.slice(first, first + height), ...warnings];
  return <Modal room={room} title={form?.title ?? ''} aside={aside} lines={shown} />;
}

export const FORM: Dialog = { place, View: FormView };
