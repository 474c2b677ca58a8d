import { hash } from 'node:crypto';
import { join } from 'node:path';
import { runSuite } from '../../../core/checks/run-suite';
import { treeOf } from '../../../data/git/commits';
import { scratchRepoIn } from '../../../data/git/merge/scratch';
import { rewriteFiles } from '../../../data/git/trees/edit';
import { finalLines } from '../../../data/os/command-output';
import { duringScratch, makeFolder, remove } from '../../../data/os/files';
import { configPath } from '../../../data/store/config';
import { forgetProvided } from '../../../data/store/provided';
import { CHECK_ORDER, type Checks } from '../../../domain/check';
import type { StepOutcome } from '../../../domain/pipeline/run';
import { Refusal } from '../../../domain/refusal';
import { lastLines, lastPart } from '../../../domain/text';
import { suiteOfRun } from '../suite';
import type { Job } from './job';

export const OUTPUT_NOTE = 'checks.log';
const IN_FEEDBACK = 1500;
const IN_NOTE = 24_000;
const FAILING_LINE = /^\s*(not ok\b|[✖✗×●] |FAIL(ED)?\b|--- FAIL|\d+\) |test .* FAILED|rspec )/;

interface Failure {
  check: keyof Checks;
  exitCode: number | null;
  headline: string;
  output: string;
}

/** What to check: a commit, or one with files rewritten on purpose. */
interface Trial {
  commit: string;
  /** For each path, how its text changes. */
  rewrites?: Map<string, (text: string) => string>;
}

/** Runs those of these checks that the run has, in a prepared copy. */
function failuresOf(job: Job, checks: readonly (keyof Checks)[], { commit, rewrites }: Trial): Promise<Failure[]> {
  const { context, step, worktree, stop } = job;
  const { settings } = step.run;
  const chosen = checks.filter((check) => settings.checks[check]);
  const suite = {
    ...suiteOfRun(context.root, settings),
    commands: chosen.map((check) => settings.checks[check] ?? ''),
  };
  const variant = rewrites ? ['mutated'] : [];
  const logs = chosen.map((check) =>
    join(makeFolder(job.logs, 0o700), [step.name, check, ...variant, 'log'].join('.')),
  );
  for (const log of logs) remove(log);
  return duringScratch(async (scratch) => {
    stop.throwIfAborted();
    if (!chosen.length) return [];
    const { target: repo } = worktree;
    const head = { commit, tree: treeOf(worktree.path, commit) };
    const source = scratchRepoIn(
      scratch,
      { root: repo.path, objects: join(repo.commonDir, 'objects'), excluded: [] },
      repo,
    );
    const candidate = { repo, head, source, tree: rewrites ? rewriteFiles(source, head.tree, rewrites) : head.tree };
    const { root, progress } = context;
    const { ends } = await runSuite({ candidate, suite, runsAll: true, logs }, { root, progress, stop });
    return ends.flatMap(({ command, isSetup, exitCode, outcome, output }, at) => {
      const check = chosen[at] ?? 'test';
      const headline = `The ${isSetup ? 'set-up command' : `${check} check`} \`${command}\` ${outcome}.`;
      return exitCode === 0 ? [] : { check, exitCode, headline, output: finalLines(output, 5000).join('\n') };
    });
  });
}

/** undefined if the check passes, or if the run has no such check. */
export async function failureOf(job: Job, check: keyof Checks, trial: Trial): Promise<Failure | undefined> {
  return (await failuresOf(job, [check], trial))[0];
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
  return hash('sha1', [...new Set(steady)].sort().join('\n'));
}

/** Runs every check. Gives the step's outcome if one failed. */
export async function failedChecks(
  job: Job,
  commit: string,
): Promise<Extract<StepOutcome, { is: 'failed' }> | undefined> {
  const failures = await failuresOf(job, CHECK_ORDER, { commit });
  if (!failures.length) return undefined;
  const tell = (most: number): string =>
    failures.map(({ headline, output }) => `${headline}\n${lastPart(output, most)}`.trim()).join('\n\n');
  const isLong = failures.some(({ output }) => output.length > IN_FEEDBACK);
  const tests = failures.find(({ check }) => check === 'test');
  const work = { failing: tests ? failingTests(tests.output) : null, output: isLong ? tell(IN_NOTE) : '' };
  return { is: 'failed', reason: tell(IN_FEEDBACK), work };
}

/** How a shell, make, npm and Python say that a check's own program is not there. */
const NO_PROGRAM =
  /: (command )?not found$|\] Error 12[67]$|No rule to make target|Missing script|^\S+: No module named/m;
const NO_PACKAGE = /(?:ModuleNotFoundError: No module named|Cannot find (?:module|package)) ['"]([\w@][\w@/-]*)/;

/** A package that the stories name may be one that they are to write. */
function cannotRun({ exitCode, output }: Failure, wanted: string): boolean {
  const [, lacking] = NO_PACKAGE.exec(output) ?? [];
  return exitCode === 126 || exitCode === 127 || NO_PROGRAM.test(output) || (!!lacking && !wanted.includes(lacking));
}

/** Tries the checks before any agent is paid. Checks that run and fail are only a warning: a story may be meant to mend them. */
export async function probe(job: Job): Promise<StepOutcome> {
  const { context, step, worktree } = job;
  const warnings: string[] = [];
  // A resume may bring another `setup`, which the agents' worktree then needs too.
  const failures = await failuresOf(job, CHECK_ORDER, { commit: step.work.commit }).catch((error) => {
    forgetProvided(worktree.target);
    throw error;
  });
  for (const failure of failures) {
    const { check } = failure;
    if (!cannotRun(failure, step.wanted ?? '')) {
      warnings.push(`Before any story: ${failure.headline} No story passes until that is mended.`);
      continue;
    }
    forgetProvided(worktree.target);
    const { id, settings } = step.run;
    throw new Refusal(
      'check_cannot_run',
      [`${failure.headline} It cannot run in a fresh clone.`, ...lastLines(failure.output, 6)].join('\n  '),
      [
        `That has only committed files, so no .venv or node_modules. Put a "setup" command that installs them, such as "npm ci", in ${configPath(context.root)}, and resume.`,
        `Or name a command that works anywhere: \`mission-control goal resume ${id} --${check} COMMAND\`, with a path such as ${settings.project}/.venv/bin/pytest.`,
        ...(settings.sandbox ? ['A sandbox sees such a path only if "sandbox.read" in that config names it.'] : []),
      ].join('\n'),
    );
  }
  return { is: 'probed', warnings };
}
