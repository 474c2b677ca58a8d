import type { Lookup } from '../../../domain/lookups';
import { insert, textOf } from '../../parts/typing';
import { Slice, type Ui } from '../../ui';
import { change, filling, isInPrompt, typedHere } from '../filling';
import { answerTo, lookUp } from './looking-up';
import { type Menu, menuOf, type Row, selectedRow } from './menu';

/** A Tab may come before its list. Typing goes on meanwhile, and the name is completed where the Tab was pressed. */

/** While a Tab waits, this has what must follow it: an Enter or another Tab, and all input after that. */
const early = new Slice<{ held?: (() => void)[] }>({});

export function afterCompleting(ui: Ui, go: () => void): void {
  const { held } = early.of(ui);
  if (held) held.push(() => afterCompleting(ui, go));
  else go();
}

/** Keeps input in its order. */
export function inTurn(ui: Ui, go: () => void): void {
  const { held } = early.of(ui);
  if (held?.length) held.push(() => inTurn(ui, go));
  else go();
}

/** A Tab of a form that was closed holds up no other. */
export function forgetCompleting(ui: Ui): void {
  early.set(ui, { held: undefined });
}

/** Tab passes by a field that is only a name, such as a model's, unless something is chosen there. */
function isPassedBy(ui: Ui, menu: Menu | undefined): boolean {
  return menu?.of === 'choices' || (menu?.of === 'models' && !isInPrompt(ui));
}

/** With none selected, Tab takes the first that matches. */
function completionOf(ui: Ui): Row | undefined {
  const menu = menuOf(ui);
  const row = selectedRow(ui) ?? (isPassedBy(ui, menu) ? undefined : menu?.rows[0]);
  return row && textOf(row.text) !== textOf(typedHere(ui)) ? row : undefined;
}

/** A row that the user has moved to is meant, whatever the newest list will hold. */
export function comingList(ui: Ui): Lookup | undefined {
  const menu = menuOf(ui);
  if (!menu || filling.of(ui).row !== undefined || isPassedBy(ui, menu)) return undefined;
  return answerTo(ui, menu.lookup) ? undefined : menu.lookup;
}

export function canComplete(ui: Ui): boolean {
  return Boolean(completionOf(ui) ?? comingList(ui));
}

function completeNow(ui: Ui): void {
  const row = completionOf(ui);
  if (row) change(ui, () => row.text);
}

async function completeLater(ui: Ui, lookup: Lookup): Promise<void> {
  const [{ dialog }, { at }, then] = [ui.state, filling.of(ui), typedHere(ui)];
  const held: (() => void)[] = [];
  early.set(ui, { held });
  await lookUp(ui, lookup);
  if (early.of(ui).held !== held) return;
  forgetCompleting(ui);
  const { before, after } = typedHere(ui);
  if (
    ui.state.dialog === dialog &&
    filling.of(ui).at === at &&
    before.startsWith(then.before) &&
    after === then.after
  ) {
    change(ui, () => then);
    completeNow(ui);
    change(ui, insert(before.slice(then.before.length)));
  }
  for (const go of held) go();
}

export function complete(ui: Ui): void {
  afterCompleting(ui, () => {
    const lookup = comingList(ui);
    if (lookup) void completeLater(ui, lookup);
    else completeNow(ui);
  });
}
