import type { Mode } from '../../../domain/prompt';
import { findAgent } from '../../agents/fleet';
import { within } from '../../parts/scroll';
import { textOf } from '../../parts/typing';
import type { Binding, Ui } from '../../ui';
import { filling, isInPrompt, setExtras, typedHere } from '../filling';
import { canComplete, comingList, complete } from './completing';
import { addresseeOf } from './looking-up';
import { menuOf, selectedRow } from './menu';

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
    when: canComplete,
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
    when: (ui) => (hasRows(ui) || comingList(ui) !== undefined) && textOf(typedHere(ui)) !== '',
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
