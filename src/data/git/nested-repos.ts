import { chmodSync, constants, existsSync, mkdtempSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isGitlink } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { canAccess, linkStatOf, listFolder, makeFolder, readText, realPath, remove, statOf } from '../os/files';
import { parentsOf } from '../os/folder-view';
import { tryGit, userGit } from './git';
import { listIndex } from './index-entries';
import { settingsFile, settingsIn } from './settings';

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
  const { code, text } = tryGit(folder, ['status', '--porcelain', '-unormal', '--ignore-submodules=dirty'], { env });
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

/** Makes the repos that a sandbox could write safe for git to enter. One may be the user's, so its files are kept. */

const SET_ASIDE = 'set-aside-';
/** What holds a repo's commits and what is staged, and names no command. */
const DATA =
  /^([A-Z_]*(HEAD|MSG)|objects|refs|packed-refs|reftable|shallow|lfs|logs|index|sharedindex\.\w+|info|description|modules|set-aside-\w+)$/;
const SETTINGS = ['config', 'config.worktree'];
const RUNS_NOTHING = [
  /^core\.(repositoryformatversion|bare|filemode|logallrefupdates|symlinks|ignorecase|autocrlf|sparsecheckout(cone)?)$/,
  /^extensions\.(objectformat|refstorage|worktreeconfig)$/,
  /^(remote\..+\.(url|fetch)|submodule\..+\.(url|active)|branch\..+\.(remote|merge)|user\.(name|email))$/,
];
const LONGEST_PATH = 4096;

function makeUsable(folder: string): void {
  const stats = linkStatOf(folder);
  if (stats?.isDirectory() && !canAccess(folder, constants.R_OK | constants.W_OK | constants.X_OK))
    chmodSync(folder, stats.mode | 0o700);
}

/** The text to put in the place of a file of settings. undefined if it can stay. */
function harmlessPartOf(config: string): string | undefined {
  const settings = settingsIn(config);
  const harmless = settings.filter(
    ({ key, value }) => RUNS_NOTHING.some((pattern) => pattern.test(key)) && !value.includes('::'),
  );
  // A file that gives no settings may be damaged, or unreadable for now.
  const canStay = settings.length ? harmless.length === settings.length : !linkStatOf(config)?.size;
  return canStay ? undefined : settingsFile(harmless);
}

/** Returns the git folders that it disarmed: this one, and those of its submodules. */
function disarm(gitDir: string): string[] {
  makeUsable(gitDir);
  let aside: string | undefined;
  for (const name of listFolder(gitDir)) {
    const path = join(gitDir, name);
    const stats = linkStatOf(path);
    const isSettings = SETTINGS.includes(name) && stats?.isFile();
    const replacement = isSettings ? harmlessPartOf(path) : undefined;
    if (isSettings ? replacement === undefined : DATA.test(name) && !stats?.isSymbolicLink()) continue;
    aside ??= mkdtempSync(join(gitDir, SET_ASIDE));
    makeUsable(path);
    renameSync(path, join(aside, name));
    if (replacement) writeFileSync(path, replacement);
  }
  return [gitDir, ...disarmModules(join(gitDir, 'modules'))];
}

/** A submodule's name can hold slashes. */
function disarmModules(folder: string): string[] {
  if (!linkStatOf(folder)?.isDirectory()) return [];
  makeUsable(folder);
  return listFolder(folder).flatMap((name) => {
    const path = join(folder, name);
    if (linkStatOf(path)?.isSymbolicLink()) remove(path);
    if (!linkStatOf(path)?.isDirectory()) return [];
    makeUsable(path);
    return linkStatOf(join(path, 'HEAD')) ? disarm(path) : disarmModules(path);
  });
}

/** Only the form that git writes counts, since git might read any other as another path than we do. */
function namesOneOf(gitDirs: ReadonlySet<string>, dotGit: string): boolean {
  const [stats, folder] = [linkStatOf(dotGit), dirname(dotGit)];
  if (!stats?.isFile() || stats.size > LONGEST_PATH || !canAccess(dotGit, constants.R_OK)) return false;
  const named = gitDirOf(folder);
  return gitDirs.has(named) && readText(dotGit) === `gitdir: ${relative(folder, named)}\n`;
}

/** Every folder at or under `root` that has a `.git`. */
function checkoutsIn(root: string): string[] {
  const [folders, found] = [[root], new Set<string>()];
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    // A folder that cannot be listed can still be entered. One that is another user's was not the sandbox's to write.
    if (!canAccess(folder, constants.R_OK | constants.X_OK)) {
      if (linkStatOf(folder)?.uid !== process.getuid?.()) continue;
      makeUsable(folder);
    }
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      // On a disk that ignores case, git also finds `.GIT`.
      if (entry.name.toLowerCase() === '.git' && linkStatOf(join(folder, '.git'))) found.add(folder);
      if (entry.isDirectory() && entry.name !== '.git' && existsSync(join(folder, entry.name)))
        folders.push(join(folder, entry.name));
    }
  }
  return [...found];
}

/** Sets aside the hooks and the commands of every repo in `checkout` but its submodules. Their commits stay. */
export function disarmNestedRepos(checkout: string): void {
  const root = realPath(checkout);
  makeUsable(root);
  const guarded = new Set([root, ...enteredByGit(root).map((path) => join(root, path))]);
  const dotGits = checkoutsIn(root).flatMap((folder) => (guarded.has(folder) ? [] : join(folder, '.git')));
  const disarmed = new Set(dotGits.filter((path) => linkStatOf(path)?.isDirectory()).flatMap(disarm));
  // A file or a link could name any folder as the repo.
  for (const path of dotGits.filter((dotGit) => !disarmed.has(dotGit) && !namesOneOf(disarmed, dotGit))) {
    makeUsable(dirname(path));
    remove(path);
  }
}
