import { chmodSync, constants, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Refusal } from '../../domain/refusal';
import { canAccess, linkStatOf, listFolder, makeFolder, readText, realPath, remove, statOf } from '../os/files';
import { parentsOf } from '../os/folder-view';
import { pathOfEntry } from './commits';
import { anyExit, nulSeparated, userGit } from './git';
import { settingsFile, settingsIn } from './settings';

/** git runs the commands in the settings and hooks of any repo that it enters, also of one inside a worktree. */

/** What holds a repo's commits and what is staged. */
const DATA = /^(HEAD|objects|refs|packed-refs|reftable|shallow|lfs|logs|index|sharedindex\.\w+|config)$/;
const RUNS_NOTHING =
  /^(core\.(repositoryformatversion|filemode|logallrefupdates)|extensions\.(objectformat|refstorage)|remote\..+\.(url|fetch)|branch\..+\.(remote|merge)|user\.(name|email))$/;

/** The git folder that a checkout's `.git` is or names. */
export function gitDirOf(checkout: string): string {
  const dotGit = join(checkout, '.git');
  return statOf(dotGit)?.isFile() ? resolve(checkout, readText(dotGit)?.slice(8).trim() ?? '') : dotGit;
}

function submodulesInIndex(checkout: string): string[] {
  const entries = nulSeparated(userGit(checkout)(['ls-files', '-z', '--stage']));
  return [...new Set(entries.filter((line) => line.startsWith('160000 ')).map(pathOfEntry))];
}

/** Whether `folder` has just the files that the repo `trusted` has committed. No setting in `folder` is obeyed. */
export function hasFilesOf(folder: string, trusted: string): boolean {
  const env = { GIT_DIR: gitDirOf(trusted), GIT_WORK_TREE: folder };
  const { code, text } = userGit(folder)(['status', '--porcelain', '--ignore-submodules=dirty'], {
    env,
    allow: anyExit,
  });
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

function makeUsable(folder: string): void {
  if (!canAccess(folder, constants.R_OK | constants.W_OK | constants.X_OK))
    chmodSync(folder, (linkStatOf(folder)?.mode ?? 0) | 0o700);
}

function disarm(folder: string): void {
  const dotGit = join(folder, '.git');
  makeUsable(folder);
  // A file or a link could name any folder as the repo.
  if (!linkStatOf(dotGit)?.isDirectory()) {
    remove(dotGit);
    return;
  }
  makeUsable(dotGit);
  for (const name of listFolder(dotGit)) if (!DATA.test(name)) remove(join(dotGit, name));
  const config = join(dotGit, 'config');
  const stats = linkStatOf(config);
  if (!stats || (stats.isFile() && !stats.size)) return;
  const settings = stats.isFile() ? settingsIn(config) : [];
  const harmless = settings.filter(({ key, value }) => RUNS_NOTHING.test(key) && !value.includes('::'));
  if (settings.length && harmless.length === settings.length) return;
  remove(config);
  writeFileSync(config, settingsFile(harmless));
}

/** Takes the hooks and the commands out of every repo in `checkout` but its submodules. Their commits stay. */
export function disarmNestedRepos(checkout: string): void {
  const root = realPath(checkout);
  makeUsable(root);
  const guarded = new Set([root, ...enteredByGit(root).map((path) => join(root, path))]);
  const folders = [root];
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    // A folder that cannot be listed can still be entered. One that is another user's was not the sandbox's to write.
    if (!canAccess(folder, constants.R_OK | constants.X_OK)) {
      if (linkStatOf(folder)?.uid !== process.getuid?.()) continue;
      makeUsable(folder);
    }
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      // On a disk that ignores case, git also finds `.GIT`.
      const isRepo = entry.name.toLowerCase() === '.git' && linkStatOf(join(folder, '.git'));
      if (isRepo && !guarded.has(folder)) disarm(folder);
      if (entry.isDirectory() && entry.name !== '.git' && existsSync(join(folder, entry.name)))
        folders.push(join(folder, entry.name));
    }
  }
}
