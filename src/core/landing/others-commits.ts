import { ancestry, commitsMadeIn, readReflogs } from '../../data/git/authorship';
import { allBranches } from '../../data/git/branches';
import { baseTree, filesOn, mergeBases } from '../../data/git/merge/merge-base';
import { mergeTrees } from '../../data/git/merge/merge-trees';
import type { ScratchRepo } from '../../data/git/merge/scratch';
import { isPresent } from '../../data/git/repo';
import { readSpecFile } from '../../data/store/spec';
import { trashRows } from '../../data/store/trash-index';
import { allAgents } from '../../data/store/workspace';
import type { Target } from '../../domain/agent';
import { isRunBranch } from '../../domain/names';
import type { History } from '../work/agent-work';

/**
 * Tells an agent's commits from other people's that the remote's base lacks, so that a push has none of theirs. Where
 * branches stand today does not tell: the user may have amended their own, or be trying out the agent's.
 */

type BranchTest = (name: string) => boolean;

/**
 * Tells the branches that we made in a repo. The name alone does not: a user may well have an `agent/memory`.
 * A removed agent's branch is ours only while it stands where the agent left it.
 */
export function ourBranches(root: string, { project, commonDir, branches }: Target): BranchTest {
  const live = allAgents(root)
    .flatMap((agent) => readSpecFile(agent)?.targets ?? [])
    .flatMap((target) => (target.commonDir === commonDir ? target.branches : []));
  const left = new Set(trashRows(root).flatMap((row) => row.branches));
  const unmoved = allBranches(project).filter(({ name, commit, isLocal }) => isLocal && left.has(`${name} ${commit}`));
  const names = new Set([...branches, ...live, ...unmoved.map(({ name }) => name)]);
  return (name) => names.has(name) || isRunBranch(name);
}

export interface Bounds {
  worktree: Target;
  baseTip: string;
  /** Commits that were pushed for this agent's requests. All that they hold counts as its own. */
  pushed: readonly string[];
  /** Its commits were made in its run's worktrees, whose reflogs are gone. */
  isManaged: boolean;
  /** The commit that it builds on, of the pull request that it began on. */
  onRequest?: string;
  isOurBranch: BranchTest;
  /** Commits that were made by the agents that it was branched from. */
  inherited: readonly string[];
}

/** The commits that the user has made on their own branches and in their checkout. */
export function madeByUser(project: string, isOurBranch: BranchTest): Set<string> {
  const entries = readReflogs(project, true).filter(({ wasMade }) => wasMade);
  const onOurs = new Set(entries.flatMap(({ commit, ref }) => (isOurBranch(ref) ? commit : [])));
  return new Set(entries.flatMap(({ commit }) => (onOurs.has(commit) ? [] : commit)));
}

/** Those of `range` that are someone else's. `made` are the commits that the agent made or inherited. */
function othersAmong(range: Map<string, string[]>, made: string[], start: string[], bounds: Bounds): Set<string> {
  const { worktree, baseTip, pushed, isManaged, isOurBranch } = bounds;
  const { project } = worktree;
  const heldBy = (heads: readonly string[]): string[] => [...ancestry(project, heads, [baseTip]).keys()];
  const logged = isManaged ? [] : readReflogs(project, true);
  const seenByUser = (): string[] => {
    const branches = allBranches(project).filter(({ name }) => !isOurBranch(name));
    const roots = [...branches, ...logged.filter(({ ref }) => !isOurBranch(ref))].map(({ commit }) => commit);
    const unseen = ancestry(project, [...range.keys()], [baseTip, ...new Set(roots)]);
    return [...range.keys()].filter((commit) => !unseen.has(commit));
  };
  const onOurBranches = logged.flatMap(({ commit, ref, wasMade }) => (wasMade && isOurBranch(ref) ? commit : []));
  const own = new Set([...made, ...onOurBranches, ...heldBy(pushed)]);
  const suspects = isManaged ? [...madeByUser(project, isOurBranch)] : seenByUser();
  return new Set([...heldBy(start), ...suspects.filter((commit) => range.has(commit) && !own.has(commit))]);
}

/**
 * The files that the agent built on: where it forks from the base, and on top of that the changes of the other people's
 * commits that it has ever stood on. So those are no work of its own, even after it has rebased them. Nor
 * is a request that it began on.
 */
export function historyOnBase(
  repo: ScratchRepo,
  bounds: Bounds,
  head: string | undefined,
  start: string | undefined,
): History {
  const { worktree, baseTip, onRequest } = bounds;
  const { project } = worktree;
  const [heads, starts] = [head ? [head] : [], start ? [start] : []];
  const made = [...bounds.inherited, ...(isPresent(worktree) ? commitsMadeIn(worktree.path) : [])];
  const range = ancestry(project, [...heads, ...starts, ...made], [baseTip]);
  const others = range.size ? othersAmong(range, made, onRequest ? [] : starts, bounds) : new Set<string>();
  const builtOn = new Set([
    ...heads,
    ...starts,
    ...[...range].flatMap(([commit, parents]) => (others.has(commit) ? [] : parents)),
  ]);
  const forkedAt = mergeBases(repo, head ?? baseTip, [baseTip]);
  let tree = onRequest ? filesOn(repo, onRequest, forkedAt).tree : baseTree(repo, forkedAt);
  for (const commit of [...range.keys()].filter((each) => others.has(each) && builtOn.has(each))) {
    // Someone may have built on the agent's commits in turn.
    const own = [...ancestry(project, [commit], [baseTip]).keys()].filter((each) => !others.has(each));
    const [base, theirs] = [baseTree(repo, mergeBases(repo, commit, [baseTip, ...own])), baseTree(repo, [commit])];
    tree = tree && base && theirs ? mergeTrees(repo, { base, ours: tree, theirs }, 'theirs').tree : theirs;
  }
  return { tree, forkedAt, others: [...others] };
}
