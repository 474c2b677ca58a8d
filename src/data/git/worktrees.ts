import { cpSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { messageOf, Refusal } from '../../domain/refusal';
import { linkStatOf, listFolder, makeFolder, orElse, readText, realPath, remove, statOf } from '../os/files';
import { withLock } from '../os/lock';
import { close } from '../os/private-paths';
import { deleteBranches, freeBranchName } from './branches';
import { tryGit, userGit } from './git';
import { detachHead, holdersOf, idOf } from './refs';
import { inspectTarget } from './repo';
import { resetHard } from './worktree-edits';

export interface NewWorktree {
  /** The folder of worktrees to make it in. */
  folder: string;
  /** A checkout of the repo, whose `project` the new worktree gets too. */
  from: Target;
  /** The folder and the branch get other names if these are taken. */
  folderName: string;
  branch: string;
  commit: string;
}

/** All that is needed to remove a worktree, even one that git did not finish making. */
type WorktreePlace = Pick<Target, 'path' | 'commonDir' | 'branches'> & { gitDir?: string };

/** git stumbles over a worktree that another git is just making. */
function withFolderLock<T>(folder: string, work: () => T): T {
  return withLock(join(folder, '.lock'), work);
}

/** The folder above is closed, unless it is one of the user's own. */
function closeIfExposed(worktree: string): void {
  if ((statOf(dirname(worktree))?.mode ?? 0) & 0o077) close(worktree);
}

function register(repo: string, path: string, commit: string, flags: string[]): void {
  // -f lets it take the path of a worktree that was deleted by hand, which git still lists.
  userGit(repo)(['worktree', 'add', '-q', '-f', '--no-checkout', ...flags, '--', path, commit]);
  closeIfExposed(path);
}

/** These encrypting filters look for their keys in each worktree's own git folder. */
const KEY_FOLDERS = ['git-crypt', 'git-agecrypt'];

/** A copy, since `git-crypt lock` there would delete the user's key through a link. */
export function copyFilterKeys(from: Target, gitDir: string): void {
  for (const name of KEY_FOLDERS) {
    const keys = [from.gitDir, from.commonDir].map((folder) => join(folder, name)).find((folder) => existsSync(folder));
    if (keys && !existsSync(join(gitDir, name)))
      cpSync(keys, join(gitDir, name), { recursive: true, dereference: true });
  }
}

/** Writes HEAD's files to a new worktree. `from` is a checkout of the same repo. */
export function checkOutFiles({ path, gitDir }: Target, from: Target): void {
  copyFilterKeys(from, gitDir);
  try {
    resetHard(path);
  } catch (error) {
    if (!/(smudge|external) filter .* failed|-process: .*not found/.test(messageOf(error))) throw error;
    throw new Refusal(
      'filter_failed',
      `A git filter of ${from.project} fails in a new worktree. ${messageOf(error)}`,
      "Install or unlock the filter's program. Or let the agent work in the checkout itself, with `spawn --shared`.",
    );
  }
}

/** `onPlanned` is called before anything is made. If this throws after that, the caller removes the worktree. */
export function addWorktree(request: NewWorktree, onPlanned: (place: WorktreePlace) => void): Target {
  const { folder, from, folderName, commit } = request;
  const { path, branches } = withFolderLock(folder, () => {
    let free = join(folder, folderName);
    // No agent's name holds an @, so this takes no other agent's folder.
    for (let suffix = 2; linkStatOf(free); suffix++) free = join(folder, `${folderName}@${suffix}`);
    const branch = freeBranchName(from.path, request.branch);
    const place = { path: free, commonDir: from.commonDir, branches: [branch] };
    onPlanned(place);
    register(from.path, free, commit, ['--no-track', '-b', branch]);
    return place;
  });
  const target = { ...inspectTarget(path), project: from.project, owned: true, branches };
  checkOutFiles(target, from);
  return target;
}

/** Makes one in `scratch` that the repo does not know of. */
export function addUnlistedWorktree(from: Target, scratch: string, commit: string): Target {
  const [path = '', gitDir = ''] = ['files', 'git'].map((name) => realPath(makeFolder(join(scratch, name))));
  writeFileSync(join(gitDir, 'commondir'), `${from.commonDir}\n`);
  writeFileSync(join(gitDir, 'HEAD'), `${commit}\n`);
  relinkWorktree({ path, gitDir });
  const target = { ...inspectTarget(path), project: from.project, owned: true };
  checkOutFiles(target, from);
  return target;
}

/** Makes a worktree on no branch and with no files yet, unless it is there. `checkOutFiles` completes it. */
export function addDetachedWorktree(project: string, path: string, commit: string): Target {
  if (!existsSync(join(path, '.git'))) {
    withFolderLock(dirname(path), () => register(project, path, commit, ['--detach']));
  }
  return { ...inspectTarget(path), project };
}

/**
 * Makes an owned worktree again at its path, after it was deleted. It is on `branch` if that is at `commit` or gone,
 * and else on no branch: no branch is moved. Save the target that comes back, since its git folder may be another.
 */
export async function recreateWorktree(
  old: Target,
  { branch, commit }: { branch?: string; commit: string },
  prepare: (target: Target) => Promise<string[]>,
): Promise<{ target: Target; remarks: string[] }> {
  const { path, project, commonDir } = old;
  if (listFolder(path).length) {
    throw new Refusal(
      'target_missing',
      `${path} is no longer a worktree, but has files.`,
      'Move it aside, then try again.',
    );
  }
  // After `rm -rf`, git still has the worktree's reflog and its submodules' commits.
  const keptGitDir = findGitDir(old);
  try {
    withFolderLock(dirname(path), () => {
      if (!keptGitDir) return register(project, path, commit, ['--detach']);
      writeFileSync(join(makeFolder(path), '.git'), `gitdir: ${keptGitDir}\n`);
      closeIfExposed(path);
    });
    const target = { ...old, gitDir: inspectTarget(path).gitDir };
    remove(join(target.gitDir, 'index.lock'));
    detachHead(path, commit);
    checkOutFiles(target, inspectTarget(project));
    if (branch) switchIfAt(path, branch, commit);
    return { target, remarks: await prepare(target) };
  } catch (error) {
    if (keptGitDir) remove(path);
    else removeWorktree({ path, commonDir, branches: [] });
    throw error;
  }
}

/** git refuses a branch that another worktree has open, and HEAD then stays detached. */
function switchIfAt(path: string, branch: string, commit: string): void {
  const tip = idOf(path, `refs/heads/${branch}`);
  if (!tip || tip === idOf(path, commit)) tryGit(path, ['switch', '-q', tip ? '--' : '-c', branch]);
}

/** The `.git` file of the worktree that a folder in `.git/worktrees` belongs to. */
function ownerOf(gitDir: string): string | undefined {
  const link = readText(join(gitDir, 'gitdir'))?.trim();
  return link ? resolve(gitDir, link) : undefined;
}

/** The folders of the repo's linked worktrees, whether they are still there or not. */
export function linkedWorktrees(commonDir: string): string[] {
  const folder = join(commonDir, 'worktrees');
  return listFolder(folder).flatMap((name) => {
    const owner = ownerOf(join(folder, name));
    return owner ? dirname(owner) : [];
  });
}

export interface ListedWorktree {
  path: string;
  /** Its branch as a full ref. */
  ref: string | undefined;
  bare: boolean;
}

/** All checkouts of the repo as git lists them, the main one first. */
export function listWorktrees(here: Pick<Target, 'path' | 'gitDir' | 'commonDir'>): ListedWorktree[] {
  const entries = userGit(here.path)(['worktree', 'list', '--porcelain']).text.trim().split('\n\n');
  return entries.map((entry, at) => ({
    // git names a submodule's own checkout by its git folder.
    path: at === 0 && here.gitDir === here.commonDir ? here.path : realPath(/^worktree (.*)/.exec(entry)?.[1] ?? ''),
    ref: /^branch (.*)/m.exec(entry)?.[1],
    bare: /^bare$/m.test(entry),
  }));
}

/** The commit that each checkout of the repo is on, by its path. */
export function worktreeHeads(repo: string): Map<string, string> {
  const rows = userGit(repo)(['worktree', 'list', '--porcelain']).text.matchAll(/^worktree (.*)\nHEAD (?!0+$)(\w+)$/gm);
  return new Map([...rows].map(([, path = '', head = '']) => [path, head]));
}

/** The folder in `.git/worktrees` that holds a worktree's HEAD and index. After a prune, git gives its name to others. */
export function findGitDir({ path, commonDir }: Pick<Target, 'path' | 'commonDir'>): string | undefined {
  const folder = join(commonDir, 'worktrees');
  return listFolder(folder)
    .map((name) => join(folder, name))
    .find((gitDir) => ownerOf(gitDir) === join(path, '.git'));
}

/** Removes a worktree of ours. Returns its branches that stay, because they hold commits that no other ref does. */
export function removeWorktree(place: WorktreePlace): string[] {
  const { path, commonDir, branches } = place;
  remove(path);
  const gitDir = findGitDir(place) ?? place.gitDir;
  if (gitDir && gitDir !== commonDir && !existsSync(ownerOf(gitDir) ?? '')) remove(gitDir);
  if (!existsSync(commonDir)) return [];
  return branches.filter((branch) => {
    const holders = holdersOf(commonDir, `refs/heads/${branch}`);
    return holders === 1 || (holders > 1 && !deleteBranches(commonDir, [branch]));
  });
}

/** Links a worktree and its repo again after a move, as far as git can. */
export function repairWorktree(commonDir: string, worktree: string): void {
  tryGit(commonDir, ['worktree', 'repair', worktree]);
}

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
