import { stripVTControlCharacters } from 'node:util';
import { lexer, type Tokens } from 'marked';
import { listSome, oneLine } from '../../../domain/text';
import {
  BOX_IN_LINE,
  hasBox,
  hasOpenBox,
  isList,
  itemsBelow,
  named,
  ownText,
  partsOf,
  statusOfBox,
  textOf,
  withPlainBoxes,
} from './boxes';
import { type StorySource, withDependencies } from './dependencies';
import type { Fields } from './fields';
import { CRITERIA_LABEL, criteriaIn, hasBoxes, leftOutBy, leftOutSections, type Section, sectionsOf } from './sections';
import { standingOf } from './status';
import { wavesOf } from './waves';

/**
 * Reads a Markdown checklist. Each box is a story, and the items below it are its criteria. But where a section has a
 * list under the words "Acceptance criteria", that section is one story.
 */

const LEGEND_LABEL = /^\W*((\w+ )?legend|key|notation)\W*$/i;
/** Its first line is a key, which tells it from text between two rules. */
const FRONT_MATTER =
  /^\s*(---|\+\+\+)[ \t]*\n(\s*(?:#.*\n\s*)*["']?[\w-]+["']? *[:=][\s\S]*?)\n(?:\1|\.\.\.)[ \t]*(\n|$)/;
const STATUS_LINE = /^[-#*_ ]*Status[*_ ]*(?::|\n)[*_\s]*([^\n(|]+)/m;
/** Kiro means "begun" by these, and some people "cancelled". */
const TWO_FACED_BOX = /^\s*\S+\s+\[[-~]\]/;

/** What the reading of one section has found beside its stories. */
interface Remarks {
  notes: string[];
  warnings: string[];
  /** Items with no box, among items that have one. */
  boxless: string[];
  begun: string[];
}

/** Where a box stands. */
interface Place {
  heading: string;
  /** The status for which nothing there is built. */
  leftOutAs?: string;
}

function asLeftOut(status: string): string | undefined {
  return standingOf(status) === 'left out' ? status : leftOutBy(status);
}

function below(label: string, { heading, leftOutAs }: Place): Place {
  return { heading, leftOutAs: leftOutAs ?? leftOutBy(label) };
}

function quoted(line: string): string {
  return `"${oneLine(line, 60)}"`;
}

function storyOfItem(
  item: Tokens.ListItem,
  mark: string,
  { heading, leftOutAs }: Place,
  { warnings, begun }: Remarks,
): StorySource {
  const parts = partsOf(item);
  const isDone = standingOf(mark) === 'done';
  const isUnfinished = isDone && hasOpenBox(item.raw);
  if (isUnfinished) warnings.push(`${quoted(parts.line)} is ticked, but a box below it is not, so it is built.`);
  const isLeftOut = !isDone && leftOutAs !== undefined;
  if (mark === 'doing' && !isLeftOut && TWO_FACED_BOX.test(item.raw)) begun.push(parts.line);
  const status = isLeftOut ? leftOutAs : isUnfinished ? 'todo' : mark;
  const fields = { ...named(parts.line), description: ownText(parts), criteria: itemsBelow(parts).map(textOf), status };
  return { fields, text: item.raw, heading };
}

function storiesInItems(items: readonly Tokens.ListItem[], place: Place, remarks: Remarks): StorySource[] {
  const isChecklist = items.some(({ raw }) => hasBox(raw));
  return items.flatMap((item) => {
    const status = statusOfBox(item.raw);
    if (status !== undefined) return [storyOfItem(item, status, place, remarks)];
    remarks.notes.push(`- ${ownText(item)}`);
    if (isChecklist && !hasBox(item.raw)) remarks.boxless.push(ownText(item));
    return storiesInItems(itemsBelow(item), below(ownText(item), place), remarks);
  });
}

function boxOfHeading({ heading }: Section): string | undefined {
  return statusOfBox(`- ${heading}`) ?? (/^~~.*~~$/.test(heading) ? 'cancelled' : undefined);
}

/** A heading with a box is a story too, unless it stands over a checklist. */
function isStory(section: Section): boolean {
  return !!criteriaIn(section) || (/^\[[ x]\] /i.test(section.heading) && !hasBoxes(section));
}

/** Any other list of boxes in the section is more criteria. An open box outweighs a status of done. */
function storyOfSection(section: Section, leftOutAs?: string): StorySource {
  const { heading, tokens } = section;
  const list = criteriaIn(section);
  const lists = tokens
    .filter(isList)
    .filter((other) => other === list || other.items.some(({ raw }) => statusOfBox(raw)));
  const items = lists.flatMap(({ items }) => items);
  const rest = tokens.filter((token) => !isList(token) || !lists.includes(token));
  const description = rest.map(({ raw }) => raw.trim().replace(CRITERIA_LABEL, '')).filter(Boolean);
  const text = [heading, ...tokens.map(({ raw }) => raw.trim())].join('\n\n');
  const prose = rest.flatMap(({ type, raw }) => (type === 'code' ? [] : raw.trim()));
  const stated = boxOfHeading(section) ?? STATUS_LINE.exec(prose.join('\n'))?.[1] ?? '';
  const isTicked = items.length > 0 && items.every(({ raw }) => standingOf(statusOfBox(raw) ?? '') === 'done');
  const passes = (isTicked || standingOf(stated) === 'done') && !hasOpenBox(text);
  const status = asLeftOut(stated.trim()) ?? (passes ? '' : leftOutAs);
  const title = named(heading.replace(/^\[[ x]\] +|^~~|~~$/gi, ''));
  return { fields: { ...title, description, criteria: items.map(textOf), passes, status }, text, heading };
}

function storiesOfBoxes({ heading, tokens }: Section, leftOutAs: string | undefined, remarks: Remarks): StorySource[] {
  return tokens.flatMap((token, at) => {
    const label = tokens[at - 1]?.raw.trim() ?? '';
    const isLegend = LEGEND_LABEL.test(heading) || LEGEND_LABEL.test(label);
    if (isList(token) && !isLegend)
      return storiesInItems(
        token.items,
        below(label, { heading, leftOutAs: leftOutAs ?? asLeftOut(heading) }),
        remarks,
      );
    remarks.notes.push(token.raw.trim());
    return [];
  });
}

/** The headings of sections that look like stories, and have none in them or below them. */
function bareHeadings(sections: readonly Section[]): string[] {
  const hasStories = (one: Section): boolean => isStory(one) || hasBoxes(one);
  const seriesOf = ({ heading, depth }: Section): string | undefined =>
    /^\D*\d/.exec(heading)?.[0].replace(/\d/, `${depth}`);
  const series = new Set(sections.filter(hasStories).map(seriesOf));
  const looksLikeStory = (one: Section): boolean =>
    (seriesOf(one) !== undefined && series.has(seriesOf(one))) ||
    one.tokens.some(({ raw }) => /^\W*acceptance criteria/im.test(raw));
  return sections.flatMap((one, at) => {
    if (!one.heading || hasStories(one) || !looksLikeStory(one)) return [];
    const next = sections.find((other, later) => later > at && (other.depth <= one.depth || hasStories(other)));
    return next && next.depth > one.depth ? [] : one.heading;
  });
}

function naming(texts: readonly string[], sentence: (names: string) => string): string[] {
  return texts.length ? [sentence(listSome(texts.map(quoted)))] : [];
}

export function parseMarkdown(given: string, warnings: string[]): Fields {
  // Text from a web page has no-break spaces, and Markdown sees no list or heading where one follows the mark.
  // Text from a terminal may have colour codes, which hide a mark just as well.
  const text = stripVTControlCharacters(given).replaceAll('\u00a0', ' ');
  const [front = '', , frontText = ''] = FRONT_MATTER.exec(text) ?? [];
  const sections = sectionsOf(lexer(withPlainBoxes(text.slice(front.length))));
  const title = sections.find(({ heading }) => heading)?.heading;
  const about = [frontText.trim()];
  const allNotes = [frontText];
  const remarks: Omit<Remarks, 'notes'> = { warnings, boxless: [], begun: [] };
  const leftOut = leftOutSections(sections);
  const written = sections.flatMap((section, at): StorySource[] => {
    if (isStory(section)) return [storyOfSection(section, leftOut[at])];
    const notes = [section.heading];
    const found = storiesOfBoxes(section, leftOut[at], { ...remarks, notes });
    const context = notes.filter(Boolean).join('\n');
    allNotes.push(context);
    if (found.length && section.heading && section.heading !== title)
      return found.map((story) => ({ ...story, fields: { ...story.fields, 'part of': context } }));
    about.push(context);
    return found;
  });
  const notes = allNotes.join('\n');
  const boxes = notes.split('\n').filter((line) => BOX_IN_LINE.test(line));
  warnings.push(
    ...naming(boxes, (names) => `Not built, since these boxes are in no checklist: ${names}.`),
    ...naming(
      [...bareHeadings(sections), ...remarks.boxless],
      (names) => `Not built, for lack of boxes or a list of criteria: ${names}.`,
    ),
    ...naming(
      remarks.begun,
      (names) => `Built, since [-] and [~] mean begun: ${names}. To cancel a story, strike it out with ~~.`,
    ),
  );
  const waves = wavesOf(written, text);
  const stories = withDependencies(written, notes).map((fields, at) => ({ ...fields, runsInWave: waves[at] }));
  return { title, description: about.filter(Boolean).join('\n\n'), stories };
}
