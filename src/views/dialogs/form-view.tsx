import { type ReactElement, useEffect } from 'react';
import { firstLines, type Line, pad, spaced, span, wrap } from '../parts/line';
import type { Size } from '../parts/pane';
import { useWindow, within } from '../parts/scroll';
import { type Typed, textOf, typed, typedLines, withBreaksShown } from '../parts/typing';
import { hanging } from '../parts/wrapping';
import type { Place, Ui, ViewProps } from '../ui';
import type { Field } from './fields';
import { filling, textsByName } from './filling';
import { Modal, modalRoom, modalWidth } from './modal';
import { extraRows, menuLines, noteOf } from './prompt/lines';
import { isSearching, lookUp } from './prompt/looking-up';
import { menuOf, unanswered } from './prompt/menu';

export const MOST_TEXT_ROWS = 12;
const MOST_MENU_ROWS = 8;
const LEAST_MENU_ROWS = 2;
const MOST_NOTE_ROWS = 3;

export function isFolded(ui: Ui): boolean {
  const { form, texts, at } = filling.of(ui);
  // A field that a draft has filled must not take effect unseen.
  const isBlank = ({ kind }: Field, index: number): boolean => !index || kind === 'choice' || !textOf(texts[index]);
  return form?.folds === true && at === 0 && form.fields.every(isBlank);
}

/** The fields that stay when it is folded come first, so each keeps its index. */
function shownFields(ui: Ui): Field[] {
  const isShown = ({ kind }: Field, index: number): boolean => !isFolded(ui) || index === 0 || kind === 'choice';
  return filling.of(ui).form?.fields.filter(isShown) ?? [];
}

function labelWidth(ui: Ui): number {
  return Math.max(...shownFields(ui).map(({ label }) => label.length)) + 4;
}

export function textWidth(ui: Ui, size: Size = ui.state.size): number {
  return modalWidth(size) - labelWidth(ui);
}

function valueLines(
  { kind, hint, choices }: Field,
  text: Typed,
  focused: boolean,
  width: number,
  rows: number,
): Line[] {
  const value = textOf(text);
  if (kind === 'switch')
    return [[span(value ? '[x]' : '[ ]', focused ? 'selected' : 'plain'), span(` ${hint}`, 'faint')]];
  if (kind === 'choice') {
    const others = (choices ?? []).filter((choice) => choice !== value).join(', ');
    return [spaced([span(value, focused ? 'selected' : 'plain'), focused && span(others && `or ${others}`, 'faint')])];
  }
  if (!value) return [[span(hint.charAt(0), focused ? 'cursor' : 'faint'), span(hint.slice(1), 'faint')]];
  return focused ? typedLines(text, width, rows) : [[span(withBreaksShown(value))]];
}

function asideOf(ui: Ui): Line {
  const { draft, pages, page } = filling.of(ui);
  const menu = menuOf(ui);
  if (menu && menu.rows.length > MOST_MENU_ROWS) return [span(`${menu.rows.length} ${menu.of}`, 'faint')];
  if (page) return [span(`history ${page} of ${pages.length - 1}`, 'faint')];
  return Object.keys(draft?.values ?? {}).length ? [span('your draft', 'faint')] : [];
}

/** The list and the note under the field that has the cursor, in at most `height` lines. */
function useHelp(ui: Ui, width: number, height: number): Line[] {
  // A search for each key would queue up in a large repo, so the next one is for what has been typed by then.
  const lookups = JSON.stringify(unanswered(ui).filter(({ find }) => find !== 'paths' || !isSearching(ui)));
  useEffect(() => {
    for (const lookup of JSON.parse(lookups)) void lookUp(ui, lookup);
  }, [ui, lookups]);
  const [menu, note] = [menuOf(ui), noteOf(ui)];
  const said = note ? wrap(note.text.slice(0, 1000), width - 2, note.tone) : [];
  // In a small terminal the list comes first, since Enter takes its selected row.
  const noteRows = Math.min(MOST_NOTE_ROWS, height - Math.min(menu?.rows.length ?? 0, LEAST_MENU_ROWS));
  const noteLines = noteRows > 0 ? hanging([span('  ')], firstLines(said, noteRows)) : [];
  const count = within(MOST_MENU_ROWS, height - noteLines.length);
  const first = useWindow(menu?.at ?? 0, menu?.rows.length ?? 0, count);
  const rows = menu ? menuLines(menu, first, count, width - 2) : [];
  return [...hanging([span('  ')], rows), ...noteLines];
}

function warningLines(ui: Ui, { width, height }: Size): Line[] {
  const [{ form }, values] = [filling.of(ui), textsByName(filling.of(ui))];
  const wrapped = (form?.warnings?.(values) ?? []).flatMap((text) => wrap(text, width, 'warn'));
  return firstLines(wrapped, Math.floor(height / 2));
}

export function FormView({ ui, place, ...size }: ViewProps & { place: Place }): ReactElement {
  const { form, texts, at } = filling.of(ui);
  const room = modalRoom(ui, place, size);
  const warnings = warningLines(ui, room);
  const height = room.height - warnings.length;
  const [column, width] = [labelWidth(ui), textWidth(ui, size)];
  const extras = extraRows(ui, width).map(([label, line]) => [...pad([span(`  ${label}`)], column), ...line]);
  const help = useHelp(ui, room.width, Math.max(1, height - 1 - extras.length));
  const rows = Math.max(1, Math.min(MOST_TEXT_ROWS, height - help.length - extras.length));
  const blocks = shownFields(ui).map((field, index) => {
    const label = index === at ? span(`▸ ${field.label}`, 'accent') : span(`  ${field.label}`);
    const lines = valueLines(field, texts[index] ?? typed(''), index === at, width, rows);
    return [
      ...hanging(pad([label], column), lines),
      ...(index === at ? help : []),
      ...(field.offers === 'prompt' ? extras : []),
    ];
  });
  const lines = blocks.flat();
  const [start, end] = [blocks.slice(0, at).flat().length, blocks.slice(0, at + 1).flat().length];
  const first = Math.min(start, useWindow(end - 1, lines.length, height));
  const shown = [...lines.slice(first, first + height), ...warnings];
  return <Modal room={room} title={form?.title ?? ''} aside={asideOf(ui)} lines={shown} passing={help.length} />;
}
