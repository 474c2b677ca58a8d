import { anyExit } from '../../../data/git/git';
import { readUnmerged } from '../../../data/git/index-entries';
import type { Outcome, Work } from '../../../domain/pipeline/run';
import { errorCode, Refusal } from '../../../domain/refusal';
import { listSome } from '../../../domain/text';
import { failedChecks } from './checks';
import { commitStaged } from './commit';
import type { Job } from './job';

/** The stages that put a story's commits on top of all that has passed since it began. */

const OWN_SETTINGS = ['-c', 'rebase.updateRefs=false', '-c', 'rebase.autoSquash=false', '-c', 'rerere.enabled=false'];

/** Returns undefined on a conflict. The tests are moved first, so that it stays known which commit holds them. */
function rebased({
  step: { run, work },
  worktree,
  withLease,
}: Job): Pick<Work, 'base' | 'tests' | 'commit'> | undefined {
  const move = (from: string, to: string, onto: string): string => {
    if (from === to) return onto;
    if (from === onto) return to;
    withLease(() => worktree.asAuthor([...OWN_SETTINGS, 'rebase', '-q', '--onto', onto, from, to]));
    return worktree.head();
  };
  try {
    const tests = move(work.base, work.tests ?? work.base, run.head);
    return { base: run.head, tests, commit: move(work.tests ?? work.base, work.commit, tests) };
  } catch (error) {
    if (errorCode(error) !== 'git_failed') throw error;
    return undefined;
  }
}

/** All of the story's change as one commit on the run's head, with conflict markers. */
function withMarkers(job: Job): Pick<Work, 'base' | 'tests' | 'commit' | 'conflicts'> {
  const { worktree, step } = job;
  const { head } = step.run;
  worktree.checkOut(head);
  const merge = [...OWN_SETTINGS, 'merge', '--squash', '--ff', '--no-verify-signatures', step.work.commit];
  const { code, stderr } = worktree.asAuthor(merge, { allow: anyExit });
  const conflicts = [...new Set(readUnmerged(worktree.git).map(({ path }) => path))];
  if (code && !conflicts.length)
    throw new Refusal('git_failed', `git cannot merge story ${step.story?.id}: ${stderr}`, 'Mend what it reports.');
  worktree.git(['add', '-u']);
  const commit = job.withLease(() => commitStaged(job, head, `${step.story?.id}: ${step.story?.title}`));
  return { base: head, tests: commit, commit, conflicts };
}

/** An approved story may join the run's branch only if the checks pass with both together. */
export async function join(job: Job): Promise<Outcome> {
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
export function recheck(job: Job): Outcome {
  const work = rebased(job);
  if (!work) return { is: 'failed', reason: 'Its commits conflict with the stories that passed since.' };
  if (work.commit !== work.base) return { is: 'advanced', work };
  return { is: 'failed', reason: 'Nothing of it is left beside the stories that passed since.' };
}

export function unresolvedIn({ worktree, step }: Job, commit: string): string[] {
  return step.work.conflicts.filter((path) => /^(<{7}|>{7}) /m.test(worktree.fileAt(commit, path)));
}

/** Replaces the commit with markers and its resolution by two commits, the tests and the code, as any story has. */
export function withoutMarkers(job: Job, resolved: string): Pick<Work, 'tests' | 'commit' | 'conflicts'> {
  const { worktree, step } = job;
  const { base, tests: marked, testFiles, conflicts } = step.work;
  const take = (from: string, paths: string[]): void => {
    const present = worktree.changes(base, from).filter(({ how, path }) => how !== 'D' && paths.includes(path));
    if (present.length)
      worktree.git(['--literal-pathspecs', 'checkout', '-q', from, '--', ...present.map(({ path }) => path)]);
  };
  worktree.checkOut(base);
  take(
    marked ?? resolved,
    testFiles.filter((path) => !conflicts.includes(path)),
  );
  take(
    resolved,
    testFiles.filter((path) => conflicts.includes(path)),
  );
  return job.withLease(() => {
    const tests = commitStaged(job, base, `${step.story?.id}: tests for ${step.story?.title}`);
    worktree.git(['read-tree', '--reset', '-u', resolved]);
    return { tests, commit: commitStaged(job, tests, `${step.story?.id}: ${step.story?.title}`), conflicts: [] };
  });
}
