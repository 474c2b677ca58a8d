import type { Fields } from './fields';

export interface Written {
  fields: Fields;
  /** All that the story says. */
  text: string;
  /** The heading that it stands under. */
  heading: string;
}

export const ID = String.raw`[A-Z]+-?\d+(?:\.\d+)*`;
const NUMBER = String.raw`\d+(?:\.\d+)*`;
export const KIND = '(?:[Tt]asks?|[Ss]tor(?:y|ies)|[Ss]teps?)';
const REFERENCE = new RegExp(
  String.raw`(?<![\w./-])(${KIND} +#?|#)?(${ID}|${NUMBER})(?: *(?:[-–—]|\.\.|to|through) *(${ID}|${NUMBER}))?(?![\w/]|\.\w)`,
  'g',
);
const LEADING_NUMBER = new RegExp(String.raw`^\W*(?:${KIND} +)?(${NUMBER})\b`);

export function plain(text: string): string {
  return text.replace(/^(\s*)\* /gm, '$1- ').replace(/[*`]|\b_+|_+\b/g, '');
}

/** Finds stories by what people call them: an id, a number, the id or number of a subtask, or the title. */
export class Names {
  private readonly places: ReadonlyMap<string, number>;
  private readonly heading: string;

  private constructor(places: ReadonlyMap<string, number>, heading: string) {
    this.places = places;
    this.heading = heading;
  }

  static of(stories: readonly Written[]): Names {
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
