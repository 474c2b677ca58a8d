import { type Extras, NO_EXTRAS } from '../../domain/note';
import { type Typed, textOf, typed } from '../parts/typing';
import { Slice, type Ui } from '../ui';
import { type FormDraft, saveDraft } from './drafts';
import type { Field, Form } from './fields';

/** What a prompt field holds at one place in the history. */
export interface Page {
  text: Typed;
  isOwn: boolean;
  /** It is a prompt that was sent, and has not been edited since. */
  isAsSent?: boolean;
}

/** The form that is open. */
export interface Filling {
  form?: Form;
  draft?: FormDraft;
  texts: readonly Typed[];
  at: number;
  extras: Extras;
  /** Once the history was asked for: what was being typed, and then the prompts that were sent. */
  pages: readonly Page[];
  page: number;
  /** The row of the field's list that the user has moved to, or `closed`. It lasts until the text or the cursor changes. */
  row?: number | 'closed';
}

export const filling = new Slice<Filling>({ texts: [], at: 0, extras: NO_EXTRAS, pages: [], page: 0, row: undefined });

export function fieldAt(ui: Ui, offset = 0): Field | undefined {
  const { form, at } = filling.of(ui);
  return form?.fields[at + offset];
}

export function typedHere(ui: Ui): Typed {
  const { texts, at } = filling.of(ui);
  return texts[at] ?? typed('');
}

/** -1 where the form has none. */
export function promptIndex({ form }: Filling): number {
  return form?.fields.findIndex(({ offers }) => offers === 'prompt') ?? -1;
}

export function isInPrompt(ui: Ui): boolean {
  return fieldAt(ui)?.offers === 'prompt';
}

/** Empty where the form has no such field. */
export function textNamed({ form, texts }: Filling, name: string): string {
  return textOf(texts[form?.fields.findIndex((field) => field.name === name) ?? -1]);
}

export function textsByName({ form, texts }: Filling): Record<string, string> {
  return Object.fromEntries(form?.fields.map(({ name }, index) => [name, textOf(texts[index])]) ?? []);
}

export function showing(filled: Filling, { text, isOwn }: Page): Pick<Filling, 'texts' | 'extras'> {
  const at = promptIndex(filled);
  return { texts: filled.texts.map((old, index) => (index === at ? text : old)), extras: { ...filled.extras, isOwn } };
}

/** Once a prompt from the history is edited or sent, what was being typed before is an older draft of its own. */
export function save(ui: Ui, filled: Filling, flags: Partial<FormDraft> = {}): void {
  const { form, draft, pages, page } = filled;
  if (!form || !draft) return;
  const keep = (as: FormDraft, { texts, extras }: Pick<Filling, 'texts' | 'extras'>, at?: number): void =>
    saveDraft(ui, form, { ...as, extras }, texts.map(textOf), at);
  const isLeftBehind = page > 0 && !pages[page]?.isAsSent;
  if (pages[0]) {
    const aside = { ...draft, id: `${draft.id}-aside`, isOpen: false };
    if (isLeftBehind && textOf(pages[0].text))
      keep(aside, showing({ ...filled, extras: NO_EXTRAS }, pages[0]), draft.at - 1);
    else ui.feed.dropNotes([aside.id]);
  }
  keep({ ...draft, ...flags }, pages[0] && page && !isLeftBehind ? showing(filled, pages[0]) : filled);
}

export function update(ui: Ui, changes: Partial<Filling>): void {
  filling.set(ui, changes);
  save(ui, filling.of(ui));
}

export function setExtras(ui: Ui, changes: Partial<Extras>): void {
  update(ui, { extras: { ...filling.of(ui).extras, ...changes } });
}

/** The prompt on screen is no longer only being looked at. */
export function adopted({ pages, page }: Filling): Pick<Filling, 'pages'> {
  return { pages: pages.map((each, at) => (at === page ? { ...each, isAsSent: false } : each)) };
}

/** Every edit by the user comes through here. */
export function change(ui: Ui, edit: (text: Typed) => Typed, index = filling.of(ui).at): void {
  const filled = filling.of(ui);
  const old = filled.texts[index] ?? typed('');
  const text = edit(old);
  const changes = { texts: filled.texts.map((each, at) => (at === index ? text : each)), row: undefined };
  if (index !== promptIndex(filled) || textOf(text) === textOf(old)) {
    update(ui, changes);
    return;
  }
  // Deleting cannot bring a stranger's slash to the front as the user's own.
  const isOwn =
    filled.extras.isOwn || !textOf(text) || (!old.before && text.before === '/' && text.after === old.after);
  update(ui, { ...changes, ...adopted(filled), extras: { ...filled.extras, isOwn } });
}
