import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isGitlink } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { linkStatOf, listFolder, makeFolder, readText, statOf } from '../os/files';
import { parentsOf } from '../os/folder-view';
import { tryGit, userGit } from './git';
import { listIndex } from './index-entries';

/** git runs the commands in the settings and hooks of any repo that it enters, also of one inside a worktree. */

/** The git folder that a checkout's `.git` is or names. */
export function gitDirOf(checkout: string): string {
  const dotGit = join(checkout, '.git');
  return statOf(dotGit)?.isFile() ? resolve(checkout, readText(dotGit)?.slice(8).trim() ?? '') : dotGit;
}

function submodulesInIndex(checkout: string): string[] {
  return [...new Set(listIndex(userGit(checkout)).flatMap(({ path, entry }) => (isGitlink(entry) ? path : [])))];
}

/** Whether `folder` has just the files that the repo `trusted` has committed. No setting in `folder` is obeyed. */
export function hasFilesOf(folder: string, trusted: string): boolean {
  const env = { GIT_DIR: gitDirOf(trusted), GIT_WORK_TREE: folder };
  const { code, text } = tryGit(folder, ['status', '--porcelain', '--ignore-submodules=dirty'], { env });
  const isAlike = (path: string): boolean =>
    !listFolder(join(folder, path)).length || hasFilesOf(join(folder, path), join(trusted, path));
  return code === 0 && text === '' && submodulesInIndex(trusted).every(isAlike);
}

/**
 * The folders that git enters by itself, at any depth and relative to `checkout`: all that an index has as a
 * submodule, whatever `.gitmodules` says. One that is missing is made, as git would.
 */
export function enteredByGit(checkout: string): string[] {
  return submodulesInIndex(checkout).flatMap((path) => {
    const folder = join(checkout, path);
    const obstacle = [...parentsOf(path), path].find(
      (part) => linkStatOf(join(checkout, part))?.isDirectory() === false,
    );
    if (obstacle) {
      throw new Refusal(
        'sandbox_missing',
        `The sandbox cannot guard the submodule ${folder}, since ${obstacle} is not a folder.`,
        `Move ${obstacle} aside, then try again.`,
      );
    }
    const inner = existsSync(join(makeFolder(folder), '.git')) ? enteredByGit(folder) : [];
    return [path, ...inner.map((below) => join(path, below))];
  });
}
