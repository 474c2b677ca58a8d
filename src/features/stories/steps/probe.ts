import { configPath } from '../../../data/store/config';
import { forgetProvided } from '../../../data/store/provided';
import { CHECK_ORDER } from '../../../domain/check';
import type { Outcome } from '../../../domain/pipeline/run';
import { Refusal } from '../../../domain/refusal';
import { lastLines } from '../../../domain/text';
import { type Failure, failuresOf } from './checks';
import type { Job } from './job';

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
export async function probe(job: Job): Promise<Outcome> {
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
