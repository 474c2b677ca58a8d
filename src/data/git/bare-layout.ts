import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { orLog } from '../os/debug-log';
import { listFolder, realPath, statOf } from '../os/files';
import { tryGit, userGit } from './git';
import { headRef } from './refs';

/**
 * Finds a repo from a folder that is in none of its checkouts. These layouts are common:
 *
 *   shop/.bare, shop/.git (a file that names .bare), shop/main, shop/feature
 *   shop.git, shop.git/main
 *   shop/shop.git, shop/main      where shop itself is no repo to git
 */

/** A folder with more entries is not one that was made to hold a repo. */
const MOST_ENTRIES = 200;

function commonDirAt(folder: string): string | undefined {
  const { code, text } = tryGit(folder, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
  return code === 0 ? realPath(text) : undefined;
}

/** The one bare repo in `folder`, if every checkout there is one of its worktrees. */
function bareRepoIn(folder: string): string | undefined {
  const children = listFolder(folder).map((name) => join(folder, name));
  if (children.length > MOST_ENTRIES) return undefined;
  const [bare, another] = children.filter(
    (path) => existsSync(join(path, 'HEAD')) && existsSync(join(path, 'worktrees')),
  );
  if (!bare || another) return undefined;
  const checkouts = children.filter((path) => existsSync(join(path, '.git')));
  const commonDir = realPath(bare);
  return checkouts.length && checkouts.every((path) => commonDirAt(path) === commonDir) ? commonDir : undefined;
}

export function findCommonDir(folder: string): string | undefined {
  return orLog(`looking for a bare repo in ${folder}`, () =>
    statOf(folder)?.isDirectory() ? (commonDirAt(folder) ?? bareRepoIn(folder)) : undefined,
  );
}

/** The checkout that has the repo's default branch, or else the first that is not an agent's. */
export function mainCheckoutOf(commonDir: string): string | undefined {
  const head = headRef(commonDir) ?? '';
  const checkouts = userGit(commonDir)(['worktree', 'list', '--porcelain'])
    .text.split('\n\n')
    .filter((entry) => !/^bare$/m.test(entry))
    .map((entry) => ({ path: /^worktree (.*)/.exec(entry)?.[1] ?? '', ref: /^branch (.*)/m.exec(entry)?.[1] }))
    .filter(({ path }) => existsSync(join(path, '.git')));
  const isUsers = ({ ref }: { ref?: string }): boolean => ref !== undefined && !/^refs\/heads\/agent[/-]/.test(ref);
  return (checkouts.find(({ ref }) => ref === head) ?? checkouts.find(isUsers))?.path;
}
