import { commitsBetween, forkPoint, isAncestor, type ListedCommit, pathsTouched, treeOf } from '../../data/git/commits';
import { filesOn } from '../../data/git/merge/merge-base';
import { mergeTrees } from '../../data/git/merge/merge-trees';
import type { ScratchRepo } from '../../data/git/merge/scratch';
import { declaredSubmodules } from '../../data/git/submodule';
import { treeChanges } from '../../data/git/trees/compare';
import { editTree } from '../../data/git/trees/edit';
import { type Change, inverse, isGitlink } from '../../domain/checkpoint';
import { type AgentWork, applyWhereUnchanged } from '../work/agent-work';
import { trialMerge } from '../work/merge/trial-merge';
import type { RequestBranch } from './request-branch';

/** Works out the commits of a pull request. They stand on the remote's base, and hold the agent's work alone. */

interface RequestInputs {
  repo: ScratchRepo;
  work: AgentWork;
  baseTip: string;
  branch: RequestBranch;
  /** Starts again from the base, in place of adding to the branch. */
  replaces: boolean;
}

/** The work on one commit of the base. */
interface Placed {
  onto: string;
  tree: string;
  changes: Change[];
  conflicts: string[];
  /** Nested repos, which have nowhere to be fetched from. */
  leftOut: string[];
}

export interface RequestCommit extends Placed {
  parents: string[];
  /** Whether `tree` needs a commit of ours. Otherwise the first parent is what is pushed. */
  isNeeded: boolean;
  /** The agent's own commits that go as they are. */
  own: ListedCommit[];
}

function placeOn({ repo, work: whole, branch }: RequestInputs, onto: string): Placed {
  const ontoTree = treeOf(repo.target.project, onto);
  const builtOn = branch.existing?.builtOn;
  const request = builtOn ? filesOn(repo, builtOn, [onto]) : undefined;
  const ours = request?.tree ?? ontoTree;
  // Where the agent has that commit of the base, its work is what settles these.
  const unsettled = request && !whole.forkedAt.includes(onto) ? request.conflicts : [];
  // What was merged is no longer its work, even where a reviewer took it out again.
  const base = branch.merged.reduceRight((tree, push) => applyWhereUnchanged(repo, tree, push.work), whole.base);
  const work = { ...whole, base };
  const trial = { repo, work, earlierMerges: branch.ended, inConflict: 'leave' } as const;
  const first = trialMerge(trial, ours, onto);
  // A request that was closed counts only where the base is seen to hold its work.
  const { after, changes, conflicts } = first.reworked.length
    ? trialMerge({ ...trial, earlierMerges: [] }, ours, onto)
    : first;
  const links = changes.filter(({ to }) => isGitlink(to));
  const submodules = links.length ? declaredSubmodules(repo, work.tree) : new Set();
  const nested = links.filter(({ path }) => !submodules.has(path));
  const tree = editTree(repo, after, nested.map(inverse));
  return {
    onto,
    conflicts: [...new Set([...unsettled, ...conflicts])],
    tree,
    changes: request ? treeChanges(repo, ontoTree, tree) : changes.filter((change) => !nested.includes(change)),
    leftOut: nested.map(({ path }) => path),
  };
}

/** Its commits can go as they are only if none of them, at any point, holds anything but the work that the plan lists. */
function ownCommits({ repo, work, baseTip, branch, replaces }: RequestInputs): ListedCommit[] {
  const { project } = repo.target;
  const { head, changes, given, hasTakenIn, others } = work;
  const tip = replaces ? undefined : branch.existing?.tip;
  const isFirst = !branch.merged.length && !branch.ended.length;
  if (!head || hasTakenIn || others.length || !isFirst || (tip && !isAncestor(project, tip, head))) return [];
  // The author has taken commits off the request, and they must not come back with the agent's.
  if (tip && (branch.existing?.builtOn ?? tip) !== tip) return [];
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
  const { repo, work } = inputs;
  const { project } = repo.target;
  const { tip, last, isShared, builtOn } = existing;
  // An agent that has taken in a newer base brings that along, so that the request no longer conflicts with it.
  const newer = fork && !isAncestor(project, fork, last.onto) ? fork : undefined;
  const placed = placeOn(inputs, newer ?? last.onto);
  const ours = treeOf(project, tip);
  // An agent that has pulled the branch has settled any conflict with it.
  const hasPulled = builtOn ? builtOn === tip : !!work.head && isAncestor(project, tip, work.head);
  const base = hasPulled ? ours : editTree(repo, treeOf(project, last.onto), last.changes);
  // Unless the branch is shared, only a hook can have changed the same lines, and it will again.
  const { tree, conflicts } = mergeTrees(repo, { base, ours, theirs: placed.tree }, isShared ? 'markers' : 'theirs');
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
  const placed =
    onTip.conflicts.length && fork && !branch.merged.length && !branch.ended.length ? placeOn(inputs, fork) : onTip;
  return { ...placed, parents: [placed.onto], isNeeded: true, own: [] };
}
