import type { Key } from 'ink';
import { failureLine, looseFailures } from './agents/unread';
import { CONFIRM } from './dialogs/confirm';
import { FORM, typeOn } from './dialogs/form';
import { openPager, wrappedLines } from './dialogs/pager';
import { inTurn } from './dialogs/prompt/completing';
import { attachImages } from './dialogs/prompt/images';
import { OPEN_HISTORY } from './history';
import { keyName, offered, whyNot } from './keys';
import type { Piece } from './parts/line';
import { SCREENS } from './screens';
import type { Binding, Place, Ui } from './ui';

/** Keys that are too many for their column stand on a line of their own. */
function bindingLines(ui: Ui, { keys, help, dangerous }: Binding, width: number): Piece[] {
  const column = width < 56 ? 9 : 14;
  const tone = dangerous && ui.settings.readOnly ? 'faint' : 'plain';
  const names = keys.map(keyName).join(' ');
  const fits = names.length <= column;
  const lines = wrappedLines(help, width - column - 1, tone).map(
    ({ text }, at): Piece => ({ text: `${(fits && !at ? names : '').padEnd(column)} ${text}`, tone }),
  );
  return fits ? lines : [{ text: names, tone }, ...lines];
}

function showHelp(ui: Ui): void {
  const { screen, data } = ui.state;
  const places = [...new Set([...(screen.active?.(ui) ?? screen.places), EVERYWHERE, ...screen.places, CONFIRM.place])];
  // The header may have had no room for all of a warning.
  const failures = looseFailures(ui);
  const warnings = [...failures.map(failureLine), ...Object.values(data.notices).flat()];
  if (failures.length) ui.feed.dropNotes(failures.map(({ id }) => id));
  openPager(ui, 'Help: keys', (width) => [
    ...warnings.flatMap((text) => wrappedLines(`! ${text}\n`, width, 'warn')),
    ...places.flatMap(({ title, bindings }): Piece[] => [
      { text: title, tone: 'strong' },
      ...bindings.flatMap((binding) => bindingLines(ui, binding, width)),
      { text: '', tone: 'plain' },
    ]),
    ...(screen.legend ?? []).flatMap((text) => wrappedLines(text, width, 'plain')),
  ]);
}

const SWITCH: Binding = {
  keys: SCREENS.map((_, at) => String(at + 1)),
  help: `Go to a screen: ${SCREENS.map(({ title }) => title).join(', ')}`,
  run(ui, key): void {
    const screen = SCREENS[Number(key) - 1] ?? ui.state.screen;
    if (screen.open) screen.open(ui);
    else ui.set({ screen });
  },
};

export const EVERYWHERE: Place = {
  title: 'Everywhere',
  bindings: [
    SWITCH,
    OPEN_HISTORY,
    { keys: ['q', 'ctrl+c'], label: 'quit', minor: true, help: 'Quit; agents keep running', run: (ui) => ui.quit() },
    { keys: ['ctrl+z'], help: 'Suspend; `fg` comes back', run: (ui) => void ui.suspend(ui.terminal.background) },
    { keys: ['?'], label: 'help', minor: true, help: 'Show the keys', run: showHelp },
  ],
};

const NAMED: Partial<Record<keyof Key, string>> = {
  upArrow: 'up',
  downArrow: 'down',
  leftArrow: 'left',
  rightArrow: 'right',
  pageDown: 'pgdn',
  pageUp: 'pgup',
  home: 'home',
  end: 'end',
  return: 'enter',
  escape: 'esc',
  tab: 'tab',
  backspace: 'backspace',
  delete: 'delete',
};

function nameOfCharacter(character: string): string {
  if (character === '\r') return 'enter';
  if (character === '\t') return 'tab';
  return character < ' ' ? `ctrl+${String.fromCharCode(character.charCodeAt(0) + 96)}` : character;
}

/** Keys that are typed fast arrive as one string. */
function keysOf(input: string, key: Key): string[] {
  const named = Object.entries(NAMED).find(([flag]) => key[flag as keyof Key])?.[1];
  if (named) return [key.shift && ['tab', 'enter'].includes(named) ? `shift+${named}` : named];
  return key.ctrl ? [`ctrl+${input}`] : [...input].map(nameOfCharacter);
}

export function activePlaces(ui: Ui): readonly Place[] {
  const { dialog, screen } = ui.state;
  const places = dialog ? [dialog.place] : (screen.active?.(ui) ?? screen.places);
  return dialog || places[0]?.type ? places : [...places, EVERYWHERE];
}

export function press(ui: Ui, key: string): void {
  ui.set({ message: null, presses: ui.state.presses + 1 });
  const places = key === 'ctrl+z' ? [EVERYWHERE] : activePlaces(ui);
  const binding = offered(ui, places).find(({ keys }) => keys.includes(key));
  const reason = binding && whyNot(ui, binding);
  if (!ui.state.dialog) ui.state.screen.beforeKey?.(ui, key);
  if (reason) ui.say(reason);
  else if (binding) binding.run(ui, key);
  else if ([...key].length === 1) places[0]?.type?.(ui, key);
}

/** The keys that start a new line in a form are Enter anywhere else. */
function pressTyped(ui: Ui, name: string, isAhead: boolean): void {
  const isEnter = ['ctrl+j', 'shift+enter'].includes(name) && (isAhead || ui.state.dialog !== FORM);
  press(ui, isEnter ? 'enter' : name);
}

/** Each edit saves the draft, which for a thousand keys would take seconds. */
function pressRun(ui: Ui, run: string, isAhead: boolean): void {
  let at = 0;
  for (const character of run) {
    if (at && typeOn(ui, run.slice(at))) return;
    pressTyped(ui, nameOfCharacter(character), isAhead);
    at += character.length;
  }
}

export function handleInput(ui: Ui, input: string, key: Key): void {
  inTurn(ui, () => {
    const isForm = ui.state.dialog === FORM;
    // Not every terminal marks a dropped file as a paste.
    if (isForm && /^['"]?(~?\/|file:).*[^\r]$/.test(input) && attachImages(ui, input)) return;
    const keys = keysOf(input, key);
    // An Enter that was typed before the terminal was ours arrives as a line feed.
    const isAhead = !ui.state.presses && !input.includes('\r');
    // Alt and a key are the same bytes as a quick Esc and that key. In a form, taking them for Esc would lose the text.
    if (key.meta && !key.escape && isForm) press(ui, `alt+${keys[0]}`);
    else if (!key.meta && keys.length > 1)
      for (const [run] of input.matchAll(/\P{Cc}+|\p{Cc}/gu)) inTurn(ui, () => pressRun(ui, run, isAhead));
    else for (const name of key.meta ? ['esc', ...keys] : keys) inTurn(ui, () => pressTyped(ui, name, isAhead));
  });
}

/** A paste is only ever text, so it cannot set off the actions that its letters stand for. */
export function handlePaste(ui: Ui, text: string): void {
  inTurn(ui, () => activePlaces(ui)[0]?.type?.(ui, text.replace(/\r\n?/g, '\n')));
}
