import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { freeName } from '../../domain/names';
import { Refusal } from '../../domain/refusal';
import { linkStatOf, listFolder, makeFolder, readText, remove } from '../os/files';
import { withLock } from '../os/lock';
import { slugOf, stateFolder } from '../os/user-folders';
import { anyExit, nulSeparated, userGit } from './git';
import { inspectTarget } from './repo';

/** Never inside the user's repo: `git clean` would delete it, and Node would load the main checkout's packages. */
export function worktreeFolder(root: string, project: string): string {
  return isAtOrUnder(root, project) ? stateFolder('worktrees', slugOf(root)) : join(root, 'worktrees');
}

export function requireFreeBranch({ path }: Pick<Target, 'path'>, branch: string): void {
  if (!userGit(path)(['for-each-ref', '--count=1', `refs/heads/${branch}`]).text) return;
  throw new Refusal(
    'name_taken',
    `${path} already has a branch ${branch}.`,
    `Choose another name, or delete the branch with \`git branch -D ${branch}\`.`,
  );
}

/**
 * `wanted`, or the nearest name that git would accept as a new branch, here and on a disk that ignores case.
 * `agent/x` becomes `agent/x-2` beside a branch `agent/x` or `agent/x/y`, and `agent-x` beside a branch `agent`.
 */
export function freeBranchName(repo: string, wanted: string, alsoTaken?: (name: string) => boolean): string {
  const listing = userGit(repo)(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']).text;
  const branches = listing.toLowerCase().split('\n');
  const blocksFolder = branches.some((branch) => wanted.toLowerCase().startsWith(`${branch}/`));
  const isTaken = (name: string): boolean =>
    branches.some((branch) => isAtOrUnder(branch, name.toLowerCase())) || alsoTaken?.(name) === true;
  return freeName(blocksFolder ? wanted.replaceAll('/', '-') : wanted, isTaken);
}

export interface NewWorktree {
  root: string;
  /** A checkout of the repo, whose `project` the new worktree gets too. */
  from: Target;
  /** The folder and the branch get other names if these are taken. */
  folderName: string;
  branch: string;
  commit: string;
}

/** All that is needed to remove a worktree, even one that git did not finish making. */
export type WorktreePlace = Pick<Target, 'path' | 'commonDir' | 'branches'> & { gitDir?: string };

/** `onPlanned` is called before anything is made. If this throws after that, the caller removes the worktree. */
export function addWorktree(request: NewWorktree, onPlanned: (place: WorktreePlace) => void): Target {
  const { root, from, folderName, commit } = request;
  const folder = makeFolder(worktreeFolder(root, from.project));
  // git stumbles over a worktree that another git is just making.
  const { path, branches } = withLock(join(folder, '.lock'), () => {
    let free = join(folder, folderName);
    // No agent's name holds an @, so this takes no other agent's folder.
    for (let suffix = 2; linkStatOf(free); suffix++) free = join(folder, `${folderName}@${suffix}`);
    const branch = freeBranchName(from.path, request.branch);
    const place = { path: free, commonDir: from.commonDir, branches: [branch] };
    onPlanned(place);
    // -f lets it take the path of a worktree that was deleted by hand, which git still lists.
    userGit(from.path)([
      'worktree',
      'add',
      '-q',
      '-f',
      '--no-checkout',
      '--no-track',
      '-b',
      branch,
      '--',
      free,
      commit,
    ]);
    return place;
  });
  userGit(path)(['reset', '-q', '--hard', '--no-recurse-submodules']);
  return { ...inspectTarget(path), project: from.project, owned: true, branches };
}

/** The `.git` file of the worktree that a folder in `.git/worktrees` belongs to. */
function ownerOf(gitDir: string): string | undefined {
  const link = readText(join(gitDir, 'gitdir'))?.trim();
  return link ? resolve(gitDir, link) : undefined;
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
  const git = userGit(commonDir);
  return branches.filter((branch) => {
    const ref = `refs/heads/${branch}`;
    const holders = git(['for-each-ref', '--count=2', '--contains', ref], { allow: anyExit }).text;
    if (!holders) return false;
    return !holders.includes('\n') || git(['branch', '-q', '-D', '--', branch], { allow: anyExit }).code !== 0;
  });
}

/** The ignored files of a checkout. A folder that is ignored whole is named once. */
export function ignoredFiles(path: string): string[] {
  return nulSeparated(userGit(path)(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']));
}
