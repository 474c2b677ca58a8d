import { authorGit, makeCommit } from '../commit';
import { anyExit } from '../git';
import { storeGit } from '../trees/tree';
import { historyGit } from './merge-base';
import type { ScratchRepo } from './scratch';

/**
 * `merge --resolve` gives an agent the checkout's side, uncommitted changes too. A merge commit on the agent's branch
 * says so, and a rollback therefore takes the fact back with the files. The commit only names the tree of those files,
 * so nothing that the user has not committed can be pushed with it.
 */
export interface TakenIn {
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
