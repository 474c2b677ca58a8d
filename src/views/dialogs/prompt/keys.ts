import type { Mode } from '../../../domain/prompt';
import { findAgent } from '../../agents/fleet';
import { within } from '../../parts/scroll';
import { textOf } from '../../parts/typing';
import type { Binding, Ui } from '../../ui';
import { change, filling, isInPrompt, setExtras, typedHere } from '../filling';
import { addresseeOf, lookUp } from './looking-up';
import { menuOf, type Row, selectedRow, unanswered } from './menu';

/** Runs `go` once the lists that it needs have come, unless the user has done something else by then. */
export function whenListed(ui: Ui, go: (hasWaited: boolean) => void): void {
  const lookups = unanswered(ui);
  if (!lookups.length) {
    go(false);
    return;
  }
  const [{ presses, dialog }, { texts }] = [ui.state, filling.of(ui)];
  void Promise.all(lookups.map((lookup) => lookUp(ui, lookup))).then(() => {
    if (ui.state.presses === presses && ui.state.dialog === dialog && filling.of(ui).texts === texts) go(true);
  });
}

/** The modes that Shift+Tab goes through. The one that the agent is in is chosen by choosing none. */
export function otherModes(ui: Ui): Mode[] {
  const { form } = filling.of(ui);
  const current = findAgent(ui, form?.agent)?.mode;
  return form?.drives ? ui.lookups.modesOf(addresseeOf(ui).harness).filter((mode) => mode !== current) : [];
}

function cycleMode(ui: Ui): void {
  const [modes, { mode }] = [otherModes(ui), filling.of(ui).extras];
  if (mode || modes.length) setExtras(ui, { mode: modes[mode ? modes.indexOf(mode) + 1 : 0] });
  else ui.say(`${addresseeOf(ui).harness} has no mode to change to.`);
}

/** With none selected, Tab takes the first that matches. A model's field is passed by, unless something is chosen there. */
function completionOf(ui: Ui): Row | undefined {
  const menu = menuOf(ui);
  const row = selectedRow(ui) ?? (menu?.of === 'models' && !isInPrompt(ui) ? undefined : menu?.rows[0]);
  return row && textOf(row.text) !== textOf(typedHere(ui)) ? row : undefined;
}

function isListComing(ui: Ui): boolean {
  const menu = menuOf(ui);
  return menu !== undefined && (menu.of !== 'models' || isInPrompt(ui)) && unanswered(ui).length > 0;
}

function complete(ui: Ui): void {
  whenListed(ui, () => {
    const row = completionOf(ui);
    if (row) change(ui, () => row.text);
  });
}

function moveInList(ui: Ui, by: number): void {
  const menu = menuOf(ui);
  if (menu) filling.set(ui, { row: within(menu.at + by + 1, menu.rows.length) - 1 });
}

function detach(ui: Ui): void {
  const { images } = filling.of(ui).extras;
  setExtras(ui, images.length ? { images: images.slice(0, -1) } : { model: undefined });
}

function hasAttachment(ui: Ui): boolean {
  const { images, model } = filling.of(ui).extras;
  return isInPrompt(ui) && (images.length > 0 || model !== undefined);
}

const hasRows = (ui: Ui): boolean => Boolean(menuOf(ui)?.rows.length);

/** They go before the form's own, which have the same keys. */
export const PROMPT_KEYS: Binding[] = [
  {
    keys: ['tab'],
    label: 'complete',
    help: 'In a list of commands, models or files: complete the selected one',
    when: (ui) => completionOf(ui) !== undefined || isListComing(ui),
    run: complete,
  },
  { keys: ['down'], help: 'In such a list: select the next', when: hasRows, run: (ui) => moveInList(ui, 1) },
  {
    keys: ['up'],
    help: 'In such a list: select the one before',
    when: (ui) => selectedRow(ui) !== undefined,
    run: (ui) => moveInList(ui, -1),
  },
  {
    keys: ['esc'],
    label: 'close list',
    help: 'Close such a list, and leave the text as it is',
    when: (ui) => hasRows(ui) && textOf(typedHere(ui)) !== '',
    run: (ui) => filling.set(ui, { row: 'closed' }),
  },
  {
    keys: ['shift+tab'],
    label: (ui) => (otherModes(ui).length ? 'mode' : ''),
    help: "In a message or a new agent's prompt: go to the next mode",
    when: (ui) => isInPrompt(ui) && filling.of(ui).form?.drives === true,
    run: cycleMode,
  },
  {
    keys: ['ctrl+d'],
    label: (ui) => (filling.of(ui).extras.images.length ? 'remove image' : 'keep its model'),
    help: 'Remove the last image, or else the change of model',
    when: hasAttachment,
    run: detach,
  },
  {
    keys: ['backspace'],
    help: 'At the start of the prompt: the same',
    when: (ui) => hasAttachment(ui) && !typedHere(ui).before,
    run: detach,
  },
];
