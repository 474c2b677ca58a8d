import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { blobOf, type Change, isAtOrUnder } from '../../domain/checkpoint';
import { listSome } from '../../domain/text';
import { logError } from '../os/debug-log';
import { listFolder, makeFolder, realPath, remove } from '../os/files';
import { pathOfEntry } from './commits';
import { anyExit, nulSeparated, tryGit, userGit } from './git';
import { hasObject } from './objects';
import { cleanCheckout, FORCE_CHECKOUT, forceCheckOut, resetHard } from './worktree-edits';
import { linkSubmodule } from './worktrees';

/** Submodules are filled from the clones that the user already has, so it needs no network and no credentials. */

interface Submodule {
  name: string;
  /** Relative to its parent's checkout. */
  path: string;
  commit: string;
}

interface Source {
  /** Left out where the folder at its path is not its own. */
  checkout?: string;
  gitDir: string;
}

const LOCAL_CLONE = ['-c', 'protocol.file.allow=always'];

/** `dotGit` is a git folder, or a file that names one. */
function resolveGitDir(dotGit: string): string | undefined {
  if (!existsSync(dotGit)) return undefined;
  return tryGit('/', [`--git-dir=${dotGit}`, 'rev-parse', '--absolute-git-dir']).text || undefined;
}

/** Those that a sparse checkout hides are left out. */
function submodulesOf(checkout: string): Submodule[] {
  if (!existsSync(join(checkout, '.gitmodules'))) return [];
  const git = userGit(checkout);
  const listed = tryGit(checkout, ['config', '-z', '--file=.gitmodules', '--get-regexp', '^submodule\\..*\\.path$']);
  const entries = nulSeparated(git(['ls-files', '-z', '--stage', '-t'])).filter((line) => line.startsWith('H 160000 '));
  const commits = new Map(entries.map((line) => [pathOfEntry(line), line.split(' ')[2]]));
  return nulSeparated(listed).flatMap((line) => {
    const [, name = '', path = ''] = /^submodule\.(.*)\.path\n(.*?)\/?$/s.exec(line) ?? [];
    const commit = commits.get(path);
    return commit ? { name, path, commit } : [];
  });
}

function askSource({ gitDir }: Source, args: string[]): string {
  return tryGit('/', [`--git-dir=${gitDir}`, '--work-tree=/', ...args]).text;
}

/** Only the index is believed: a sandbox can write `.gitmodules`, and a repo at any path that the index lacks. */
function checkoutIn(parent: Source, path: string): string | undefined {
  const staged = askSource(parent, ['--literal-pathspecs', 'ls-files', '-z', '--stage', '--', path]).split('\0');
  const isSubmodule = staged.some((line) => line.startsWith('160000 ') && pathOfEntry(line) === path);
  return parent.checkout && isSubmodule ? join(parent.checkout, path) : undefined;
}

/** A submodule that was deinitialised has no checkout, but its objects are still in `modules`. */
function sourcesOf({ name, path }: Submodule, parents: readonly Source[]): Source[] {
  return parents.flatMap((parent) => {
    const checkout = checkoutIn(parent, path);
    const own = checkout && resolveGitDir(join(checkout, '.git'));
    if (own) return { checkout, gitDir: own };
    const stored = join(parent.gitDir, 'modules', name);
    return existsSync(join(stored, 'HEAD')) ? { gitDir: stored } : [];
  });
}

function clone(source: Source, folder: string, gitDir: string, commit: string): void {
  makeFolder(dirname(gitDir));
  const flags = ['-q', '--no-checkout', '--origin=origin', `--separate-git-dir=${gitDir}`];
  userGit('/')([...LOCAL_CLONE, 'clone', ...flags, '--', source.gitDir, folder]);
  linkSubmodule(folder, gitDir);
  const git = userGit(folder);
  // A clone of a shallow repo gets only what its branches hold.
  if (!hasObject(folder, commit)) git([...LOCAL_CLONE, 'fetch', '-q', 'origin', commit]);
  forceCheckOut(folder, commit);
  // From here on it fetches from, and pushes to, the same place as the user's clone.
  const url = askSource(source, ['config', 'remote.origin.url']);
  if (!url) return;
  const mirror = ['fetch', '-q', '--no-recurse-submodules', 'origin', '+refs/remotes/origin/*:refs/remotes/origin/*'];
  git([...LOCAL_CLONE, ...mirror], { allow: anyExit });
  git(['config', 'remote.origin.url', url]);
}

