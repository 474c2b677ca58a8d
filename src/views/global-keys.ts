import { failureLine, looseFailures } from './agents/failures';
import { CONFIRM } from './dialogs/confirm';
import { openPager, wrappedLines } from './dialogs/pager';
import { OPEN_HISTORY } from './history/screen';
import { keyName } from './keys';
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
