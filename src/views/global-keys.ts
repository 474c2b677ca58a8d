import { CONFIRM } from './dialogs/confirm';
import { openPager, wrappedLines } from './dialogs/pager';
import { OPEN_HISTORY } from './history/screen';
import { type Binding, keyName, type Place } from './keys';
import { wrap } from './parts/line';
import type { RawLine } from './parts/patch';
import { SCREENS } from './screens';
import type { Ui } from './ui';

function keysText({ keys }: Binding): string {
  return keys.map(keyName).join(' ');
}

function showHelp(ui: Ui): void {
  const { screen, size } = ui.state;
  const column = size.width < 60 ? 9 : 14;
  const places = new Set([...screen.active(ui), EVERYWHERE, ...screen.places, CONFIRM.place]);
  const lines = [...places].flatMap(({ title, bindings }): RawLine[] => [
    { text: title, tone: 'strong' },
    ...bindings.flatMap((binding) =>
      wrap(binding.help, size.width - column - 5).map(
        ([part], at): RawLine => ({
          text: `${(at ? '' : keysText(binding)).padEnd(column)} ${part?.text}`,
          tone: binding.dangerous && ui.settings.readOnly ? 'faint' : 'plain',
        }),
      ),
    ),
    { text: '', tone: 'plain' },
  ]);
  // The header may have had no room for all of a warning.
  const warnings = Object.values(ui.state.data.notices)
    .flat()
    .flatMap((text) => wrappedLines(ui, `! ${text}\n`, 'warn'));
  openPager(ui, 'Help: keys', [
    ...warnings,
    ...lines,
    ...(screen.legend ?? []).map((text): RawLine => ({ text, tone: 'plain' })),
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
