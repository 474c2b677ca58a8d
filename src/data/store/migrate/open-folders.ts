import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { linkStatOf, listFolder } from '../../os/files';
import { close, isOpen } from '../../os/private-paths';
import { cacheFolder, dataFolder, plainStateFolder, stateFolder } from '../../os/user-folders';
import { AgentPaths, MADE_BY_US, madeByUsIn } from '../paths';
import { isRunWorktree } from '../worktree-folder';

/**
 * What we make is closed to other users from the start. This closes what releases before 0.3 and pi-shadow-git made. A
 * workspace can be a folder of the user's, even their project, so a folder is closed only if all in it is ours.
 */

type IsOurs = (name: string, root: string) => boolean;

function isAgent(name: string, root: string): boolean {
  const { audit, home } = new AgentPaths(root, name);
  return existsSync(audit) || existsSync(home);
}

function isWorktree(name: string, root: string): boolean {
  return (
    /^\.(lock|checks|trash|workspace)$/.test(name) || isRunWorktree(name) || isAgent(name.replace(/@.*/, ''), root)
  );
}

function isSlug(name: string): boolean {
  return /-[0-9a-f]{10}(\.\w+)?$/.test(name);
}

/** A project may have folders of these names too. Each comes with the test for an entry of ours. */
const COMMON_NAMES: Record<string, IsOurs> = {
  agents: isAgent,
  worktrees: isWorktree,
  runs: (name, root) => /^(live|steps|lock)$/.test(name) || existsSync(join(root, 'runs', name, 'run.json')),
  automation: (name) => /^(state\.json|runner\.\w+|(\w+\.)?lock|monitor-.*)$/.test(name),
  patterns: isSlug,
  clones: (name) => name === '.lock' || isSlug(name),
};
const OWN_NAMES = MADE_BY_US.filter((name) => !(name in COMMON_NAMES));
const WRITTEN_BY_USER = ['config.json', 'prompts'];

export function closeUserFolders(): void {
  for (const folder of new Set([stateFolder(), plainStateFolder(), dataFolder(), cacheFolder()])) close(folder);
}

function closeOursIn(root: string, name: string, isOurs: IsOurs): void {
  const folder = join(root, name);
  if (!isOpen(folder)) return;
  const entries = listFolder(folder);
  const ours = entries.filter((entry) => isOurs(entry, root));
  if (ours.length === entries.length) close(folder);
  else for (const entry of ours) close(join(folder, entry));
}

/** Cheap enough for every command. A folder that is reached by a link has no closed workspace above it. */
export function hasOpenEntries(root: string): boolean {
  const isRootOpen = isOpen(root);
  return madeByUsIn(root).some((path) => isOpen(path) && (isRootOpen || linkStatOf(path)?.isSymbolicLink()));
}

/** `root` must be a workspace. */
export function closeEntries(root: string): void {
  for (const [name, isOurs] of Object.entries(COMMON_NAMES)) closeOursIn(root, name, isOurs);
  const isAllOurs =
    listFolder(root).every((name) => MADE_BY_US.includes(name) || WRITTEN_BY_USER.includes(name)) &&
    Object.keys(COMMON_NAMES).every((name) => !isOpen(join(root, name)));
  if (isAllOurs) close(root);
  for (const path of OWN_NAMES.map((name) => join(root, name))) {
    if (!isAllOurs || !linkStatOf(path)?.isFile()) close(path);
  }
}
