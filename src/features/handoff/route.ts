import { commitsBetween, unsharedCommits } from '../../data/git/commits';
import { headRef } from '../../data/git/refs';
import { branchOf, type Project } from './project';
import type { Comparison } from './remote';
import { forkOf, type Local, SUBJECTS } from './versions';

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

const REPLACEABLE = [SUBJECTS.update, SUBJECTS.join];

/**
 * Looks past the saves at the tip of a branch that no other ref holds, to the newest commit that must stay. The next
 * save takes their place.
 */
function peelSaves(project: Project, tip: string | undefined): { kept: string | undefined; count: number } {
  const peeled = { kept: tip, count: 0 };
  for (const { id, parent, subject } of tip ? unsharedCommits(project.repo, branchOf(project), tip) : []) {
    if (!REPLACEABLE.includes(subject) || !project.history.isOnlyDifference(parent, id)) break;
    peeled.kept = parent;
    peeled.count++;
  }
  return peeled;
}

/** Whether the branch can take in the remote's tip with no other file of a checkout changing. */
export function canCatchUp(project: Project, kept: string | undefined, { tip, fork }: Comparison): boolean {
  if (!tip) return !kept;
  if (!project.home && kept === fork) return true;
  return (fork !== undefined || !kept) && project.history.isOnlyDifference(fork, tip);
}

/** undefined where the remote lacks the branch, which could only be made there by publishing the user's commits. */
export function planPush(
  project: Project,
  local: Local,
  remote: Comparison,
  blob: string,
  subject: string,
): PushPlan | undefined {
  const { repo, history } = project;
  const { tip, fork } = remote;
  const { kept, count } = peelSaves(project, local.tip);
  const on = (parent: string | undefined, its: string | undefined): string =>
    parent && its === blob ? parent : history.commitOn([parent], blob, subject);
  if (canCatchUp(project, kept, remote)) {
    const onlySaves =
      count > 0 && fork === tip && commitsBetween(repo, local.tip ?? '', tip ? [tip] : []).length === count;
    const shared = onlySaves ? on(local.tip, local.committedBlob) : on(tip, remote.blob);
    return { remote: shared, shared };
  }
  if (!tip) return undefined;
  if (!fork) return { remote: on(tip, remote.blob), shared: undefined };
  // The remote has other work too. Commit where the two parted, and merge that into the remote's side.
  const shared = on(fork, remote.forkBlob);
  const joined = shared === fork ? tip : history.commitOn([tip, shared], undefined, SUBJECTS.join);
  return { remote: on(joined, remote.blob), shared };
}

/** Where the branch goes once the remote has the save: to the shared commit, or to a merge of it with unpushed work. */
export function landingOf(project: Project, tip: string | undefined, shared: string | undefined, blob: string): string {
  const { history } = project;
  const holds = (commit: string | undefined): boolean => !shared || forkOf(project, commit, shared) === shared;
  if (tip && holds(tip)) return history.blobAt(tip) === blob ? tip : history.commitOn([tip], blob, SUBJECTS.update);
  const { kept } = peelSaves(project, tip);
  if (shared && forkOf(project, kept, shared) === kept) return shared;
  return history.commitOn([kept, shared], blob, SUBJECTS.join);
}

/** Whether the home checkout is still on the branch, as the user may switch while the remote is answering. */
export function isOnBranch({ repo, home, ref }: Project): boolean {
  return !home || headRef(repo) === ref;
}
