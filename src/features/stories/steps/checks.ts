import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { sandboxed } from '../../../core/runtime/sandbox/command';
import type { Command } from '../../../core/runtime/sandbox/policy';
import { withoutRepoVariables } from '../../../data/git/git';
import { makeFolder, remove } from '../../../data/os/files';
import { killProcessTree, TAG_VARIABLE } from '../../../data/os/processes';
import type { Checks } from '../../../domain/pipeline/config';
import type { Outcome } from '../../../domain/pipeline/run';
import { execute } from '../../automation/runner/execute';
import { finalLines, readOutput } from '../../automation/runner/output';
import type { Job } from './job';

export const CHECK_ORDER = ['typecheck', 'lint', 'test'] as const;
export const OUTPUT_NOTE = 'checks.log';
const IN_FEEDBACK = 1500;
const IN_NOTE = 24_000;
const FAILING_LINE = /^\s*(not ok\b|[✖✗×●] |FAIL(ED)?\b|--- FAIL|\d+\) |test .* FAILED|rspec )/;

interface Failure {
  check: keyof Checks;
  headline: string;
  output: string;
}

function commandFor({ context: { root, harnesses }, step, worktree, tag }: Job, line: string): Command {
  const { sandbox } = step.run.settings;
  const argv = ['/bin/sh', '-c', line];
  // With CI set, test runners neither watch for changes nor write new snapshots.
  const env = { CI: 'true', PWD: worktree.path, PI_WORKSPACE_ROOT: undefined, [TAG_VARIABLE]: tag };
  if (sandbox) return sandboxed({ root, sandbox, harnesses, worktree: worktree.target, env }, argv);
  return { argv, env: { ...withoutRepoVariables(process.env), ...env } };
}

/** Returns undefined if the check passes, or if the run has no such check. */
export async function runCheck(job: Job, check: keyof Checks): Promise<Failure | undefined> {
  const { step, worktree, tag, stop } = job;
  const { checks, checkMinutes } = step.run.settings;
  const line = checks[check];
  if (!line) return undefined;
  stop.throwIfAborted();
  const outputFile = join(makeFolder(job.logs, 0o700), `${step.name}.${check}.log`);
  remove(outputFile);
  const { argv: command, env } = commandFor(job, line);
  const timeout = checkMinutes * 60;
  const end = await execute({ command, cwd: worktree.path, env, tag, timeout, outputFile, stop });
  await killProcessTree({ tag, roots: [], graceMs: 2000 });
  stop.throwIfAborted();
  if (end.exitCode === 0) return undefined;
  const output = finalLines(readOutput(outputFile), 5000).join('\n');
  return { check, headline: `The ${check} check \`${line}\` ${end.outcome}.`, output };
}

/** A digest of the names of the failing tests, or of the whole output if it names none. */
function failingTests(output: string): string {
  const lines = output.split('\n');
  const named = lines.filter((line) => FAILING_LINE.test(line));
  const steady = (named.length ? named : lines).map((line) =>
    line
      .slice(0, 500)
      .replace(/\/\S*\/|\d[\d.]*\s?m?s\b|\d+[.:][\d.:]+|^\s*not ok \d+/g, '')
      .trim(),
  );
  return createHash('sha1')
    .update([...new Set(steady)].sort().join('\n'))
    .digest('hex');
}

/** Runs every check. Gives the step's outcome if one failed. */
export async function failedChecks(job: Job): Promise<Outcome | undefined> {
  const failures: Failure[] = [];
  for (const check of CHECK_ORDER) {
    const failure = await runCheck(job, check);
    if (failure) failures.push(failure);
  }
  if (!failures.length) return undefined;
  const tell = (most: number): string =>
    failures
      .map(({ headline, output }) => `${headline}\n${output.slice(-most).replace(/^\p{Cs}/u, '')}`.trim())
      .join('\n\n');
  const isLong = failures.some(({ output }) => output.length > IN_FEEDBACK);
  const tests = failures.find(({ check }) => check === 'test');
  const work = { failing: tests ? failingTests(tests.output) : null, output: isLong ? tell(IN_NOTE) : '' };
  return { is: 'failed', reason: tell(IN_FEEDBACK), work };
}
