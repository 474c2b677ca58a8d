import { mergeTrees } from '../../../data/git/merge/merge-trees';
import type { ScratchRepo } from '../../../data/git/merge/scratch';
import { entriesIn, treeChanges } from '../../../data/git/trees/compare';
import { editTree } from '../../../data/git/trees/edit';
import { type Change, isAtOrUnder } from '../../../domain/checkpoint';
import type { AgentWork } from '../agent-work';
import { advanceBase, type EarlierMerge } from './earlier-merges';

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
