import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { remove } from '../../os/files';
import { anyExit, nulSeparated, withVariables } from '../git';
import { stagedAgainst } from '../git-state';
import { type Edit, editIndex, indexInfo, LIST_FLAGS } from '../index-entries';
import { filesIn } from './compare';
import { storeGit, type Tree } from './tree';

/** A worktree's index as its edits to a snapshot, which take far less room. */

/** Where the index differs from the snapshot. undefined if it holds more than entries: flags, a conflict, an intent to add. */
export function indexEdits(tree: Tree, id: string, gitDir: string): Edit[] | undefined {
  const env = { GIT_INDEX_FILE: join(gitDir, 'index') };
  const git = withVariables(storeGit(tree), env);
  const listing = git(LIST_FLAGS, { allow: anyExit });
  const isPlain = !listing.text.includes('\ufffd') && nulSeparated(listing).every((line) => line.startsWith('H'));
  if (!existsSync(env.GIT_INDEX_FILE) || listing.code !== 0 || !isPlain) return undefined;
  const [shown, real] = ['--ita-visible-in-index', '--ita-invisible-in-index'].map((flag) =>
    stagedAgainst(git, id, flag),
  );
  return JSON.stringify(shown) === JSON.stringify(real)
    ? real?.map(({ path, entry }) => ({ path, to: entry }))
    : undefined;
}

export function restoreIndex(tree: Tree, id: string, index: readonly Edit[], gitDir: string): void {
  if (existsSync(join(gitDir, 'index')) || !existsSync(gitDir)) return;
  const draft = join(gitDir, 'index.mission-control');
  for (const file of [draft, `${draft}.lock`]) remove(file);
  const input = [filesIn(tree, id), index].map((edits) => indexInfo(edits, tree.target?.objectFormat)).join('');
  editIndex(withVariables(storeGit(tree), { GIT_INDEX_FILE: draft }), input);
  if (existsSync(draft)) renameSync(draft, join(gitDir, 'index'));
}
