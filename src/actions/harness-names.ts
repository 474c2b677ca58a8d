import * as v from 'valibot';
import type { Harness, Harnesses } from '../core/harness/harness';
import { listAll } from '../domain/text';

/** Harnesses in help texts and in inputs, so that neither spells out their names. */

/** "a, b or c", as they are typed. */
export function namesOf(harnesses: Harnesses): string {
  return listAll(
    harnesses.map(({ name }) => name),
    'or',
  );
}

/** "A, B and C", as their makers write them. */
export function titlesOf(harnesses: Harnesses): string {
  return listAll(
    harnesses.map(({ title }) => title),
    'and',
  );
}

/** The name of one of them, in any letter case. */
export function harnessInput(harnesses: Harnesses): v.GenericSchema<string, Harness['name']> {
  const names = harnesses.map(({ name }) => name);
  return v.pipe(
    v.string(),
    v.toLowerCase(),
    v.picklist(names, ({ input }) => `expected ${namesOf(harnesses)}, not ${JSON.stringify(input)}`),
  );
}
