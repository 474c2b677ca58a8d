import { committedVersions, treeOfCommit } from '../../../data/git/merge/merge-base';
import { mergeTrees } from '../../../data/git/merge/merge-trees';
import type { ScratchRepo } from '../../../data/git/merge/scratch';
import { indexTree } from '../../../data/git/merge/stored-form';
import { headOf, requireCommit } from '../../../data/git/repo';
import { entriesIn, treeChanges } from '../../../data/git/trees/compare';
import { editTree } from '../../../data/git/trees/edit';
import { blobOf, type Change, isAtOrUnder } from '../../../domain/checkpoint';
import type { MergeEffect } from '../../../domain/operation';
import type { AgentWork } from '../agent-work';

/**
 * A merge commits nothing, so git's history does not know of it. The log of operations says what each earlier merge
 * brought, and the checkout says whether that is still there. For each file where it is, the base moves up to it.
 *
 *     base   merged   agent now   checkout now   result
 *     x      x1       x2          x1             x2: the base moves to x1, so this is no conflict
 *     x      x1       x1          x              x1: the user threw the merge away, so it is brought again
 *     x      x1       x1          y              y stays, and is named as reworked
 */
interface AdvancedBase {
  base: string;
  /** Merged files whose lines the user has changed since, so that we cannot tell whether they kept the agent's work. */
  reworked: string[];
}

type EarlierMerge = Pick<MergeEffect, 'work' | 'changes' | 'hookChanges'>;

const MOST_MERGES_TRIED = 10;

type Fate = 'held' | 'gone' | 'reworked';

/** Merges the earlier work once more. Where that changes nothing, the checkout still holds it. */
function verdicts(repo: ScratchRepo, base: string, ours: string, earlier: readonly Change[]): (change: Change) => Fate {
  const paths = new Set(earlier.map(({ path }) => path));
  const now = entriesIn(repo, { tree: ours }, [...paths]);
  if (earlier.every(({ path, to }) => (now.get(path) ?? null) === to)) return () => 'held';
  const { tree, conflicts } = mergeTrees(repo, { base, ours, theirs: editTree(repo, base, earlier) }, 'markers');
  const changed = new Set(treeChanges(repo, ours, tree).map(({ path }) => path));
  const reachesRenamedFile = [...changed].some((path) => !paths.has(path));
  return ({ path, to }) => {
    if (conflicts.includes(path)) return 'reworked';
    return changed.has(path) || (reachesRenamedFile && to && !now.has(path)) ? 'gone' : 'held';
  };
}

/** `merges` are oldest first. `ours` is the checkout as git would store it, and `head` its HEAD. */
function advanceBase(
  repo: ScratchRepo,
  work: Pick<AgentWork, 'base' | 'forkedAt'>,
  { ours, head }: { ours: string; head: string | undefined },
  merges: readonly EarlierMerge[],
): AdvancedBase {
  const held = new Map<string, Change>();
  const reworked = new Map<string, { change: Change; written: Change | undefined }>();
  for (const merge of merges.slice(-MOST_MERGES_TRIED).reverse()) {
    const all = merge.work ?? merge.changes;
    const paths = all.map(({ path }) => path);
    const inBase = entriesIn(repo, { tree: work.base }, paths);
    // Where history has moved the base since, history knows better.
    const earlier = all.filter(({ path, from }) => !held.has(path) && (inBase.get(path) ?? null) === from);
    const verdictOf = verdicts(repo, work.base, ours, earlier);
    // A file that a hook has formatted holds the work, though no longer line for line.
    const formatted = new Map(merge.hookChanges?.map((change) => [change.path, change]));
    const now = entriesIn(repo, { tree: ours }, [...formatted.keys()]);
    for (const change of earlier) {
      const { path } = change;
      const verdict = formatted.get(path)?.to === (now.get(path) ?? null) ? 'held' : verdictOf(change);
      if (verdict === 'held') held.set(path, change);
      if (verdict === 'reworked' && !reworked.has(path)) {
        reworked.set(path, {
          change,
          written: formatted.get(path) ?? merge.changes.find((other) => other.path === path),
        });
      }
    }
  }
  for (const path of held.keys()) reworked.delete(path);
  const committed = reworked.size ? committedVersions(repo, head, work.forkedAt) : new Set();
  const wasCommitted = (change: Change | undefined): boolean =>
    !!change?.to && committed.has(`${change.path} ${blobOf(change.to)}`);
  const doubtful = [...reworked].filter(([, { change, written }]) => !wasCommitted(change) && !wasCommitted(written));
  return {
    base: editTree(repo, work.base, [...held.values(), ...[...reworked.values()].map(({ change }) => change)]),
    reworked: doubtful.map(([path]) => path),
  };
}

/** What becomes of a file in conflict: it is left as it is, gets the work's side, or gets git's markers. */
type InConflict = 'leave' | 'theirs' | 'markers';

export interface Trial {
  repo: ScratchRepo;
  work: Pick<AgentWork, 'base' | 'tree' | 'forkedAt'>;
  /** Oldest first. */
  earlierMerges: readonly EarlierMerge[];
  inConflict: InConflict;
  /** What hooks made of the commit's tree. It is merged in too, except where the user has changed the same lines. */
  amendment?: { from: string; to: string };
}

/** The merge as git sees it: between trees in their stored form. */
export interface StoredMerge {
  /** What both sides were compared with. */
  base: string;
  before: string;
  after: string;
  changes: Change[];
  conflicts: string[];
  reworked: string[];
}

function mergeAgainst(
  { repo, work, inConflict, amendment }: Trial,
  base: string,
  ours: string,
): Omit<StoredMerge, 'reworked'> {
  const sides = { base, ours, theirs: work.tree };
  const { tree, conflicts } = mergeTrees(repo, sides, 'markers');
  const merged = inConflict === 'theirs' && conflicts.length ? mergeTrees(repo, sides, 'theirs').tree : tree;
  const after = amendment
    ? mergeTrees(repo, { base: amendment.from, ours: amendment.to, theirs: merged }, 'theirs').tree
    : merged;
  const isInConflict = ({ path }: Change): boolean =>
    conflicts.some((conflict) => isAtOrUnder(path, conflict) || path.startsWith(`${conflict}~`));
  const changes = treeChanges(repo, ours, after).filter((change) => inConflict !== 'leave' || !isInConflict(change));
  return { base, before: ours, after, changes, conflicts };
}

/** Merges work into the tree `ours`, of a checkout whose HEAD is `head`. It writes only to the scratch repo. */
export function trialMerge(trial: Trial, ours: string, head: string | undefined): StoredMerge {
  const { repo, work, earlierMerges } = trial;
  const { base, reworked } = advanceBase(repo, work, { ours, head }, earlierMerges);
  const merged = mergeAgainst(trial, base, ours);
  if (!reworked.length || merged.changes.length || merged.conflicts.length) return { ...merged, reworked };
  // Nothing is new, so these files are what the user is asking for. They are merged as if for the first time.
  const original = entriesIn(repo, { tree: work.base }, reworked);
  const edits = reworked.map((path) => ({ path, to: original.get(path) ?? null }));
  return { ...mergeAgainst(trial, editTree(repo, base, edits), ours), reworked: [] };
}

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
