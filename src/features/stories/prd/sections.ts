import { lexer, type Token, type Tokens } from 'marked';
import { hasBox, isList, ownText, statusOfBox } from './boxes';
import { standingOf } from './status';

/** Cuts Markdown at its headings, so that a story keeps its own parts. */

export const CRITERIA_LABEL = /(^|\n)\W*acceptance criteria\W*$/i;
const PART_LABEL =
  /^\W*(description|(user )?story|details|background|context|goal|status|priority|dependencies|depends on)\W*$/i;

export interface Section {
  heading: string;
  depth: number;
  tokens: Token[];
}

export function hasBoxes({ tokens }: Section): boolean {
  return tokens.filter(isList).some(({ raw }) => hasBox(raw));
}

export function criteriaIn({ heading, tokens }: Section): Tokens.List | undefined {
  const label = tokens.findIndex((token) => !isList(token) && CRITERIA_LABEL.test(token.raw.trim()));
  return heading && label >= 0 ? tokens.slice(label).find(isList) : undefined;
}

/** A story's fields may be the items of a list, with the criteria below one of them. */
function unfolded(token: Token): Token[] {
  const isLabel = (item: Tokens.ListItem): boolean => CRITERIA_LABEL.test(ownText(item));
  if (!isList(token) || token.items.filter(isLabel).length !== 1 || token.items.some(({ raw }) => statusOfBox(raw)))
    return [token];
  return token.items.flatMap((item) => lexer(isLabel(item) ? item.text : item.raw));
}

export function sectionsOf(tokens: readonly Token[]): Section[] {
  let section: Section = { heading: '', depth: 0, tokens: [] };
  const sections = [section];
  const begin = (next: Section): void => {
    section = next;
    sections.push(next);
  };
  for (const token of tokens.flatMap(unfolded)) {
    if (token.type === 'space') continue;
    if (token.type !== 'heading') section.tokens.push(token);
    else if (CRITERIA_LABEL.test(token.text)) {
      // Beside a checklist they are in no story, and the checklist stays what it is.
      const isApart = hasBoxes(section) && token.depth <= Math.max(2, section.depth) && !criteriaIn(section);
      if (isApart) begin({ heading: token.text, depth: token.depth, tokens: [token] });
      else section.tokens.push(token);
    } else if (section.heading && token.depth > section.depth && PART_LABEL.test(token.text))
      section.tokens.push(token);
    else begin({ heading: token.text, depth: token.depth, tokens: [] });
  }
  return sections;
}

/** The headings and labels of a Markdown list that say that what is below them is not to be built. */

/** Fewer than the statuses, since "Duplicate", "Skip to content" and "Users (deleted)" are features. */
const PHRASE = 'out[ -]of[ -]scope|not in scope|non[ -]?goals|deferred|postponed|cancell?ed|won.?t (?:do|fix)|icebox';
const QUALIFIED = new RegExp(
  String.raw`^[\W\d_]*(${PHRASE})(?: *\([^()]*\)| (?:to|for|until|in)(?: [\w.]+){1,3})?[\W_]*$|\((${PHRASE})\)\W*$`,
  'i',
);

/** The status that `label` gives, if it leaves out. */
export function leftOutBy(label: string): string | undefined {
  if (label.includes('\n')) return undefined;
  if (/^~~[^~]*~~$/.test(label)) return 'cancelled';
  const [, leading, trailing] = QUALIFIED.exec(label) ?? [];
  const phrase = leading ?? trailing;
  return phrase && (standingOf(phrase) === 'left out' ? phrase : 'out of scope');
}

/** For each section, the status that its heading or one above it gives. The list's title speaks for no other section. */
export function leftOutSections(sections: readonly Section[]): (string | undefined)[] {
  let above: { depth: number; status: string } | undefined;
  const title = sections.find(({ heading }) => heading);
  return sections.map((section) => {
    const { heading, depth } = section;
    if (above && depth > above.depth) return above.status;
    const status = leftOutBy(heading);
    above = status && !(section === title && depth === 1) ? { depth, status } : undefined;
    return status;
  });
}
