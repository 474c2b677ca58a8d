import { lexer, type Token, type Tokens } from 'marked';
import type { Fields } from './fields';

/**
 * Reads a Markdown checklist. Each box is a story, and the items below it are its criteria. But where a section has a
 * list under the words "Acceptance criteria", the section is the story.
 */

const CRITERIA_LABEL = /(^|\n)\W*acceptance criteria\W*$/i;
/** marked knows only [ ] and [x]. People also write [-] or [~] for cancelled, and [/] for begun. */
const BOX = /^\s*(?:[-*+]|\d+[.)])\s+\[(.?)\]\s*/u;
const STATUSES: Record<string, string> = {
  '': 'todo',
  ' ': 'todo',
  x: 'done',
  '-': 'cancelled',
  '~': 'cancelled',
  '/': 'doing',
};
const NUMBERED = /^\**([A-Z]+-?\d+(?:\.\d+)*)\**(?::\**)?\s+(.+)/s;

interface Section {
  heading: string;
  tokens: Token[];
}

function isList(token: Token): token is Tokens.List {
  return token.type === 'list';
}

function sectionsOf(tokens: readonly Token[]): Section[] {
  const sections: Section[] = [{ heading: '', tokens: [] }];
  for (const token of tokens) {
    if (token.type === 'heading' && !CRITERIA_LABEL.test(token.text))
      sections.push({ heading: token.text, tokens: [] });
    else if (token.type !== 'space') sections.at(-1)?.tokens.push(token);
  }
  return sections;
}

function named(line: string): Fields {
  const [, id, title = line] = NUMBERED.exec(line) ?? [];
  return { id, title };
}

function textOf({ raw }: Tokens.ListItem): string {
  return raw
    .replace(BOX, '')
    .replace(/^\s*(?:[-*+]|\d+[.)])\s+/, '')
    .trim();
}

/** An item's own text, without the lists below it. */
function ownText({ tokens }: Tokens.ListItem): string {
  const texts = tokens.filter((token) => !isList(token) && token.type !== 'checkbox').map(({ raw }) => raw.trim());
  return texts
    .join('\n')
    .trim()
    .replace(/^\[.?\]\s*/u, '');
}

function itemsBelow({ tokens }: Tokens.ListItem): Tokens.ListItem[] {
  return tokens.filter(isList).flatMap(({ items }) => items);
}

function storyOfItem(item: Tokens.ListItem, mark: string): Fields {
  const [line = '', ...more] = ownText(item).split('\n');
  const status = /^~~.*~~$/.test(line) ? 'cancelled' : (STATUSES[mark.toLowerCase()] ?? mark);
  return { ...named(line), description: more.join('\n'), criteria: itemsBelow(item).map(textOf), status };
}

/** Adds the text of items that are no stories to `notes`. */
function storiesInItems(items: readonly Tokens.ListItem[], notes: string[]): Fields[] {
  return items.flatMap((item) => {
    const [, mark] = BOX.exec(item.raw) ?? [];
    if (mark !== undefined) return [storyOfItem(item, mark)];
    notes.push(`- ${ownText(item)}`);
    return storiesInItems(itemsBelow(item), notes);
  });
}

function storyOfSection({ heading, tokens }: Section): Fields | undefined {
  const at = tokens.findIndex(
    (token, index) => isList(token) && CRITERIA_LABEL.test(tokens[index - 1]?.raw.trim() ?? ''),
  );
  const list = tokens[at];
  if (!heading || !list || !isList(list)) return undefined;
  const description = tokens.flatMap(({ raw }, index) => (index === at ? [] : raw.trim().replace(CRITERIA_LABEL, '')));
  const passes = list.items.every(({ checked }) => checked);
  return { ...named(heading), description: description.filter(Boolean), criteria: list.items.map(textOf), passes };
}

export function parseMarkdown(text: string): Fields {
  // Text from a web page has no-break spaces, and Markdown sees no list or heading where one follows the mark.
  const sections = sectionsOf(lexer(text.replaceAll('\u00a0', ' ')));
  const title = sections.find(({ heading }) => heading)?.heading;
  const hasStorySections = sections.some(storyOfSection);
  const about: string[] = [];
  const stories = sections.flatMap((section): Fields[] => {
    const whole = storyOfSection(section);
    if (whole) return [whole];
    const notes = [section.heading];
    const found = section.tokens.flatMap((token) => {
      if (isList(token) && !hasStorySections) return storiesInItems(token.items, notes);
      notes.push(token.raw.trim());
      return [];
    });
    const context = notes.filter(Boolean).join('\n');
    if (found.length && section.heading && section.heading !== title)
      return found.map((story) => ({ ...story, 'part of': context }));
    about.push(context);
    return found;
  });
  return { title, description: about.filter(Boolean).join('\n\n'), stories };
}
