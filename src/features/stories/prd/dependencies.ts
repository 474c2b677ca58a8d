import { freeName } from '../../../domain/names';
import type { Fields } from './fields';

/** The dependencies that a Markdown list states in words, in a story or in its notes. */

export interface StorySource {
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
const LEADING_NUMBER = new RegExp(String.raw`^\W*(?:${KIND} +)?(${NUMBER})\b`);

function plain(text: string): string {
  return text.replace(/^(\s*)\* /gm, '$1- ').replace(/[*`]|\b_+|_+\b/g, '');
}

/** Finds stories by what people call them: an id, a number, the id or number of a subtask, or the title. */
class Names {
  private readonly places: ReadonlyMap<string, number>;
  private readonly heading: string;

  private constructor(places: ReadonlyMap<string, number>, heading: string) {
    this.places = places;
    this.heading = heading;
  }

  static of(stories: readonly StorySource[]): Names {
    const places = new Map<string, number>();
    const add = (name: unknown, at: number): void => {
      const word = typeof name === 'string' ? plain(name).toLowerCase() : '';
      for (const key of word ? [word, `${stories[at]?.heading}\n${word}`] : [])
        if (!places.has(key)) places.set(key, at);
    };
    const below = new RegExp(String.raw`^\s*\S+ \[.?\] +(${ID}|\d+(?:\.\d+)+)\b`, 'gm');
    for (const [at, { fields }] of stories.entries())
      for (const name of [fields.id, fields.title, LEADING_NUMBER.exec(String(fields.title))?.[1]]) add(name, at);
    for (const [at, { text }] of stories.entries()) {
      for (const [, name] of plain(text).matchAll(below)) add(name, at);
      add(/^\s*(\d+)[.)] /.exec(text)?.[1], at);
    }
    return new Names(places, '');
  }

  /** Each section may count from 1 again, so its own stories come first. */
  under(heading: string): Names {
    return new Names(this.places, heading);
  }

  placeOf(name: string): number | undefined {
    const word = name
      .trim()
      .replace(/^["“]|["”.]+$/g, '')
      .toLowerCase();
    return this.places.get(`${this.heading}\n${word}`) ?? this.places.get(word);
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

const NEEDS = 'depends? (?:up)?on|dependent on|blocked by';
const LABELS = `${NEEDS}|dependenc(?:y|ies)|depends|deps|prerequisites?`;
const LABEL = String.raw`\b(?:${LABELS}) *:|^[# \t-]*(?:${LABELS})(?= *$)|(?<=\()(?:${NEEDS})\b`;
const LIST_BELOW = String.raw`[ \t]*\n+(([ \t]*)[-+] (?!\[.?\]|(?!${KIND}:)[\w ]+:).*(?:\n\2[-+] .*)*)`;
const REST_OF_LINE = String.raw`(?:[ \t]*\n+(?![^\n]*:))?((?:[^\n;()|]|\([^\n()]*\))*)`;
/** What follows a label is nothing but dependencies. */
const LABELLED = new RegExp(`(?:${LABEL})(?:${LIST_BELOW}|${REST_OF_LINE})`, 'gim');
const IN_PROSE = new RegExp(
  String.raw`(?<!(?:not|n't|never) )\b(?:${NEEDS}|(?<=\()(?:after|requires|needs)|(?:after|requires|needs)(?=:))\b([^\n;)]*)`,
  'gi',
);
const IN_NOTES = new RegExp(String.raw`(?<!(?:not|n't|never) )\b(?:(${NEEDS}|after|requires?)|blocks?|before)\b`, 'i');
const NOTHING = /^\W*(none|no|nothing|n\/a|$)(?!\w)/i;
/** The stories that are named after such a word are not needed. */
const OTHER_RELATION = String.raw`\b(?:(?:un)?block(?:s|ing)|enables|before|parallel|alongside|independent|not|related|(?:used|needed|required) by)\b(?=[^\n,()]*\d)`;
const ASIDE = new RegExp(String.raw`\([^\n()]*${OTHER_RELATION}[^\n()]*\)`, 'gi');
const END_OF_NEEDS = new RegExp(OTHER_RELATION, 'i');
/** As in "T1; T2" and "T1/T2". */
const OTHER_COMMA = new RegExp(String.raw`(?<=\b${ID})[;/] *(?=${ID} *(?:[,;/.)]|$))`, 'gm');
const COMMA = /,(?![^()]*\))/;

type Need = number | string;

/** The place of each story in a line of dependencies, or the words for one that is not there. */
function listedIn(line: string, names: Names): Need[] {
  const needs: Need[] = [];
  for (const part of names.placeOf(line) === undefined ? line.replace(ASIDE, '').split(COMMA) : [line]) {
    const [own = '', rest] = names.placeOf(part) === undefined ? part.split(END_OF_NEEDS) : [part];
    const exact = names.placeOf(own);
    const places = exact === undefined ? names.placesIn(own, /^\W*(and )?\d/.test(own)) : [exact];
    needs.push(...(places.length ? places : [own.trim()].filter(Boolean)));
    if (rest !== undefined) break;
  }
  return needs;
}

/** What the story at `place` says that it needs. */
function statedIn(text: string, place: number, names: Names): Need[] {
  const labelled = [...text.matchAll(LABELLED)].flatMap(([, list, , line = '']) => {
    const whole = list?.replace(/^\s*[-+] /gm, '') ?? line;
    return NOTHING.test(whole) ? [] : whole.split('\n').flatMap((each) => listedIn(each, names));
  });
  const prose = text.replace(LABELLED, '');
  const inProse = [...prose.matchAll(IN_PROSE)].flatMap(({ 1: clause = '', index }) => {
    const subject = prose.slice(prose.lastIndexOf(' ', index - 2) + 1, index);
    const isOfAnother = /\d $/.test(subject) && names.placesIn(subject, false).some((other) => other !== place);
    return isOfAnother ? [] : names.placesIn(clause.replace(/\. .*/, '').split(END_OF_NEEDS)[0] ?? '', false);
  });
  return [...labelled, ...inProse];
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
export function withDependencies(stories: readonly StorySource[], notes: string): Fields[] {
  const names = Names.of(stories);
  const taken = new Set(stories.map(({ fields }) => fields.id));
  const ids = stories.map(({ fields }, at) => fields.id ?? freeName(`S${at + 1}`, (id) => taken.has(id)));
  const needs = stories.map(({ text, heading }, at) =>
    statedIn(plain(text).replace(OTHER_COMMA, ', '), at, names.under(heading)),
  );
  for (const [later, earlier] of pairsIn(plain(notes), names)) needs[later]?.push(earlier);
  return stories.map(({ fields }, at) => {
    const others = (needs[at] ?? []).filter((need) => need !== at);
    return { ...fields, id: ids[at], dependsOn: others.map((need) => (typeof need === 'number' ? ids[need] : need)) };
  });
}
