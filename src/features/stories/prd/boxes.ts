import type { Token, Tokens } from 'marked';
import type { Fields } from './fields';
import { standingOf } from './status';

/** The items of a Markdown list, and the boxes that make them stories. */

const BULLET = String.raw`(?:[-*+]|\d+[.)])`;
/** marked knows only [ ] and [x]. People also write [-] or [~] for cancelled, [/] for begun, and Kiro [ ]* for optional. */
const BOX = new RegExp(String.raw`^\s*${BULLET}\s+\[(.?)\](?!\(\S*\))(\*(?=\s))?\s*`, 'u');
/** What a reader takes for a box, though Markdown may not: in a quote, a table or a heading, or with no bullet. */
export const BOX_IN_LINE = new RegExp(String.raw`^[\s>#]*(${BULLET}\s*)?\[[ x]\]|\|\s*\[[ x]\]`, 'i');
/** A legend explains a tag, as spec-kit's "[P] tasks = different files" does, and a reference has a number. */
const NO_BOX = /^(P (?![A-Z]+-?\d)|\d |[^x\W] [:=]|.? =\s)/;
const STATUSES: Record<string, string> = {
  '': 'todo',
  ' ': 'todo',
  x: 'done',
  '-': 'cancelled',
  '~': 'cancelled',
  '/': 'doing',
};
const NUMBERED = /^\**([A-Z]+-?\d+(?:\.\d+)*)\**(?::\**)?\s+(.+)/s;

export function isList(token: Token): token is Tokens.List {
  return token.type === 'list';
}

export function named(line: string): Fields {
  const [, id, title = line] = NUMBERED.exec(line) ?? [];
  return { id, title };
}

/** The status in the box that `text` begins with, if it does. */
export function statusOfBox(text: string): string | undefined {
  const [box = '', mark] = BOX.exec(text) ?? [];
  const [line = ''] = text.slice(box.length).split('\n', 1);
  if (mark === undefined || NO_BOX.test(`${mark} ${line}`)) return undefined;
  return /^~~.*~~\s*$/.test(line) ? 'cancelled' : (STATUSES[mark.toLowerCase()] ?? mark);
}

/** Whether a box at any depth is still to be done. */
export function hasOpenBox(text: string): boolean {
  const statuses = text.split('\n').flatMap((line) => statusOfBox(line.replace(/^[\s>]+/, '')) ?? []);
  return statuses.some((status) => ['open', 'unknown'].includes(standingOf(status)));
}

export function textOf({ raw }: Tokens.ListItem): string {
  return raw.replace(statusOfBox(raw) ? BOX : new RegExp(String.raw`^\s*${BULLET}\s+`), '').trim();
}

/** An item's own text, without the lists below it. */
export function ownText({ tokens }: Tokens.ListItem): string {
  const texts = tokens.filter((token) => !isList(token) && token.type !== 'checkbox').map(({ raw }) => raw.trim());
  return texts.join('\n').trim();
}

export function itemsBelow({ tokens }: Tokens.ListItem): Tokens.ListItem[] {
  return tokens.filter(isList).flatMap(({ items }) => items);
}
