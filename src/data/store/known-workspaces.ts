import { existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { logError } from '../os/debug-log';
import { linkStatOf, listFolder, makeFolder, realPath, remove } from '../os/files';
import { slugOf, stateFolder } from '../os/user-folders';

/** Repos' own workspaces lie in `workspaces`. One that the user put elsewhere has a link in `other-workspaces`. */
function entriesOf(folder: 'workspaces' | 'other-workspaces'): string[] {
  return listFolder(stateFolder(folder)).map((name) => stateFolder(folder, name));
}

/** Every workspace of this user that exists and has had an agent. `current` may be one that was never listed. */
export function knownWorkspaces(current?: { root: string }): string[] {
  const entries = [...(current ? [current.root] : []), ...entriesOf('workspaces'), ...entriesOf('other-workspaces')];
  return [...new Set(entries.filter((path) => existsSync(join(path, 'agents'))).map(realPath))].sort();
}

/** Makes `--all` find it. */
export function noteWorkspace(root: string): void {
  const link = stateFolder('other-workspaces', slugOf(root));
  try {
    if (linkStatOf(link) || dirname(root) === stateFolder('workspaces')) return;
    for (const other of entriesOf('other-workspaces')) if (!existsSync(other)) remove(other);
    makeFolder(dirname(link), 0o700);
    symlinkSync(root, link);
  } catch (error) {
    logError('listing the workspace', error);
  }
}
