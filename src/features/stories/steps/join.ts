import { resetIndex, stageFrom } from '../../../data/git/index-entries';
import { detachHead } from '../../../data/git/refs';
import type { StepOutcome, StoryCommits } from '../../../domain/pipeline/run';
import { errorCode, Refusal } from '../../../domain/refusal';
import { listSome } from '../../../domain/text';
import { failedChecks } from './checks';
import { subjectOf } from './commit';
import type { Job } from './job';

/** The stages that put a story's commits on top of all that has passed since it began. */

/** Returns undefined on a conflict. The tests are moved first, so that it stays known which commit holds them. */
function rebased({ step, worktree, withLease }: Job): Pick<StoryCommits, 'base' | 'tests' | 'commit'> | undefined {
  const { run, work } = step;
  try {
    return withLease(() => {
      const tests = worktree.rebase(work.base, work.tests ?? work.base, run.head);
      return { base: run.head, tests, commit: worktree.rebase(work.tests ?? work.base, work.commit, tests) };
    });
  } catch (error) {
    if (errorCode(error) !== 'git_failed') throw error;
    return undefined;
  }
}

/** All of the story's change as one commit on the run's head, with conflict markers. */
function withMarkers(job: Job): Pick<StoryCommits, 'base' | 'tests' | 'commit' | 'conflicts'> {
  const { worktree, step } = job;
  const { head } = step.run;
  const { conflicts, failure } = worktree.squash(step.work.commit, head);
  if (failure !== undefined)
    throw new Refusal('git_failed', `git cannot merge story ${step.story?.id}: ${failure}`, 'Mend what it reports.');
  const commit = job.withLease(() => worktree.commit(head, subjectOf(job, 'code')));
  return { base: head, tests: commit, commit, conflicts };
}

/** An approved story may join the run's branch only if the checks pass with both together. */
export async function join(job: Job): Promise<StepOutcome> {
  const moved = rebased(job);
  const work = moved ? { ...moved, conflicts: [] } : withMarkers(job);
  const opening = 'Other stories have passed meanwhile, and this folder now has their changes as well as yours.';
  if (work.conflicts.length) {
    const reason = [
      `It conflicts with the stories that passed meanwhile, in ${listSome(work.conflicts, 50)}.`,
      `${opening} Between git's conflict markers, HEAD is their side. Resolve each conflict so that both changes work,`,
      'keep the tests of both sides, and remove every marker.',
    ];
    return { is: 'returned', reason: reason.join('\n'), work };
  }
  const failure = await failedChecks(job, work.commit);
  if (!failure) return { is: 'advanced', work };
  const reason = `The checks fail together with the stories that passed meanwhile.\n${opening}\n\n${failure.reason}`;
  return { is: 'returned', reason, work: { ...work, output: failure.work?.output ?? '' } };
}

/** For a skipped story. Review and judge follow. */
export function recheck(job: Job): StepOutcome {
  const work = rebased(job);
  if (!work) return { is: 'failed', reason: 'Its commits conflict with the stories that passed since.' };
  if (work.commit !== work.base) return { is: 'advanced', work };
  return { is: 'failed', reason: 'Nothing of it is left beside the stories that passed since.' };
}

export function unresolvedIn({ worktree, step }: Job, commit: string): string[] {
  return step.work.conflicts.filter((path) => /^(<{7}|>{7}) /m.test(worktree.fileAt(commit, path)));
}

/** Replaces the commit with markers and its resolution by two commits, the tests and the code, as any story has. */
export function withoutMarkers(job: Job, resolved: string): Pick<StoryCommits, 'tests' | 'commit' | 'conflicts'> {
  const { worktree, step } = job;
  const { base, tests: marked, testFiles, conflicts } = step.work;
  // A test file that had no conflict stays as the test writer left it.
  const sourceOf = (path: string): string => (conflicts.includes(path) ? resolved : (marked ?? resolved));
  return job.withLease(() => {
    worktree.tidy();
    detachHead(worktree.path, base);
    resetIndex(worktree.path, base, false);
    for (const from of new Set(testFiles.map(sourceOf))) {
      const written = worktree.changes(base, from).flatMap(({ how, path }) => (how === 'D' ? [] : path));
      const taken = written.filter((path) => testFiles.includes(path) && sourceOf(path) === from);
      stageFrom(worktree.path, from, taken);
    }
    const tests = worktree.commit(base, subjectOf(job, 'tests'));
    resetIndex(worktree.path, resolved, false);
    return { tests, commit: worktree.commit(tests, subjectOf(job, 'code')), conflicts: [] };
  });
}