/** Returns whether the submodule has files now. */
function fill({ commit }: Submodule, folder: string, gitDir: string, sources: readonly Source[]): boolean {
  if (listFolder(folder).length) return true;
  if (existsSync(join(gitDir, 'HEAD'))) {
    // Only its files were deleted. Its git folder may hold commits of the agent's.
    linkSubmodule(folder, gitDir);
    resetHard(folder);
    return true;
  }
  const source = sources.find((one) => askSource(one, ['cat-file', '-t', commit]) === 'commit');
  if (!source) return false;
  try {
    clone(source, folder, gitDir, commit);
    return true;
  } catch (error) {
    logError(`filling the submodule ${folder}`, error);
    for (const path of [gitDir, folder]) remove(path);
    makeFolder(folder);
    return false;
  }
}

/** Returns the paths of the submodules, at any depth, that stay empty. */
function fillAll(checkout: string, parents: readonly Source[], isNested: boolean): string[] {
  const submodules = submodulesOf(checkout);
  const ownGitDir = submodules.length > 0 && resolveGitDir(join(checkout, '.git'));
  if (!ownGitDir) return [];
  const modules = join(ownGitDir, 'modules');
  return submodules.flatMap((submodule) => {
    const [folder, gitDir] = [join(checkout, submodule.path), join(modules, submodule.name)];
    // .gitmodules is part of the project's files, so neither its names nor a link may lead elsewhere.
    if (!isAtOrUnder(dirname(gitDir), modules) || realPath(folder) !== folder) return submodule.path;
    const sources = sourcesOf(submodule, parents);
    if (!fill(submodule, folder, gitDir, sources)) return submodule.path;
    // At the top, the config is the user's own, where their submodules are registered already.
    if (isNested) tryGit(checkout, ['submodule', '-q', 'init', '--', submodule.path]);
    return fillAll(folder, sources, true).map((path) => join(submodule.path, path));
  });
}

/** Fills the empty submodules of `checkout` from those of `others`. Returns a remark on any that stay empty. */
export function fillSubmodules(checkout: string, others: readonly string[]): string[] {
  if (!existsSync(join(checkout, '.gitmodules'))) return [];
  const sources = others.flatMap((other) => {
    const gitDir = resolveGitDir(join(other, '.git'));
    return gitDir ? { checkout: other, gitDir } : [];
  });
  const empty = fillAll(realPath(checkout), sources, false);
  if (!empty.length) return [];
  const cure = quote(['git', '-C', checkout, 'submodule', 'update', '--init', '--recursive']);
  return [
    `Its worktree lacks the submodule ${listSome(empty, 5)}, which your checkout has not fetched. Run \`${cure}\`.`,
  ];
}

/** Puts the filled submodules on the commits that the index names, and discards every change in them. */
export function resetSubmodules(checkout: string): void {
  for (const { path, commit } of submodulesOf(checkout)) {
    const folder = join(checkout, path);
    if (!existsSync(join(folder, '.git'))) continue;
    tryGit(folder, [...FORCE_CHECKOUT, commit]);
    cleanCheckout(folder, []);
    resetSubmodules(folder);
  }
}

export function submodulePaths(checkout: string): string[] {
  return submodulesOf(checkout).map(({ path }) => path);
}

/** Follows these changes of submodules with the user's clones, and overwrites no edit in one. Returns remarks on the rest. */
export function moveSubmodules(checkout: string, project: string, changes: readonly Change[]): string[] {
  const stuck = changes.filter(({ path, to }) => {
    const [folder, source, commit] = [
      join(checkout, path),
      resolveGitDir(join(project, path, '.git')),
      blobOf(to ?? ''),
    ];
    if (!existsSync(join(folder, '.git'))) return false;
    if (source && !hasObject(folder, commit))
      tryGit(folder, [...LOCAL_CLONE, 'fetch', '-q', '--no-recurse-submodules', source, commit]);
    return tryGit(folder, ['checkout', '-q', '--detach', commit]).code !== 0;
  });
  const cure = quote(['git', '-C', checkout, 'submodule', 'update', '--init', '--recursive']);
  const names = listSome(stuck.map(({ path }) => path));
  return [
    ...(names
      ? [`The submodule ${names} is still on its old commit, which would land as its work. Run \`${cure}\`.`]
      : []),
    ...fillSubmodules(checkout, [project]),
  ];
}
