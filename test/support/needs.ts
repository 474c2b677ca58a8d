import { TestRunner } from 'vitest';
import which from 'which';

/** Skips the running test where a program is missing. In CI that is a failure. */
export function needs(program: string) {
  if (which.sync(program, { nothrow: true })) return;
  if (process.env.CI) throw new Error(`${program} is not installed, and CI skips nothing.`);
  TestRunner.getCurrentTest().context.skip(`${program} is not installed`);
}
