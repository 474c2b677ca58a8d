import { MADE_HERE } from '../authorship';
import { authorGit, makeCommit } from '../commit';
import { anyExit, type Git, nulPairs } from '../git';
import { storeGit } from '../trees/tree';
import { type MergedTree, mergeTrees } from './merge-trees';
import { checkoutGit, type ScratchRepo } from './scratch';

function historyGit(repo: ScratchRepo): Git {
  return checkoutGit(repo, repo.target.commonDir);
}

function lines(git: Git, args: string[]): string[] {
  return git(args, { allow: anyExit }).lines;
}

/** `commit` is an id, not a name. undefined if the repo no longer has it. */
export function treeOfCommit(repo: ScratchRepo, commit: string | undefined): string | undefined {
  if (!commit) return undefined;
  const tree =
    repo.trees.get(commit) ?? lines(historyGit(repo), ['rev-parse', '-q', '--verify', `${commit}^{tree}`])[0];
  if (tree) repo.trees.set(commit, tree);
  return tree;
}

/** The newest commits that `head` has in common with any of `others`. */
export function mergeBases(repo: ScratchRepo, head: string, others: readonly string[]): string[] {
  if (others.includes(head)) return [head];
  return others.length ? lines(historyGit(repo), ['merge-base', '--all', head, ...others]) : [];
}

/** Steps back from `commits` past those that were made in `worktree`. */
export function beforeOwnCommits(repo: ScratchRepo, worktree: string, commits: readonly string[]): string[] {
  const reflog = lines(checkoutGit(repo, worktree), ['log', '-g', '--no-show-signature', '--format=%H %P%x00%gs']);
  const parentsOf = new Map<string, string[]>();
  for (const [ids = '', subject = ''] of reflog.map((line) => line.split('\0'))) {
    const [commit = '', ...parents] = ids.trim().split(' ');
    if (MADE_HERE.test(subject)) parentsOf.set(commit, parents);
  }
  const reached = new Set(commits);
  for (const commit of reached) for (const parent of parentsOf.get(commit) ?? []) reached.add(parent);
  const foreign = [...reached].filter((commit) => !parentsOf.has(commit));
  return foreign.length > 1 ? lines(historyGit(repo), ['merge-base', '--independent', ...foreign]) : foreign;
}

/** The tree to merge against. Two branches that merged each other have several bases, and git merges those first. */
export function baseTree(repo: ScratchRepo, [first, ...rest]: readonly string[]): string | undefined {
  const ours = treeOfCommit(repo, first);
  if (!first || !ours || !rest.length) return ours;
  const [base, theirs] = [baseTree(repo, mergeBases(repo, first, rest)), baseTree(repo, rest)];
  return base && theirs ? mergeTrees(repo, { base, ours, theirs }, 'markers').tree : ours;
}

/** The files of `commit`, merged with those of `onto` where the two have a past in common. A conflict has its side. */
export function filesOn(repo: ScratchRepo, commit: string, onto: readonly string[]): MergedTree {
  const theirs = treeOfCommit(repo, commit) ?? commit;
  const [base, ours] = [baseTree(repo, mergeBases(repo, commit, onto)), baseTree(repo, onto)];
  if (!base || !ours) return { tree: theirs, conflicts: [] };
  const { tree, conflicts } = mergeTrees(repo, { base, ours, theirs }, 'markers');
  return { tree: conflicts.length ? mergeTrees(repo, { base, ours, theirs }, 'theirs').tree : tree, conflicts };
}

/** "PATH BLOB" for each version of a file that the project committed since the fork. */
export function committedVersions(
  repo: ScratchRepo,
  head: string | undefined,
  forkedAt: readonly string[],
): Set<string> {
  if (!head || !forkedAt.length) return new Set();
  const format = ['-z', '--format=', '--raw', '--no-abbrev', '--no-renames', '--no-show-signature'];
  const rows = nulPairs(historyGit(repo)(['log', ...format, head, '--not', ...forkedAt, '--']));
  return new Set(rows.map(([line, path]) => `${path} ${line.split(' ')[3]}`));
}

/**
 * `merge --resolve` gives an agent the checkout's side, uncommitted changes too. A merge commit on the agent's branch
 * says so, and a rollback therefore takes the fact back with the files. The commit only names the tree of those files,
 * so nothing that the user has not committed can be pushed with it.
 */
interface TakenIn {
  /** The project's HEAD at the time. */
  head: string;
  /** Its files, as git would store them. */
  tree: string;
}

const TRAILER = 'Mission-Control-Checkout';

/** Makes that commit in the user's repo, which must have `tree`. */
export function commitTakenIn(path: string, tree: string, parent: string, taken: TakenIn): string {
  const message = `Take in the project's checkout\n\n${TRAILER}: ${taken.head} ${taken.tree}`;
  return makeCommit(path, { tree, parents: [...new Set([parent, taken.head])], message }, authorGit(path));
}

/** The newest such commit among those of `head` that `others` lack. Its `tree` is left out if that is gone. */
export function findTakenIn(
  repo: ScratchRepo,
  head: string,
  others: readonly string[],
): { head: string; tree?: string } | undefined {
  if (others.includes(head)) return undefined;
  const newest = ['log', '-1', '--no-show-signature', '--format=%B', `--grep=^${TRAILER}: `];
  const { text } = historyGit(repo)([...newest, head, '--not', ...others, '--'], { allow: anyExit });
  const [, commit, tree = ''] = new RegExp(`^${TRAILER}: ([0-9a-f]+) ([0-9a-f]+)$`, 'm').exec(text) ?? [];
  if (!commit) return undefined;
  return { head: commit, tree: storeGit(repo)(['cat-file', '-e', tree], { allow: anyExit }).code ? undefined : tree };
}
