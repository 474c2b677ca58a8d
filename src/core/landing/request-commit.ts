import { commitsBetween, forkPoint, isAncestor, type ListedCommit, pathsTouched, treeOf } from '../../data/git/commits';
import { mergeTrees } from '../../data/git/merge/merge-trees';
import type { ScratchRepo } from '../../data/git/merge/scratch';
import { declaredSubmodules } from '../../data/git/submodule';
import { treeChanges } from '../../data/git/trees/compare';
import { editTree } from '../../data/git/trees/edit';
import { type Change, inverse, isGitlink } from '../../domain/checkpoint';
import type { AgentWork } from '../operations/agent-work';
import { trialMerge } from '../operations/trial-merge';
import type { RequestBranch } from './request-branch';

/** Works out the commits of a pull request. They stand on the remote's base, and hold the agent's work alone. */

export interface RequestInputs {
  repo: ScratchRepo;
  work: AgentWork;
  baseTip: string;
  branch: RequestBranch;
  /** Starts again from the base, in place of adding to the branch. */
  replaces: boolean;
  /** Whether the work of the requests that have ended is known to be merged. */
  wasMerged: boolean;
}

/** The work on one commit of the base. */
interface Placed {
  onto: string;
  tree: string;
  changes: Change[];
  conflicts: string[];
  /** Nested repos, which have nowhere to be fetched from. */
  leftOut: string[];
  /** The base has changed lines that an earlier request brought, if that was merged. */
  isDoubtful: boolean;
}

export interface RequestCommit extends Placed {
  parents: string[];
  /** Whether `tree` needs a commit of ours. Otherwise the first parent is what is pushed. */
  isNeeded: boolean;
  /** The agent's own commits that go as they are. */
  own: ListedCommit[];
}

function placeOn({ repo, work, branch, wasMerged }: RequestInputs, onto: string): Placed {
  const ours = treeOf(repo.target.project, onto);
  const earlierMerges = branch.ended.map((push) => ({ work: push.work, changes: push.changes }));
  const trial = { repo, work, earlierMerges, inConflict: 'leave' } as const;
  const first = trialMerge(trial, ours, onto);
  const isDoubtful = first.reworked.length > 0;
  const { after, changes, conflicts } =
    isDoubtful && !wasMerged ? trialMerge({ ...trial, earlierMerges: [] }, ours, onto) : first;
  const links = changes.filter(({ to }) => isGitlink(to));
  const submodules = links.length ? declaredSubmodules(repo, work.tree) : new Set();
  const nested = links.filter(({ path }) => !submodules.has(path));
  return {
    ...{ onto, conflicts, isDoubtful },
    tree: editTree(repo, after, nested.map(inverse)),
    changes: changes.filter((change) => !nested.includes(change)),
    leftOut: nested.map(({ path }) => path),
  };
}

/** Its commits can go as they are only if none of them, at any point, holds anything but the work that the plan lists. */
function ownCommits({ repo, work, baseTip, branch, replaces }: RequestInputs): ListedCommit[] {
  const { project } = repo.target;
  const { head, forkedAt, changes, given, hasTakenIn } = work;
  const tip = replaces ? undefined : branch.existing?.tip;
  const standsOnBase = forkedAt.length > 0 && forkedAt.every((commit) => isAncestor(project, commit, baseTip));
  if (!head || hasTakenIn || branch.ended.length || !standsOnBase || (tip && !isAncestor(project, tip, head)))
    return [];
  const allowed = new Set(changes.map(({ path }) => path));
  for (const { path } of given) allowed.delete(path);
  const known = tip ? [baseTip, tip] : [baseTip];
  return pathsTouched(project, head, known).every((path) => allowed.has(path))
    ? commitsBetween(project, head, known)
    : [];
}

/** One more commit on our branch. What hooks and other people have changed there stays. */
function addedTo(
  inputs: RequestInputs,
  existing: NonNullable<RequestBranch['existing']>,
  fork: string | undefined,
): RequestCommit {
  const { repo } = inputs;
  const { project } = repo.target;
  const { tip, last, isShared } = existing;
  // An agent that has taken in a newer base brings that along, so that the request no longer conflicts with it.
  const newer = fork && !isAncestor(project, fork, last.onto) ? fork : undefined;
  const placed = placeOn(inputs, newer ?? last.onto);
  const ours = treeOf(project, tip);
  const sides = { base: editTree(repo, treeOf(project, last.onto), last.changes), ours, theirs: placed.tree };
  const { tree, conflicts } = mergeTrees(repo, sides, 'theirs');
  const parents = newer && !isAncestor(project, newer, tip) ? [tip, newer] : [tip];
  const clashes = [...placed.conflicts, ...(isShared ? conflicts : [])];
  return { ...placed, tree, conflicts: clashes, parents, isNeeded: tree !== ours || parents.length > 1, own: [] };
}

export function planRequestCommit(inputs: RequestInputs): RequestCommit {
  const { repo, work, baseTip, branch, replaces } = inputs;
  const { project } = repo.target;
  const fork = work.forkedAt.length ? forkPoint(project, baseTip, work.forkedAt) : undefined;
  const own = ownCommits(inputs);
  if (work.head && fork && own.length) {
    const placed = placeOn(inputs, fork);
    const isNeeded = treeChanges(repo, treeOf(project, work.head), placed.tree).length > 0;
    return { ...placed, parents: [work.head], isNeeded, own };
  }
  if (branch.existing && !replaces) return addedTo(inputs, branch.existing, fork);
  const onTip = placeOn(inputs, baseTip);
  // A conflict with newer commits of the base is for the request to show.
  const placed = onTip.conflicts.length && fork && !branch.ended.length ? placeOn(inputs, fork) : onTip;
  return { ...placed, parents: [placed.onto], isNeeded: true, own: [] };
}
