import { branchesAmong, deleteBranches, forceBranch } from '../../data/git/branches';
import { isAncestor } from '../../data/git/commits';
import { idOf } from '../../data/git/refs';
import { logError } from '../../data/os/debug-log';
import { asideBranch, droppedBranches, type Run, type Story } from '../../domain/pipeline/run';
import { Refusal } from '../../domain/refusal';

/** The branches of a run in the user's repo. Each function is safe to repeat, and moves no branch that is checked out. */

const MOST_STAND_INS = 20;

/** The run's branch, then those that hold its head while someone has that one checked out or has committed to it. */
function namesFor({ branch }: Run): string[] {
  return [branch, ...Array.from({ length: MOST_STAND_INS }, (_, at) => `${branch}-latest${at ? `-${at + 1}` : ''}`)];
}

/** The branch that has all that passed, and its tip, where a person may have added commits. */
export function newestBranch(run: Run): { branch: string; tip: string } {
  const [first] = branchesAmong(run.settings.project, namesFor(run), 'contains', run.head);
  return first ?? { branch: run.branch, tip: run.head };
}

/** Fast-forwards the first of the run's branches that can be moved, and deletes the later ones that it makes needless. */
export function moveBranch(run: Run): void {
  const { project } = run.settings;
  const names = namesFor(run);
  let cause: string | undefined;
  const moved = names.findIndex((name) => {
    const tip = idOf(project, `refs/heads/${name}`);
    if (tip === run.head) return true;
    if (tip && !isAncestor(project, tip, run.head)) return isAncestor(project, run.head, tip);
    cause = forceBranch(project, name, run.head);
    return cause === undefined;
  });
  if (moved < 0)
    throw new Refusal('branch_busy', `${run.branch} could not be moved: ${cause}`, 'Mend that, and resume.');
  const needless = branchesAmong(project, names.slice(moved + 1), 'merged', run.head).map(({ branch }) => branch);
  if (needless.length) deleteBranches(project, needless);
}

function asideCommit({ status, work }: Story): string | undefined {
  return status !== 'running' && work && work.commit !== work.base ? work.commit : undefined;
}

/** Keeps a branch on each commit that was dropped, and on the commits of each story for as long as it has not passed. */
export function setAside(run: Run, before?: Run): void {
  const { project } = run.settings;
  const keep = (branch: string, commit = ''): void => {
    const cause = forceBranch(project, branch, commit);
    if (cause) logError(`moving ${branch}`, cause);
  };
  for (const [at, story] of run.stories.entries()) {
    const earlier = before?.stories[at];
    const commit = asideCommit(story);
    if (commit && (!earlier || commit !== asideCommit(earlier))) keep(asideBranch(run, story), commit);
    for (const [index, branch] of droppedBranches(run, story).entries())
      if (!earlier?.dropped[index]) keep(branch, story.dropped[index]);
    const wasAside = story.stages.some(({ attempt }) => attempt === 0) || (run.lease > 0 && story.stages.length > 0);
    if (story.status === 'passed' && earlier?.status !== 'passed' && wasAside)
      deleteBranches(project, [asideBranch(run, story)]);
  }
}
