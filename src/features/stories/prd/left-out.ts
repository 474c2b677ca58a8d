import type { Section } from './sections';
import { standingOf } from './status';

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
