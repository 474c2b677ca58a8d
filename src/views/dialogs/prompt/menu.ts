import { hubItemIn, type Lookup } from '../../../domain/lookups';
import type { Offer } from '../../../domain/offer';
import { findAgent } from '../../agents/fleet';
import { type Typed, textOf, typed } from '../../parts/typing';
import type { Ui } from '../../ui';
import { fieldAt, filling, typedHere } from '../filling';
import { answerTo, lastPaths, offerLookup, pathsLookup, startLookups } from './looking-up';
import { type Command, commandsIn, MODEL_COMMAND, meaningOf } from './meaning';

/** The list under the field that is being typed in: commands, models, files, or what to start from. */

export interface Row {
  name: string;
  detail: string;
  /** What the field holds once it is chosen. */
  text: Typed;
  /** It is what the user has typed already. */
  isExact: boolean;
  /** Enter on it goes ahead, and does not only complete. */
  goesAhead: boolean;
}

export interface Menu {
  of: 'commands' | 'models' | 'files' | 'choices';
  lookup: Lookup;
  rows: Row[];
  /** -1 where no row is selected. */
  at: number;
}

/** A name with a space is typed after `@"`. Chinese and Japanese have no space before a word. */
const MENTION = /(?:^|[\s(，：\p{scx=Han}\p{scx=Hira}\p{scx=Kana}])(@(?:"([^"\n]*)|([^\s"]*)))$/u;
const LONGEST_MENTION = 1000;
const MODEL_START = /^\/model\s+/;

/** Only a name that begins as typed is selected for the user, since Enter runs it. */
function commandMenu(offer: Offer | undefined, query: string): Pick<Menu, 'rows' | 'at'> {
  const wanted = query.toLowerCase();
  const tests: ((command: Command) => boolean)[] = [
    ({ name }) => name === query,
    ({ name }) => name.toLowerCase().startsWith(wanted),
    ({ name }) => name.toLowerCase().includes(wanted),
    ({ description }) => wanted.length > 2 && description.toLowerCase().includes(wanted),
  ];
  const ranks = tests.map((test) => commandsIn(offer).filter(test));
  const rows = [...new Set(ranks.flat())].map((command) => ({
    name: `/${command.name}`,
    detail: [command.hint, command.description].filter(Boolean).join('  '),
    text: typed(`/${command.name} `),
    isExact: command.name === query,
    goesAhead: command !== MODEL_COMMAND,
  }));
  return { rows, at: query && ranks[1]?.length ? 0 : -1 };
}

/** `start` is what stands before the model's name. A name that is not listed can be chosen too. */
function modelMenu(ui: Ui, offer: Offer | undefined, start: string, query: string): Pick<Menu, 'rows' | 'at'> {
  const words = query.toLowerCase().split(/\s+/);
  const { form } = filling.of(ui);
  const current = findAgent(ui, form?.agent)?.model;
  const isAllThereIs = start !== '' || form?.fields.length === 1;
  const row = (name: string, detail: string): Row => {
    const isExact = name === query;
    return { name, detail, text: typed(start + name), isExact, goesAhead: isExact || isAllThereIs };
  };
  const rows = (offer?.models ?? [])
    .filter(({ id, title = '' }) => words.every((word) => `${id} ${title}`.toLowerCase().includes(word)))
    .map(({ id, title = '' }) => row(id, id === current ? `${title} (in use)`.trim() : title))
    .sort((a, b) => Number(b.isExact) - Number(a.isExact));
  if (query && rows[0] && !rows[0].isExact) rows.push(row(query, 'as typed'));
  return { rows, at: query && rows.length ? 0 : -1 };
}

/** A folder is left open, so that its files are listed next. */
function mentionOf(path: string): string {
  const isFolder = path.endsWith('/');
  if (!/[\s"\p{C}]/u.test(path)) return isFolder ? `@${path}` : `@${path} `;
  return isFolder ? `@${JSON.stringify(path).slice(0, -1)}` : `@${JSON.stringify(path)} `;
}

/** Whether it has the query's letters in their order. */
function fits(path: string, query: string): boolean {
  const letters = [...query.toLowerCase()];
  return [...path.toLowerCase()].reduce((met, letter) => met + Number(letter === letters[met]), 0) === letters.length;
}

function fileMenu(ui: Ui, { before, after }: Typed): Menu | undefined {
  const [, mention, quoted, bare] = MENTION.exec(before.slice(-LONGEST_MENTION)) ?? [];
  if (mention === undefined || /^\S/.test(after)) return undefined;
  const query = quoted ?? bare ?? '';
  const lookup = pathsLookup(ui, query);
  const found = answerTo(ui, lookup);
  const rows = (found ? (found.paths ?? []) : lastPaths(ui).filter((path) => fits(path, query))).map((path) => {
    const whole = mentionOf(path);
    const rest = whole.endsWith(' ') ? after.replace(/^ /, '') : after;
    const isExact = whole.trimEnd() === mention;
    const text = { before: before.slice(0, -mention.length) + whole, after: rest };
    return { name: path, detail: '', text, isExact, goesAhead: isExact };
  });
  rows.sort((a, b) => Number(b.isExact) - Number(a.isExact));
  // A folder that is typed out is a whole mention, and Tab goes on into it.
  if (rows[0]?.isExact && query.endsWith('/')) return { of: 'files', lookup, rows: rows.slice(1), at: -1 };
  return { of: 'files', lookup, rows, at: query && rows.length ? 0 : -1 };
}

/** The branches are there at once, and stay in their places when gh has answered. A commit can be typed as it is. */
function startMenu(ui: Ui, query: string): Menu {
  const [branches, hub] = startLookups(ui);
  const words = query.toLowerCase().replace('#', '').split(/\s+/);
  const isExact = (name: string): boolean => name === query.replace('#', '');
  const rows = [branches, hub]
    .flatMap((lookup) => answerTo(ui, lookup)?.starts ?? [])
    .filter(({ name, detail }) => words.every((word) => `${name} ${detail}`.toLowerCase().includes(word)))
    .map(
      ({ name, detail }): Row => ({
        name,
        detail,
        text: typed(name),
        isExact: isExact(name),
        goesAhead: isExact(name),
      }),
    )
    .sort((a, b) => Number(b.isExact) - Number(a.isExact));
  if (query && rows[0] && !rows[0].isExact)
    rows.splice(hubItemIn(query) ? 0 : rows.length, 0, {
      name: query,
      detail: 'as typed',
      text: typed(query),
      isExact: true,
      goesAhead: true,
    });
  return { of: 'choices', lookup: hub, rows, at: query && rows.length ? 0 : -1 };
}

function menuFor(ui: Ui): Menu | undefined {
  const { form, extras } = filling.of(ui);
  const [offers, here] = [fieldAt(ui)?.offers, typedHere(ui)];
  if (!offers) return undefined;
  if (offers === 'starts') return startMenu(ui, textOf(here).trim());
  const [text, lookup] = [textOf(here), offerLookup(ui)];
  const offer = answerTo(ui, lookup)?.offer;
  if (offers === 'models') return { of: 'models', lookup, ...modelMenu(ui, offer, '', text.trim()) };
  if (offers !== 'prompt' || !form?.drives || !extras.isOwn) return fileMenu(ui, here);
  if (/^\/\S*$/.test(text)) return { of: 'commands', lookup, ...commandMenu(offer, text.slice(1)) };
  const [start] = MODEL_START.exec(text) ?? [];
  if (!start) return fileMenu(ui, here);
  return { of: 'models', lookup, ...modelMenu(ui, offer, start, text.slice(start.length).trim()) };
}

export function menuOf(ui: Ui): Menu | undefined {
  const { row } = filling.of(ui);
  const menu = row === 'closed' ? undefined : menuFor(ui);
  // Until the harness has answered, our own /model would be the only row.
  if (menu?.of === 'commands' && !answerTo(ui, menu.lookup)) return { ...menu, rows: [], at: -1 };
  return menu && typeof row === 'number' ? { ...menu, at: Math.min(row, menu.rows.length - 1) } : menu;
}

export function selectedRow(ui: Ui): Row | undefined {
  const menu = menuOf(ui);
  return menu?.rows[menu.at];
}

/** What the list and the note under the field still lack. */
export function unanswered(ui: Ui): Lookup[] {
  const menu = menuOf(ui);
  const wanted = [
    menu?.of === 'choices' ? startLookups(ui) : (menu?.lookup ?? []),
    meaningOf(ui).kind === 'loading' ? offerLookup(ui) : [],
  ].flat();
  return wanted.filter((lookup) => !answerTo(ui, lookup));
}
