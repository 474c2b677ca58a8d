import { NO_EXTRAS } from '../../domain/note';
import type { ActionName, Inputs } from '../../domain/request';
import { within } from '../parts/scroll';
import { editingKeys, insert, textOf, toRow, typed } from '../parts/typing';
import { handOver } from '../requests';
import type { Dialog, Place, Ui } from '../ui';
import { takeDraft, textIn } from './drafts';
import type { Form } from './fields';
import { change, fieldAt, filling, isInPrompt, save, setExtras, typedHere } from './filling';
import { FormView, isFolded, MOST_TEXT_ROWS, textWidth } from './form-view';
import { forgetCompleting } from './prompt/completing';
import { isBrowsing, turnPage } from './prompt/history';
import { attachImages } from './prompt/images';
import { PROMPT_KEYS } from './prompt/keys';
import { enterVerb } from './prompt/lines';
import { forgetLookups } from './prompt/looking-up';
import { enter, isLastStep } from './submitting';

/** An action's input as a form has it, where the lists among it are each typed as one text. */
export type Entered<Name extends ActionName, Lists extends keyof Inputs[Name]> = Omit<Inputs[Name], Lists> &
  Record<Lists, string>;

export function openForm<Values>(ui: Ui, form: Form<Values>): void {
  const draft = takeDraft(ui, form);
  const prompt = form.fields.find(({ offers }) => offers === 'prompt');
  const extras = draft.extras ?? NO_EXTRAS;
  const isOwn = !!prompt && (!textIn(draft, prompt) || (extras.isOwn && prompt.name in draft.values));
  const texts = form.fields.map((field) => typed(textIn(draft, field)));
  // Enter sends a text that was put there as it is, also one that ends in a name after `@`.
  const row = !isOwn && textOf(texts[0]) ? 'closed' : undefined;
  filling.reset(ui, { form, draft, texts, extras: { ...extras, isOwn }, row });
  forgetLookups(ui);
  forgetCompleting(ui);
  ui.set({ dialog: FORM });
}

function close(ui: Ui): void {
  save(ui, filling.of(ui), { isOpen: false });
  ui.set({ dialog: null });
}

function type(ui: Ui, text: string): void {
  if (!isText(ui) || attachImages(ui, text)) return;
  // Keys come one by one, so a longer text was pasted.
  const pastesSlash = isInPrompt(ui) && !typedHere(ui).before && /^\/./s.test(text);
  change(ui, insert(text));
  if (pastesSlash) setExtras(ui, { isOwn: false });
}

/** Takes keys that came together as one edit, unless they begin the text. Returns whether it did. */
export function typeOn(ui: Ui, keys: string): boolean {
  const goesOn = ui.state.dialog === FORM && isText(ui) && typedHere(ui).before !== '';
  if (goesOn) change(ui, insert(keys));
  return goesOn;
}

function cycle(ui: Ui, key: string): void {
  const choices = fieldAt(ui)?.choices ?? ['', 'on'];
  const by = key === 'left' ? -1 : 1;
  change(ui, (old) => typed(choices.at((choices.indexOf(textOf(old)) + by) % choices.length) ?? ''));
}

function move(ui: Ui, by: number): void {
  const { texts, at } = filling.of(ui);
  filling.set(ui, { at: within(at + by, texts.length - 1), row: undefined });
}

function moveUpOrDown(ui: Ui, key: string): void {
  const by = key === 'up' ? -1 : 1;
  const isPassing = !isText(ui) || (isInPrompt(ui) && isBrowsing(ui));
  const moved = isPassing ? undefined : toRow(typedHere(ui), textWidth(ui), MOST_TEXT_ROWS, by);
  if (moved) {
    change(ui, () => moved);
    filling.set(ui, { row: 'closed' });
  } else if (!isInPrompt(ui) || (!turnPage(ui, -by) && !filling.of(ui).page)) move(ui, by);
}

function openEditor(ui: Ui): void {
  const text = textOf(typedHere(ui));
  ui.set({ dialog: IN_EDITOR });
  void handOver(ui, async () => {
    try {
      const edited = await ui.terminal.edit(text);
      change(ui, () => typed(edited.replaceAll('\r\n', '\n').trimEnd()));
    } finally {
      ui.set({ dialog: FORM });
    }
  });
}

function isText(ui: Ui): boolean {
  const kind = fieldAt(ui)?.kind;
  return kind !== 'switch' && kind !== 'choice';
}

const steers = (ui: Ui): boolean => filling.of(ui).form?.steers === true;

const place: Place = {
  title: 'In a form',
  type,
  bindings: [
    {
      keys: ['enter'],
      label: (ui) => enterVerb(ui) ?? (isLastStep(ui) ? (filling.of(ui).form?.verb ?? '') : 'next'),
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
    ...PROMPT_KEYS,
    {
      keys: ['tab', 'shift+tab'],
      label: (ui) => (isFolded(ui) ? 'more fields' : 'fields'),
      help: 'Go to the next field, the one before',
      when: (ui) => filling.of(ui).texts.length > 1,
      run: (ui, key) => move(ui, key === 'tab' ? 1 : -1),
    },
    {
      keys: ['up', 'down'],
      help: 'Go a line up, down. Past the end of a prompt, go through those that you sent; otherwise to another field',
      run: moveUpOrDown,
    },
    {
      keys: [' ', 'right', 'left'],
      label: 'change',
      help: 'Turn a switch on or off, or go to the next choice',
      when: (ui) => !isText(ui),
      run: cycle,
    },
    { keys: ['ctrl+j', 'alt+enter', 'shift+enter'], help: 'Start a new line', run: (ui) => type(ui, '\n') },
    { keys: ['ctrl+g'], label: 'editor', help: 'Edit in `$EDITOR`', when: isText, run: openEditor },
    ...editingKeys(change).map((binding) => ({ ...binding, when: isText })),
    { keys: ['esc'], label: 'close', help: 'Close it. What you typed is there the next time', run: close },
  ],
};

export const FORM: Dialog = { place, View: (props) => <FormView {...props} place={place} /> };

/** Keys that came together with Ctrl-G were meant for the editor, and must not send or close the form. */
const IN_EDITOR: Dialog = { ...FORM, place: { title: place.title, bindings: [] } };
