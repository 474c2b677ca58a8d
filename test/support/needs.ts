import { spawnSync } from 'node:child_process';
import { TestRunner } from 'vitest';
import which from 'which';

function skip(reason: string) {
  if (process.env.CI) throw new Error(`${reason}, and CI skips nothing.`);
  TestRunner.getCurrentTest().context.skip(reason);
}

/** Skips the running test where a program is missing. In CI that is a failure. */
export function needs(program: string) {
  if (!which.sync(program, { nothrow: true })) skip(`${program} is not installed`);
}

/** The same for a commit of this project, which a shallow clone or an archive lacks. */
export function needsCommit(commit: string) {
  const { status } = spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: import.meta.dirname });
  if (status !== 0) skip(`the history lacks commit ${commit}`);
}
