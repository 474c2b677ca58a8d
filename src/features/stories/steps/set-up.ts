import { logError } from '../../../data/os/debug-log';
import { readConfig } from '../../../data/store/config';
import type { Job } from './job';

/**
 * Checks out a commit. A story in another worktree may have added a package, which this one must then install too.
 * The set-up runs outside a sandbox, so with one it gets no code that an agent wrote.
 */
export async function checkOutWithPackages(job: Job, commit: string): Promise<void> {
  const {
    context: { root },
    step,
    worktree,
    tag,
    stop,
  } = job;
  const { parallel, sandbox } = step.run.settings;
  if (parallel > 1 && !sandbox && !step.work.conflicts.length && readConfig(root).setup) {
    // If the story has broken the set-up, its checks fail, and that is for its implementer to mend.
    await worktree
      .prepareAgain(commit, { root, stop, tag })
      .catch((error) => logError('running the set-up again', error));
  }
  stop.throwIfAborted();
  worktree.checkOut(commit);
}
