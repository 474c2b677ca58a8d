import { stripVTControlCharacters } from 'node:util';
import { lexer, type Token, type Tokens } from 'marked';
import { listSome, oneLine } from '../../../domain/text';
import { BOX_IN_LINE, hasOpenBox, isList, itemsBelow, named, ownText, statusOfBox, textOf } from './boxes';
import type { Fields } from './fields';
import { standingOf } from './status';

/**
 * Reads a Markdown checklist. Each box is a story, and the items below it are its criteria. But where a section has a
 * list under the words "Acceptance criteria", that section is one story.
 */

const CRITERIA_LABEL = /(^|\n)\W*acceptance criteria\W*$/i;
const LEGEND_LABEL = /^\W*((\w+ )?legend|key|notation)\W*$/i;
/** Its first line is a key, which tells it from text between two rules. */
const FRONT_MATTER =
  /^\s*(---|\+\+\+)[ \t]*\n(\s*(?:#.*\n\s*)*["']?[\w-]+["']? *[:=][\s\S]*?)\n(?:\1|\.\.\.)[ \t]*(\n|$)/;

interface Section {
  heading: string;
  depth: number;
  tokens: Token[];
}

function hasBoxes({ tokens }: Section): boolean {
  return tokens.filter(isList).some(({ raw }) => raw.split('\n').some((line) => statusOfBox(line)));
}

function sectionsOf(tokens: readonly Token[]): Section[] {
  let section: Section = { heading: '', depth: 0, tokens: [] };
  const sections = [section];
  const begin = (next: Section): void => {
    section = next;
    sections.push(next);
  };
  for (const token of tokens) {
    const isHeading = token.type === 'heading';
    if (!isHeading && token.type !== 'paragraph') {
      if (token.type !== 'space') section.tokens.push(token);
    } else if (!CRITERIA_LABEL.test(token.text)) {
      if (isHeading) begin({ heading: token.text, depth: token.depth, tokens: [] });
      else section.tokens.push(token);
    } else if (isHeading && hasBoxes(section) && token.depth <= Math.max(2, section.depth) && !criteriaIn(section)) {
      // They stand beside a checklist and not in a story, so the checklist stays what it is.
      begin({ heading: token.text, depth: token.depth, tokens: [token] });
    } else section.tokens.push(token);
  }
  return sections;
}

function criteriaIn({ heading, tokens }: Section): Tokens.List | undefined {
  const label = tokens.findIndex((token) => !isList(token) && CRITERIA_LABEL.test(token.raw.trim()));
  return heading && label >= 0 ? tokens.slice(label).find(isList) : undefined;
}

function quoted(line: string): string {
  return `"${oneLine(line, 60)}"`;
}

function storyOfItem(item: Tokens.ListItem, status: string, warnings: string[]): Fields {
  const text = ownText(item).replace(/^\[.?\](\*(?=\s))?\s*/u, '');
  const [line = '', ...more] = text.split('\n');
  const isUnfinished = standingOf(status) === 'done' && hasOpenBox(item.raw);
  if (isUnfinished) warnings.push(`${quoted(line)} is ticked, but a box below it is not, so it is built.`);
  const criteria = itemsBelow(item).map(textOf);
  return { ...named(line), description: more.join('\n'), criteria, status: isUnfinished ? 'todo' : status };
}

/** Adds the text of items that are no stories to `notes`. */
function storiesInItems(items: readonly Tokens.ListItem[], notes: string[], warnings: string[]): Fields[] {
  return items.flatMap((item) => {
    const status = statusOfBox(item.raw);
    if (status !== undefined) return [storyOfItem(item, status, warnings)];
    notes.push(`- ${ownText(item)}`);
    return storiesInItems(itemsBelow(item), notes, warnings);
  });
}

/** Any other list of boxes in the section is more criteria. */
function storyOfSection({ heading, tokens }: Section, list: Tokens.List): Fields {
  const lists = tokens
    .filter(isList)
    .filter((other) => other === list || other.items.some(({ raw }) => statusOfBox(raw)));
  const items = lists.flatMap(({ items }) => items);
  const rest = tokens.filter((token) => !isList(token) || !lists.includes(token));
  const description = rest.map(({ raw }) => raw.trim().replace(CRITERIA_LABEL, '')).filter(Boolean);
  const isTicked = items.every(({ raw }) => standingOf(statusOfBox(raw) ?? '') === 'done');
  const passes = isTicked && !tokens.some(({ raw }) => hasOpenBox(raw));
  return { ...named(heading), description, criteria: items.map(textOf), passes };
}

function storiesOfBoxes({ heading, tokens }: Section, notes: string[], warnings: string[]): Fields[] {
  return tokens.flatMap((token, at) => {
    const isLegend = [heading, tokens[at - 1]?.raw.trim() ?? ''].some((label) => LEGEND_LABEL.test(label));
    if (isList(token) && !isLegend) return storiesInItems(token.items, notes, warnings);
    notes.push(token.raw.trim());
    return [];
  });
}

/** Names what looks like a story, and was taken for a note. */
function unreadIn(notes: readonly string[], sections: readonly Section[]): string[] {
  const boxes = notes.flatMap((note) => note.split('\n')).filter((line) => BOX_IN_LINE.test(line));
  const seriesOf = ({ heading, depth }: Section): string | undefined =>
    /^\D*\d/.exec(heading)?.[0].replace(/\d/, `${depth}`);
  const series = new Set(sections.filter(criteriaIn).map(seriesOf));
  const looksLikeStory = (one: Section): boolean =>
    (seriesOf(one) !== undefined && series.has(seriesOf(one))) ||
    one.tokens.some(({ raw }) => /^\W*acceptance criteria/im.test(raw));
  const bare = sections.filter((one) => one.heading && looksLikeStory(one) && !criteriaIn(one) && !hasBoxes(one));
  return [
    ...(boxes.length ? [`Not built, since these boxes are in no checklist: ${listSome(boxes.map(quoted))}.`] : []),
    ...(bare.length
      ? [`Not built, for lack of boxes or a list of criteria: ${listSome(bare.map(({ heading }) => quoted(heading)))}.`]
      : []),
  ];
}

export function parseMarkdown(given: string, warnings: string[]): Fields {
  // Text from a web page has no-break spaces, and Markdown sees no list or heading where one follows the mark.
  // Text from a terminal may have colour codes, which hide a mark just as well.
  const text = stripVTControlCharacters(given).replaceAll('\u00a0', ' ');
  const [front = '', , frontText = ''] = FRONT_MATTER.exec(text) ?? [];
  const sections = sectionsOf(lexer(text.slice(front.length)));
  const title = sections.find(({ heading }) => heading)?.heading;
  const about = [frontText.trim()];
  const allNotes = [frontText];
  const stories = sections.flatMap((section): Fields[] => {
    const criteria = criteriaIn(section);
    if (criteria) return [storyOfSection(section, criteria)];
    const notes = [section.heading];
    const found = storiesOfBoxes(section, notes, warnings);
    const context = notes.filter(Boolean).join('\n');
    allNotes.push(context);
    if (found.length && section.heading && section.heading !== title)
      return found.map((story) => ({ ...story, 'part of': context }));
    about.push(context);
    return found;
  });
  warnings.push(...unreadIn(allNotes, sections));
  return { title, description: about.filter(Boolean).join('\n\n'), stories };
}
