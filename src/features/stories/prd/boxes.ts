import { lexer, type Token, type Tokens } from 'marked';
import { outsideFences } from '../../../domain/markdown';
import type { Fields } from './fields';
import { standingOf } from './status';

/** The items of a Markdown list, and the boxes that make them stories. */

const BULLET = String.raw`(?:[-*+]|\d+[.)])`;
/** marked knows only [ ] and [x]. People also write [-], [~] or [/] for begun, and Kiro [ ]* for optional. */
const BOX = new RegExp(String.raw`^\s*${BULLET}\s+\[(.?)\](?!\(\S*\))(\*(?=\s))?\s*`, 'u');
/** What a reader takes for a box, though Markdown may not: in a quote, a table or a heading, or with no bullet. */
export const BOX_IN_LINE = new RegExp(String.raw`^[\s>#]*(${BULLET}\s*)?\[[ x]\]|\|\s*\[[ x]\]`, 'i');
/** A legend explains a tag, as spec-kit's "[P] tasks = different files" does, and a reference has a number. */
const NO_BOX = /^(P (?![A-Z]+-?\d)|\d |[^x\W] [:=]|.? =\s)/;
const STATUSES: Record<string, string> = {
  '': 'todo',
  ' ': 'todo',
  x: 'done',
  '-': 'doing',
  '~': 'doing',
  '/': 'doing',
};
/** Boxes as people and chats also write them: `-[ ]`, `• [ ]`, `[ x]`, `\[ \]`, `**[ ]`, `☐`, after an emoji, or with no bullet. */
const LOOSE_BOX = new RegExp(
  String.raw`^([ \t]*)(${BULLET}(?!\*)|[•◦–—])? *(?:\p{Extended_Pictographic}\ufe0f? +)?(\*\*)?(?:\\?\[( {1,3}| ?x ?)\\?\]|([☐⬜🔲☑☒])\ufe0f?) +(?=\S)`,
  'iu',
);
/** An id may stand before it, and a reason after it. Other words there are what replaces it. */
const STRUCK_OUT = /^(?:[\w*.-]*\d[*.:]* +)?(?:\[\w+\] +)*~~(?:(?!~~).)*~~\s*(?:$|\(|[-–—] )/;
const COMMENT = /^<!--[\s\S]*?-->/gm;
const NUMBERED = /^\**([A-Z]+-?\d+(?:\.\d+)*)\**(?::\**)?\s+(.+)/s;

export function isList(token: Token): token is Tokens.List {
  return token.type === 'list';
}

/** Spells each box as Markdown wants it. It would take the others for more text of the item above. */
export function withPlainBoxes(text: string): string {
  const lines = text.split('\n');
  const plain = outsideFences(lines).map((line, at) => {
    const [box, indent, bullet = '', bold = '', mark, sign] = LOOSE_BOX.exec(line) ?? [];
    const isLegend = !bullet && /\[[ x]\].*\[[ x]\]/i.test(line);
    if (!box || isLegend || BOX.test(box)) return lines[at];
    const ticked = /[x☑☒]/i.test(mark ?? sign ?? '') ? 'x' : ' ';
    return `${indent}${/^[-*+\d]/.test(bullet) ? bullet : '-'} [${ticked}] ${bold}${line.slice(box.length)}`;
  });
  return plain.join('\n');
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
  return STRUCK_OUT.test(line) ? 'cancelled' : (STATUSES[mark.toLowerCase()] ?? mark);
}

export function hasBox(text: string): boolean {
  return text.split('\n').some((line) => statusOfBox(line));
}

/** Whether a box at any depth is still to be done. One in a code fence or a comment is an example. */
export function hasOpenBox(text: string): boolean {
  const lines = outsideFences(text.replace(/^[ \t>]+/gm, '').split('\n'));
  const statuses = lines
    .join('\n')
    .replace(COMMENT, '')
    .split('\n')
    .flatMap((line) => statusOfBox(line) ?? []);
  return statuses.some((status) => ['open', 'unknown'].includes(standingOf(status)));
}

export function textOf({ raw }: Tokens.ListItem): string {
  return raw.replace(statusOfBox(raw) ? BOX : new RegExp(String.raw`^\s*${BULLET}\s+`), '').trim();
}

/** An item's own text, without the lists below it. */
export function ownText({ tokens }: { tokens: Token[] }): string {
  const texts = tokens.filter((token) => !isList(token) && token.type !== 'checkbox').map(({ raw }) => raw.trim());
  return texts.join('\n').trim();
}

export function itemsBelow({ tokens }: { tokens: Token[] }): Tokens.ListItem[] {
  return tokens.filter(isList).flatMap(({ items }) => items);
}

/** The line of an item's box, and what follows it. They are read apart, since marked takes "[ ] 1. Lend" for a list in a list. */
export function partsOf(item: Tokens.ListItem): { line: string; tokens: Token[] } {
  const [line = '', ...rest] = textOf(item).split('\n');
  const indent = new RegExp(`^[ \\t]{0,${rest.find((each) => /^\s+\S/.test(each))?.search(/\S/) ?? 0}}`, 'gm');
  return { line: line.trim(), tokens: lexer(rest.join('\n').replace(indent, '')) };
}
