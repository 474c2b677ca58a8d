import { treeOfCommit } from '../../../data/git/merge/merge-base';
import { indexTree } from '../../../data/git/merge/stored-form';
import { headOf, requireCommit } from '../../../data/git/repo';
import { editTree } from '../../../data/git/trees/edit';
import type { Change } from '../../../domain/checkpoint';
import { type Trial, trialMerge } from './trial-merge';

/**
 * The work is merged three times: into the files, into HEAD, and into the index. So the commit holds the work alone,
 * and what the user had staged or left unstaged stays so, also in a file that the agent changed.
 *
 *               before            after
 *     HEAD      x                 x + work
 *     index     x + staged        x + staged + work
 *     files     x + staged + u    x + staged + u + work
 */
export interface CommitPlan {
  head: string;
  /** Without one, HEAD is detached. */
  branch?: string;
  /** The trees of that commit and of the new one. */
  headTree: string;
  tree: string;
  changes: Change[];
  indexChanges: Change[];
  /** The index differs from HEAD. */
  hasStaged: boolean;
  /** Where the work cannot be told apart from what the user has not committed. */
  entangled: string[];
}

/** `leftOut` are the paths that the merge cannot bring. */
export function planCommit(trial: Trial, leftOut: readonly string[]): CommitPlan {
  const { repo, inConflict } = trial;
  const { head = requireCommit(repo.target), branch } = headOf(repo.target);
  const [committed, staged] = [treeOfCommit(repo, head) ?? head, indexTree(repo)];
  const intoHead = trialMerge(trial, committed, head);
  const intoIndex = staged === committed ? intoHead : trialMerge(trial, staged, head);
  const isBrought = ({ path }: Change): boolean => !leftOut.includes(path);
  const changes = intoHead.changes.filter(isBrought);
  const isAll = changes.length === intoHead.changes.length && !intoHead.conflicts.length;
  return {
    ...{ head, branch, changes },
    headTree: committed,
    tree: isAll ? intoHead.after : editTree(repo, committed, changes),
    hasStaged: staged !== committed,
    indexChanges: intoIndex.changes.filter(isBrought),
    entangled: inConflict === 'theirs' ? [] : [...new Set([...intoHead.conflicts, ...intoIndex.conflicts])],
  };
}
