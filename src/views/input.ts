import type { Key } from 'ink';
import { FORM } from './dialogs/form';
import { EVERYWHERE } from './global-keys';
import { offered, whyNot } from './keys';
import type { Place, Ui } from './ui';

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
  if (named) return [named === 'tab' && key.shift ? 'shift+tab' : named];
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

export function handleInput(ui: Ui, input: string, key: Key): void {
  const isForm = ui.state.dialog === FORM;
  // An Enter that was typed before the terminal was ours arrives as a line feed.
  const keys = keysOf(isForm ? input : input.replaceAll('\n', '\r'), key);
  // Alt and a key are the same bytes as a quick Esc and that key. In a form, taking them for Esc would lose the text.
  if (key.meta && !key.escape && isForm) press(ui, `alt+${keys[0]}`);
  else for (const name of key.meta ? ['esc', ...keys] : keys) press(ui, name);
}

/** A paste is only ever text, so it cannot set off the actions that its letters stand for. */
export function handlePaste(ui: Ui, text: string): void {
  activePlaces(ui)[0]?.type?.(ui, text.replace(/\r\n?/g, '\n'));
}
