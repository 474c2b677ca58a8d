import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { runCheck, UNATTENDED } from '../../../core/checks/run-check';
import { finalLines } from '../../../data/os/command-output';
import { makeFolder, remove } from '../../../data/os/files';
import { shellLine } from '../../../data/os/run-command';
import { CHECK_ORDER, type Checks } from '../../../domain/check';
import type { Outcome } from '../../../domain/pipeline/run';
import type { Job } from './job';

export const OUTPUT_NOTE = 'checks.log';
const IN_FEEDBACK = 1500;
const IN_NOTE = 24_000;
const FAILING_LINE = /^\s*(not ok\b|[✖✗×●] |FAIL(ED)?\b|--- FAIL|\d+\) |test .* FAILED|rspec )/;

export interface Failure {
  check: keyof Checks;
  exitCode: number | null;
  headline: string;
  output: string;
}

/** Returns undefined if the check passes, or if the run has no such check. `variant` goes into the name of its log. */
export async function failureOf(job: Job, check: keyof Checks, variant?: string): Promise<Failure | undefined> {
  const { context, step, worktree, tag, stop } = job;
  const { checks, checkMinutes, sandbox } = step.run.settings;
  const line = checks[check];
  if (!line) return undefined;
  stop.throwIfAborted();
  const outputFile = join(makeFolder(job.logs, 0o700), [step.name, check, variant ?? [], 'log'].flat().join('.'));
  remove(outputFile);
  const end = await runCheck({
    argv: shellLine(line),
    cwd: worktree.path,
    env: UNATTENDED,
    confinement: sandbox
      ? { root: context.root, sandbox, harnesses: context.harnesses, worktree: worktree.target }
      : undefined,
    tag,
    timeoutSeconds: checkMinutes * 60,
    outputFile,
    stop,
  });
  stop.throwIfAborted();
  if (end.exitCode === 0) return undefined;
  const output = finalLines(end.output, 5000).join('\n');
  return { check, exitCode: end.exitCode, headline: `The ${check} check \`${line}\` ${end.outcome}.`, output };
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
export async function failedChecks(job: Job): Promise<Extract<Outcome, { is: 'failed' }> | undefined> {
  const failures: Failure[] = [];
  for (const check of CHECK_ORDER) {
    const failure = await failureOf(job, check);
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
