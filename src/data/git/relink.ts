import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { makeFolder, orElse, readText, statOf } from '../os/files';
import { tryGit, userGit } from './git';
import { findGitDir, linkedWorktrees } from './worktrees';

type Place = Pick<Target, 'path' | 'gitDir'>;

function worktreeSetting(module: string): string[] {
  return ['config', '--file', join(module, 'config'), 'core.worktree'];
}

/** Makes a submodule's folder and its git folder name each other. The links are relative, as git's own are. */
export function linkSubmodule(folder: string, module: string): void {
  userGit('/')([...worktreeSetting(module), relative(module, folder)]);
  writeFileSync(join(makeFolder(folder), '.git'), `gitdir: ${relative(folder, module)}\n`);
}

/** The git folders of the submodules in `gitDir`, at any depth. A submodule's name can hold slashes. */
function moduleFolders(gitDir: string, folder = join(gitDir, 'modules')): string[] {
  const entries = orElse(() => readdirSync(folder, { withFileTypes: true }), []).filter((entry) => entry.isDirectory());
  return entries
    .map(({ name }) => join(folder, name))
    .flatMap((path) => (existsSync(join(path, 'HEAD')) ? [path, ...moduleFolders(path)] : moduleFolders(gitDir, path)));
}

/**
 * The submodule's folder in the worktree. Its git folder holds the path from before the move, such as
 * `../../old/worktrees/a/libs/one`. The part inside the worktree is the ending at which a `.git` file names it back.
 */
function folderOf(module: string, oldPath: string, { path, gitDir }: Place): string | undefined {
  const parts = oldPath.split('/').filter((part) => part !== '..');
  const namesModule = (dotGit: string): boolean =>
    statOf(dotGit)?.isFile() === true && readText(dotGit)?.trimEnd().endsWith(relative(gitDir, module)) === true;
  return parts.map((_, at) => join(path, ...parts.slice(at))).find((folder) => namesModule(join(folder, '.git')));
}

/** A worktree and its git folder name each other, and so do its submodules. This mends that after either has moved. */
export function relinkWorktree(place: Place): void {
  const { path, gitDir } = place;
  writeFileSync(join(path, '.git'), `gitdir: ${gitDir}\n`);
  writeFileSync(join(gitDir, 'gitdir'), `${join(path, '.git')}\n`);
  for (const module of moduleFolders(gitDir)) {
    const oldPath = tryGit('/', worktreeSetting(module)).text;
    const folder = folderOf(module, oldPath, place);
    if (folder) linkSubmodule(folder, module);
  }
}

/** The repo's worktrees inside a folder have moved with it. Unless git is told, it prunes them, and then their commits. */
export function relinkInnerWorktrees(commonDir: string, from: string, to: string): void {
  for (const old of linkedWorktrees(commonDir).filter((path) => path !== from && isAtOrUnder(path, from))) {
    const [gitDir, path] = [findGitDir({ path: old, commonDir }), join(to, relative(from, old))];
    if (gitDir && !existsSync(old) && statOf(join(path, '.git'))?.isFile()) relinkWorktree({ path, gitDir });
  }
}
