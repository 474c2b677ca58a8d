import { hasUsedText } from '../../domain/note';
import { problemOf, problemText } from '../../domain/refusal';
import type { Inputs } from '../../domain/request';
import { textOf, typed } from '../parts/typing';
import { apply, report } from '../requests';
import type { Ui } from '../ui';
import { ask } from './confirm';
import type { Field, Form } from './fields';
import { adopted, change, type Filling, fieldAt, filling, promptIndex, save, setExtras, textsByName } from './filling';
import { afterCompleting } from './prompt/completing';
import { meaningOf, refusalText } from './prompt/meaning';
import { selectedRow } from './prompt/menu';

type Steering = Pick<Inputs['send'], 'now' | 'interrupt'>;
type Values = Record<string, string | boolean | string[]>;

function whyInvalid({ kind, label, check, isNeeded }: Field, text: string, filled: Filling): string | undefined {
  if (!text.trim())
    return kind === 'required' && isNeeded?.(textsByName(filled)) !== false
      ? `Type the ${label.toLowerCase()} first.`
      : undefined;
  try {
    check?.(text);
    return undefined;
  } catch (error) {
    return problemText(problemOf(error));
  }
}

/** An agent that exists can change its mode or its model with no text. */
function needsNoText({ form, extras: { mode, model, images } }: Filling): boolean {
  return Boolean(form?.agent && (mode || model) && !images.length);
}

function valuesOf({ form, texts, extras: { images, mode, model } }: Filling, isCommand: boolean): Values {
  const values: Values = {
    ...(isCommand && { command: true }),
    ...(images.length > 0 && { image: images }),
    ...(mode && { mode }),
    ...(model && { model }),
  };
  for (const [index, { name, kind, offers }] of form?.fields.entries() ?? []) {
    const text = textOf(texts[index]);
    const isName = offers === 'models' || (offers === 'prompt' && isCommand);
    if (text.trim()) values[name] = kind === 'switch' || (isName ? text.trim() : text);
  }
  return values;
}

async function submit(ui: Ui, more: Steering): Promise<void> {
  const filled = { ...filling.of(ui), ...adopted(filling.of(ui)) };
  const { form, draft, texts } = filled;
  if (!form || !draft) return;
  const meaning = meaningOf(ui);
  const isCommand = meaning.kind === 'command' || meaning.kind === 'loading';
  const mayBeText = meaning.kind === 'loading' && meaning.isPath;
  const values = valuesOf(filled, isCommand);
  const [{ dialog }, prompt] = [ui.state, textOf(texts[promptIndex(filled)])];
  ui.set({ dialog: null });
  if (filled.page) save(ui, filled);
  const sent = { text: isCommand && !mayBeText ? prompt.trim() : prompt, isCommand, agent: form.agent?.name };
  if (prompt.trim()) ui.lookups.keepSent(draft.workspace, sent);
  const release = (): void => save(ui, { ...filled, pages: [], page: 0 }, { isOpen: false, isFinished: true });
  // Where all repos are shown, an agent can be typed as the grid has it.
  const named = ui.state.data.agents.find(({ label }) => label === values.agent);
  const requestOf = (own: Values): ReturnType<Form['request']> =>
    form.request({ ...more, ...own, ...(named && { agent: named.name }) } as never);
  const made = requestOf(values);
  if (!made) return ui.feed.dropNotes([draft.id]);
  // Enter does not wait for the list of commands: the action finds out which of the two this is.
  const asText = mayBeText ? requestOf(valuesOf(filled, false))?.input : undefined;
  const request = { workspace: (named ?? draft).workspace, ...made, asText };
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
  ui.set({ dialog });
}

export function isLastStep(ui: Ui): boolean {
  const next = fieldAt(ui, 1)?.kind;
  return next !== 'required' && next !== 'asked';
}

/** `/model NAME` is no prompt: it sets the form's model. Returns whether the form can go ahead with that alone. */
function takeModel(ui: Ui, model: string): boolean {
  const filled = filling.of(ui);
  if (!model) {
    change(ui, () => typed('/model '), promptIndex(filled));
    return false;
  }
  const field = filled.form?.fields.findIndex(({ offers }) => offers === 'models') ?? -1;
  if (field < 0) setExtras(ui, { model });
  else change(ui, () => typed(model), field);
  change(ui, () => typed(''), promptIndex(filled));
  return needsNoText(filling.of(ui));
}

function goAhead(ui: Ui, more: Steering): void {
  const meaning = meaningOf(ui);
  if (meaning.kind === 'refused') {
    ui.say(refusalText(meaning.why));
    return;
  }
  if (meaning.kind === 'model' && !takeModel(ui, meaning.model)) return;
  const filled = filling.of(ui);
  const { form, texts, at } = filled;
  if (!form) return;
  const checked = isLastStep(ui) ? form.fields : form.fields.slice(0, at + 1);
  const reasons = needsNoText(filled)
    ? []
    : checked.map((field, index) => whyInvalid(field, textOf(texts[index]), filled));
  const wrong = reasons.findIndex(Boolean);
  if (wrong >= 0) {
    filling.set(ui, { at: wrong, row: undefined });
    ui.say(reasons[wrong] ?? '');
  } else if (isLastStep(ui)) void submit(ui, more);
  else filling.set(ui, { at: at + 1, row: undefined });
}

/** It goes by what is on screen, and waits for no list. */
export function enter(ui: Ui, more: Steering = {}): void {
  afterCompleting(ui, () => {
    const row = selectedRow(ui);
    if (row && !(row.isExact && row.goesAhead)) change(ui, () => row.text);
    if (!row || row.goesAhead) goAhead(ui, more);
  });
}
