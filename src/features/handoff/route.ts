import { anyExit } from '../../data/git/git';
import { blobAt, commitOn, differsOnlyInHandoff, mergeBase, peelSaves, SUBJECTS } from './history';
import { branchOf, type Project } from './project';
import type { Comparison } from './remote';
import type { Local } from './versions';

/**
 * The commits of a save. The remote must get none of the user's commits and the checkout none of the remote's other
 * files, yet both must come to hold one same commit of the hand-off, or the user's next pull or push would conflict.
 */
interface PushPlan {
  /** What to push. It is the remote's own tip where the remote needs nothing. */
  remote: string;
  /** The commit that both sides hold. Branches with no history in common have none. */
  shared: string | undefined;
}

/** Whether the branch can take in the remote's tip with no other file of a checkout changing. */
export function canCatchUp(project: Project, kept: string | undefined, { tip, fork }: Comparison): boolean {
  if (!tip) return !kept;
  if (!project.home && kept === fork) return true;
  return (fork !== undefined || !kept) && differsOnlyInHandoff(project.git, fork, tip);
}

/** undefined where the remote lacks the branch, which could only be made there by publishing the user's commits. */
export function planPush(
  project: Project,
  local: Local,
  remote: Comparison,
  blob: string,
  subject: string,
): PushPlan | undefined {
  const { git } = project;
  const { tip, fork } = remote;
  const { kept, count } = peelSaves(git, branchOf(project), local.tip);
  const on = (parent: string | undefined, its: string | undefined): string =>
    parent && its === blob ? parent : commitOn(git, [parent], blob, subject);
  if (canCatchUp(project, kept, remote)) {
    const range = [local.tip ?? '', ...(tip ? [`^${tip}`] : [])];
    const onlySaves = count > 0 && fork === tip && Number(git(['rev-list', '--count', ...range]).text) === count;
    const shared = onlySaves ? on(local.tip, local.committedBlob) : on(tip, remote.blob);
    return { remote: shared, shared };
  }
  if (!tip) return undefined;
  if (!fork) return { remote: on(tip, remote.blob), shared: undefined };
  // The remote has other work too. Commit where the two parted, and merge that into the remote's side.
  const shared = on(fork, remote.forkBlob);
  const joined = shared === fork ? tip : commitOn(git, [tip, shared], undefined, SUBJECTS.join);
  return { remote: on(joined, remote.blob), shared };
}

/** Where the branch goes once the remote has the save: to the shared commit, or to a merge of it with unpushed work. */
export function landingOf(project: Project, tip: string | undefined, shared: string | undefined, blob: string): string {
  const { git } = project;
  const holds = (commit: string | undefined): boolean => !shared || mergeBase(git, commit, shared) === shared;
  if (tip && holds(tip)) return blobAt(git, tip) === blob ? tip : commitOn(git, [tip], blob, SUBJECTS.update);
  const { kept } = peelSaves(git, branchOf(project), tip);
  if (shared && mergeBase(git, kept, shared) === kept) return shared;
  return commitOn(git, [kept, shared], blob, SUBJECTS.join);
}

/** Whether the home checkout is still on the branch, as the user may switch while the remote is answering. */
export function isOnBranch({ git, home, ref }: Project): boolean {
  return !home || git(['symbolic-ref', '-q', 'HEAD'], { allow: anyExit }).text === ref;
}
