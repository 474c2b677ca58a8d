import { setupInputsOf } from '../../../core/checkout/setup-inputs';
import { entriesAt } from '../../../data/git/commits';
import { logError } from '../../../data/os/debug-log';
import { readConfig } from '../../../data/store/config';
import type { Job } from './job';

/**
 * Checks out the step's commit for its agent. A story in another worktree may have added a package, which this one must
 * then install too. The set-up runs outside a sandbox here, so with one it gets no code that an agent wrote.
 */
export async function checkOutWithPackages({ context: { root }, step, worktree, tag, stop }: Job): Promise<void> {
  const { parallel, sandbox } = step.run.settings;
  const { base, commit, conflicts } = step.work;
  const { setup, setupInputs } = readConfig(root);
  const inputsAt = (at: string): string => setupInputsOf(entriesAt(worktree.path, at), setupInputs) ?? at;
  const isWriting = step.stage === 'tests' || step.stage === 'implement';
  const mayBeStale = setup && isWriting && parallel > 1 && !sandbox && !conflicts.length;
  if (mayBeStale && inputsAt(worktree.preparedAt() ?? step.run.base) !== inputsAt(base)) {
    // If a story has broken the set-up, its checks fail, and that is for its implementer to mend.
    await worktree.prepareAt(base, { root, stop, tag }).catch((error) => logError('running the set-up again', error));
  }
  stop.throwIfAborted();
  worktree.checkOut(commit);
}
