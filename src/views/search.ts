import { type Line, span } from './parts/line';
import { editingKeys, insert, type Typed, textOf, typed, typedLines } from './parts/typing';
import { type Binding, type Place, Slice, type Ui } from './ui';

/** Goes to the next match or the one before, and says whether there is one. */
type Finder = (ui: Ui, query: string, by: 1 | -1) => boolean;

const searching = new Slice<{ text: Typed; isTyping: boolean; finder?: Finder }>({ text: typed(''), isTyping: false });

/** The words to mark on screen. */
export function queryOf(ui: Ui): string {
  return textOf(searching.of(ui).text);
}

export function isTypingSearch(ui: Ui): boolean {
  return searching.of(ui).isTyping;
}

export function endSearch(ui: Ui): void {
  searching.reset(ui, {});
}

function go(ui: Ui, by: 1 | -1): void {
  const query = queryOf(ui);
  searching.set(ui, { isTyping: false });
  if (!query || searching.of(ui).finder?.(ui, query, by)) return;
  endSearch(ui);
  ui.say(`“${query}” is not here.`);
}

function change(ui: Ui, edit: (text: Typed) => Typed): void {
  searching.set(ui, { text: edit(searching.of(ui).text) });
}

export const SEARCH: Place = {
  title: 'In a search',
  type: (ui, text) => change(ui, insert(text)),
  bindings: [
    { keys: ['enter'], label: 'find', help: 'Find it', run: (ui) => go(ui, 1) },
    ...editingKeys(change),
    { keys: ['esc'], label: 'cancel', help: 'Cancel', run: endSearch },
  ],
};

export function searchKeys(help: string, finder: Finder): Binding[] {
  const when = (ui: Ui): boolean => queryOf(ui) !== '';
  return [
    { keys: ['/'], label: 'search', help, run: (ui) => searching.reset(ui, { isTyping: true, finder }) },
    {
      keys: ['n', 'N'],
      label: 'next match',
      help: 'After a search: go to the next match, the one before',
      when,
      run: (ui, key) => go(ui, key === 'n' ? 1 : -1),
    },
    { keys: ['esc'], label: 'end search', help: 'After a search: end it', when, run: endSearch },
  ];
}

/** For the header. */
export function searchLine(ui: Ui): Line {
  const { text, isTyping } = searching.of(ui);
  const [line = []] = isTyping ? typedLines(text, Math.floor(ui.state.size.width / 2), 1) : [[span(textOf(text))]];
  return isTyping || textOf(text) ? [span('/', 'accent'), ...line] : [];
}
