import * as v from 'valibot';
import { readText } from '../../data/os/files';
import { lenient, parseJson } from '../../domain/events';

/** What a harness writes may change with any version. So a field, an item or a line that is odd costs only itself. */

type Schema<T> = v.GenericSchema<unknown, T>;

export const text = lenient(v.string());
export const flag = lenient(v.boolean());
export const count = v.fallback(v.pipe(v.number(), v.finite(), v.minValue(0)), 0);
/** An ISO time, as epoch milliseconds. */
export const timestamp = lenient(v.pipe(v.string(), v.transform(Date.parse), v.finite()));
/** One of the answers that a question offers. */
export const OptionSchema = v.object({ label: v.string(), description: v.optional(v.string()) });

export function knownItems<T>(item: Schema<T>): Schema<T[]> {
  return v.pipe(
    v.array(lenient(item)),
    v.transform((items) => items.filter((each) => each !== undefined)),
  );
}

/** undefined for a text that is not JSON, or does not fit. */
export function parseAs<T>(schema: Schema<T>, json: string): T | undefined {
  const result = v.safeParse(schema, parseJson(json));
  return result.success ? result.output : undefined;
}

export function readAs<T>(schema: Schema<T>, file: string): T | undefined {
  return parseAs(schema, readText(file) ?? '');
}

/** Lines can be long, so one that lacks `word` is not parsed at all. */
export function knownLines<T>(schema: Schema<T>, lines: readonly string[], word = ''): T[] {
  return lines.flatMap((line) => (line.includes(word) && parseAs(schema, line)) || []);
}
