import { test } from 'vitest';

/** CI has a time limit, so it sets TEST_SHARE to a fraction. */
export const isPartRun = Boolean(process.env.TEST_SHARE);

/** How many of a long test's rounds to run. */
export const rounds = (all: number) => Math.ceil(all * Number(process.env.TEST_SHARE ?? 1));

/** A model test has its few rounds in `npm run test:repos`, and its many in `npm run test:long`. */
export const modelRounds = (few: number, many: number) => (process.env.TEST_MODELS === 'long' ? many : few);

/** Every pair of the two lists. With TEST_SHARE set, only enough pairs for each item to be in one. */
export function pairs(firsts: string[], seconds: string[]) {
  if (!isPartRun) return firsts.flatMap((first) => seconds.map((second) => [first, second]));
  const length = Math.max(firsts.length, seconds.length);
  return Array.from({ length }, (_, at) => [firsts[at % firsts.length], seconds[at % seconds.length]]);
}

/**
 * A `test` for scenarios that are run in several settings. With TEST_SHARE set, the setting with this number gets only
 * one in each `among` of them, and the next setting the next one.
 */
export function sharedOut(setting: number, among = 2) {
  let scenario = 0;
  return (name: string, run: () => Promise<void>) => {
    if ((setting + scenario++) % among === 0 || !isPartRun) test(name, run);
  };
}

/** With TEST_SHARE set, every second item, starting with the first or the second as `setting` is even or odd. */
export const halfOf = <T>(items: T[], setting = 0) => items.filter((_, at) => (setting + at) % 2 === 0 || !isPartRun);
