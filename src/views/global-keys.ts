import { listSome } from '../domain/text';
import { CONFIRM } from './dialogs/confirm';
import { openPager, wrappedLines } from './dialogs/pager';
import { OPEN_HISTORY } from './history/screen';
import { type Binding, keyName, type Place } from './keys';
import type { Piece } from './parts/line';
import { wrap } from './parts/line';
import { comments } from './review/reviewing';
import { SCREENS } from './screens';
import { Slice, type Ui } from './ui';

function keysText({ keys }: Binding): string {
  return keys.map(keyName).join(' ');
}

function showHelp(ui: Ui): void {
  const { screen, size } = ui.state;
  const column = size.width < 60 ? 9 : 14;
  const places = new Set([...screen.active(ui), EVERYWHERE, ...screen.places, CONFIRM.place]);
  const lines = [...places].flatMap(({ title, bindings }): Piece[] => [
    { text: title, tone: 'strong' },
    ...bindings.flatMap((binding) =>
      wrap(binding.help, size.width - column - 5).map(
        ([part], at): Piece => ({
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
    ...(screen.legend ?? []).map((text): Piece => ({ text, tone: 'plain' })),
  ]);
}

/** The count of key presses at which the user was warned of unsent comments. */
const warned = new Slice({ at: -1 });

function quit(ui: Ui): void {
  const unsent = Object.entries(comments.of(ui)).flatMap(([agent, written]) => (written?.length ? agent : []));
  if (!unsent.length || warned.of(ui).at === ui.state.presses - 1) ui.quit();
  else {
    warned.set(ui, { at: ui.state.presses });
    ui.say(`Your comments for ${listSome(unsent)} are not sent. Press q again to drop them.`);
  }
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
    { keys: ['q', 'ctrl+c'], label: 'quit', minor: true, help: 'Quit; agents keep running', run: quit },
    { keys: ['ctrl+z'], help: 'Suspend; `fg` comes back', run: (ui) => void ui.suspend(ui.terminal.background) },
    { keys: ['?'], label: 'help', minor: true, help: 'Show the keys', run: showHelp },
  ],
};
