import { freeName } from '../../../domain/names';
import type { Fields } from './fields';

/** The dependencies that a Markdown list states in words, in a story or in its notes. */

export interface Written {
  fields: Fields;
  /** All that the story says. */
  text: string;
  /** The heading that it stands under. */
  heading: string;
}

const ID = String.raw`[A-Z]+-?\d+(?:\.\d+)*`;
const NUMBER = String.raw`\d+(?:\.\d+)*`;
const KIND = '(?:[Tt]asks?|[Ss]tor(?:y|ies)|[Ss]teps?)';
const REFERENCE = new RegExp(
  String.raw`(?<![\w./-])(${KIND} +#?|#)?(${ID}|${NUMBER})(?: *(?:[-–—]|\.\.|to|through) *(${ID}|${NUMBER}))?(?![\w/]|\.\w)`,
  'g',
);
const NEEDS = 'depends? (?:up)?on|dependent on|blocked by';
const LABELS = `${NEEDS}|dependenc(?:y|ies)|depends|deps|prerequisites?`;
const LABEL = String.raw`\b(?:${LABELS}) *:|^[# \t-]*(?:${LABELS})(?= *$)|(?<=\()(?:${NEEDS})\b`;
const LIST_BELOW = String.raw`[ \t]*\n+(([ \t]*)[-+] (?!\[.?\]|[\w ]+:).*(?:\n\2[-+] .*)*)`;
const REST_OF_LINE = String.raw`(?:[ \t]*\n+(?![^\n]*:))?((?:[^\n;()|]|\([^\n()]*\))*)`;
/** What follows a label is nothing but dependencies. */
const LABELLED = new RegExp(`(?:${LABEL})(?:${LIST_BELOW}|${REST_OF_LINE})`, 'gim');
const IN_PROSE = new RegExp(
  String.raw`(?<!(?:not|n't|never) )\b(?:${NEEDS}|(?<=\()(?:after|requires|needs)|(?:after|requires|needs)(?=:))\b([^\n;)]*)`,
  'gi',
);
const IN_NOTES = new RegExp(String.raw`(?<!(?:not|n't|never) )\b(?:(${NEEDS}|after|requires?)|blocks?|before)\b`, 'i');
const NOTHING = /^\W*(none|no|nothing|n\/a|$)(?!\w)/i;
const LEADING_NUMBER = new RegExp(String.raw`^\W*(?:${KIND} +)?(${NUMBER})\b`);

function plain(text: string): string {
  return text.replace(/^(\s*)\* /gm, '$1- ').replace(/[*`]|\b_+|_+\b/g, '');
}

/** Finds stories by what people call them: an id, a number, the id or number of a subtask, or the title. */
class Names {
  private readonly places = new Map<string, number>();

  constructor(stories: readonly Written[]) {
    const add = (name: unknown, at: number): void => {
      const key = typeof name === 'string' ? plain(name).toLowerCase() : '';
      if (key && !this.places.has(key)) this.places.set(key, at);
    };
    const below = new RegExp(String.raw`^\s*\S+ \[.?\] +(${ID}|\d+(?:\.\d+)+)\b`, 'gm');
    for (const [at, { fields }] of stories.entries())
      for (const name of [fields.id, fields.title, LEADING_NUMBER.exec(String(fields.title))?.[1]]) add(name, at);
    for (const [at, { text }] of stories.entries()) {
      for (const [, name] of plain(text).matchAll(below)) add(name, at);
      add(/^\s*(\d+)[.)] /.exec(text)?.[1], at);
    }
  }

  placeOf(name: string): number | undefined {
    return this.places.get(
      name
        .trim()
        .replace(/^["“]|["”.]+$/g, '')
        .toLowerCase(),
    );
  }

  /** In prose, a bare number is seldom a story's. */
  placesIn(text: string, takesNumbers: boolean): number[] {
    let isNumbered = takesNumbers;
    return [...text.matchAll(REFERENCE)].flatMap(([, kind, first = '', last = first]) => {
      isNumbered ||= kind !== undefined;
      const from = /^\d/.test(first) && !isNumbered ? undefined : this.placeOf(first);
      if (from === undefined) return [];
      const to = this.placeOf(last) ?? this.placeOf(first.replace(/\d+$/, last)) ?? from;
      return Array.from({ length: Math.max(1, to - from + 1) }, (_, step) => from + step);
    });
  }
}

/** The place of each story that `text` needs, or the words for one that is not there. */
function statedIn(text: string, names: Names): (number | string)[] {
  const labelled = [...text.matchAll(LABELLED)].flatMap(([, list, , line = '']) => {
    const whole = list?.replace(/^\s*[-+] /gm, '') ?? line;
    if (NOTHING.test(whole)) return [];
    return (names.placeOf(whole) === undefined ? whole.split(/[,\n]/) : [whole]).flatMap(
      (part): (number | string)[] => {
        const exact = names.placeOf(part);
        const places = exact === undefined ? names.placesIn(part, /^\W*(and )?\d/.test(part)) : [exact];
        return places.length ? places : [part.trim()].filter(Boolean);
      },
    );
  });
  const prose = [...text.replace(LABELLED, '').matchAll(IN_PROSE)];
  return [...labelled, ...prose.flatMap(([, clause = '']) => names.placesIn(clause, false))];
}

/** As in "T8 blocks T9". Notes are loose prose, so only what agrees with the order of the list is believed. */
function pairsIn(notes: string, names: Names): [later: number, earlier: number][] {
  return notes.split(/[\n;]|\. /).flatMap((clause) => {
    const word = IN_NOTES.exec(clause);
    if (!word) return [];
    const sides = [clause.slice(0, word.index), clause.slice(word.index).split(/\bnot\b/)[0] ?? ''];
    const [later = [], earlier = []] = (word[1] ? sides : sides.reverse()).map((side) => names.placesIn(side, false));
    return later.flatMap((one) =>
      earlier.filter((other) => other < one).map((other): [number, number] => [one, other]),
    );
  });
}

/** The fields of each story, with an id and its dependencies. */
export function withDependencies(stories: readonly Written[], notes: string): Fields[] {
  const names = new Names(stories);
  const taken = new Set(stories.map(({ fields }) => fields.id));
  const ids = stories.map(({ fields }, at) => fields.id ?? freeName(`S${at + 1}`, (id) => taken.has(id)));
  const needs = stories.map(({ text }) => statedIn(plain(text), names));
  for (const [later, earlier] of pairsIn(plain(notes), names)) needs[later]?.push(earlier);
  return stories.map(({ fields }, at) => {
    const others = (needs[at] ?? []).filter((need) => need !== at);
    return { ...fields, id: ids[at], dependsOn: others.map((need) => (typeof need === 'number' ? ids[need] : need)) };
  });
}
