import { existsSync } from 'node:fs';
import { anyExit, type Git, userGit } from '../git';
import { keysIn } from './secret-signs';
import { scanGit, type Tree } from './tree';

function keysAt(git: Git, name: string): Set<string> | undefined {
  const { code, bytes } = git(['cat-file', 'blob', name], { allow: anyExit });
  return code === 0 ? keysIn(bytes) : undefined;
}

/**
 * The user's keys that a secret brings into the file at `path` when it is copied over that. An example often equals
 * `.env`, so keys that the file had before, or has in the project, are placeholders, and so are the agent's own.
 */
export function spilledKeys(tree: Tree, path: string, copy: Buffer, usersBlobs: readonly string[]): string[] {
  const git = scanGit(tree);
  const before = keysAt(git, `:0:${path}`);
  if (!before) return [];
  // In a shared folder, the newest commit may be the agent's own.
  const project = tree.target?.project ?? tree.root;
  const published = project !== tree.root && existsSync(project) ? keysAt(userGit(project), `HEAD:${path}`) : undefined;
  const users = new Set(usersBlobs.flatMap((blob) => [...(keysAt(git, blob) ?? [])]));
  return [...keysIn(copy)].filter((key) => users.has(key) && !before.has(key) && !published?.has(key));
}
