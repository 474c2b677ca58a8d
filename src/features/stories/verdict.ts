import * as v from 'valibot';
import { parseJson } from '../../domain/events';

const word = v.pipe(v.string(), v.trim(), v.toLowerCase());
const VerdictSchema = v.object({ verdict: word, reason: v.fallback(v.string(), '') });

export interface Verdict {
  passes: boolean;
  reason: string;
}

interface Found {
  source: string;
  value: unknown;
  /** Nothing else is on its first and last line, so it is not quoted in a sentence or a diff. */
  standsAlone: boolean;
}

/** The outermost JSON objects in a text. Nothing inside a broken one counts. */
export function jsonObjectsIn(text: string): Found[] {
  const found: Found[] = [];
  const opening = /\{\s*"/g;
  const token = /"(?:[^"\\\n]|\\.)*"|[{}]/g;
  for (let start = opening.exec(text); start; start = opening.exec(text)) {
    token.lastIndex = start.index;
    let depth = 0;
    do {
      const [part] = token.exec(text) ?? [];
      if (part === undefined) return [...found, { source: text.slice(start.index), value: null, standsAlone: false }];
      if (part === '{') depth++;
      if (part === '}') depth--;
    } while (depth > 0);
    const source = text.slice(start.index, token.lastIndex);
    const before = text.slice(text.lastIndexOf('\n', start.index) + 1, start.index);
    const [after = ''] = text.slice(token.lastIndex).split('\n', 1);
    found.push({ source, value: parseJson(source), standsAlone: /^[\s`]*(json)?[\s`]*$/.test(before + after) });
    opening.lastIndex = token.lastIndex;
  }
  return found;
}

/** Strips white space, escapes and a diff's line marks, so that a quoted text equals its original. */
function normalized(text: string): string {
  return text.replace(/[\s+*#/\\-]+/g, '').toLowerCase();
}

/**
 * The judge's own verdict. A pass that also stands in what the judge was `shown` is an echo, and does not count.
 * An answer that holds both a pass and anything else fails.
 */
export function readVerdict(answer: string, shown: readonly string[]): Verdict | null {
  const seen = shown.map(normalized);
  const verdicts = jsonObjectsIn(answer).flatMap(({ source, value, standsAlone }): Verdict[] => {
    const parsed = v.safeParse(VerdictSchema, value);
    if (!parsed.success) return /"verdict"\s*:\s*"fail/i.test(source) ? [{ passes: false, reason: source }] : [];
    const { verdict, reason } = parsed.output;
    if (verdict !== 'pass') return [{ passes: false, reason: reason || source }];
    const words = normalized(source);
    return standsAlone && !seen.some((text) => text.includes(words)) ? [{ passes: true, reason }] : [];
  });
  return verdicts.find(({ passes }) => !passes) ?? verdicts[0] ?? null;
}

/** Hides a reviewer's verdict from the judge. If the judge gave the same one, it would be taken for a quotation. */
export function withoutVerdicts(review: string): string {
  return jsonObjectsIn(review).reduce((text, { source, value }) => {
    const parsed = v.safeParse(VerdictSchema, value);
    return parsed.success ? text.replace(source, () => `(${parsed.output.verdict}) ${parsed.output.reason}`) : text;
  }, review);
}
