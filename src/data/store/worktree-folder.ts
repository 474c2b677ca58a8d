import { existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isAtOrUnder } from '../../domain/checkpoint';
import { makeFolder, readText, realPath } from '../os/files';
import { plainStateFolder, slugOf, stateFolder } from '../os/user-folders';
import { manifestPath } from './manifest';

/** In a folder of worktrees that lies outside its workspace, this file holds the workspace's path. */
const POINTER = '.workspace';

/**
 * Where a workspace's worktrees of `project` may lie, best first. None is inside the project: `git clean` would delete
 * it, and Node would load the main checkout's packages.
 */
export function worktreeFolders(root: string, project: string): string[] {
  const outside = [stateFolder, plainStateFolder].map((folder) => realPath(folder('worktrees', slugOf(root))));
  return isAtOrUnder(root, project) ? outside : [join(root, 'worktrees'), ...outside];
}

/** Where new worktrees go. A space in the path breaks many a Makefile, and macOS's state folder has one. */
export function worktreeFolder(root: string, project: string): string {
  const folders = worktreeFolders(root, project);
  return folders.find((folder) => !/\s/.test(folder)) ?? folders[0] ?? root;
}

export function makeWorktreeFolder(root: string, folder: string): string {
  makeFolder(folder, 0o700);
  if (dirname(folder) !== root) writeFileSync(join(folder, POINTER), root, { mode: 0o600 });
  return folder;
}

/** The workspace whose worktrees `folder` holds, if it is such a folder outside it. */
export function workspaceOfWorktrees(folder: string): string | undefined {
  return basename(dirname(folder)) === 'worktrees' ? readText(join(folder, POINTER)) : undefined;
}

/** The folder of one worktree of a run of stories. No agent can have this name. */
export function runWorktreeName({ id, uid }: { id: string; uid: string }, suffix?: string | number): string {
  return `goal-${id}@${uid.slice(0, 8)}${suffix ? `-${suffix}` : ''}`;
}

export function isRunWorktree(path: string): boolean {
  return /^goal-\d+@[0-9a-f]{8}(-|$)/.test(basename(path));
}

export function isOurWorktree(path: string): boolean {
  const folder = dirname(path);
  return basename(folder) === 'worktrees' ? existsSync(manifestPath(dirname(folder))) : !!workspaceOfWorktrees(folder);
}
