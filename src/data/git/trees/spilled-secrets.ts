import { existsSync } from 'node:fs';
import { anyExit, type Git, userGit } from '../git';
import { describeObjects } from '../objects';
import { keysIn } from './secret-signs';
import { scanGit, type Tree } from './tree';

export function keysAt(git: Git, name: string): Set<string> | undefined {
  const { code, bytes } = git(['cat-file', 'blob', name], { allow: anyExit });
  return code === 0 ? keysIn(bytes) : undefined;
}

/** In a shared folder there is none, since the newest commit may be the agent's own. */
function projectOf({ root, target }: Tree): string | undefined {
  return target && target.project !== root && existsSync(target.project) ? target.project : undefined;
}

/** Those of `paths` at which the project has committed a file. */
export function publishedAmong(tree: Tree, paths: readonly string[]): string[] {
  const asked = paths.filter((path) => !path.includes('\n'));
  const project = asked.length ? projectOf(tree) : undefined;
  if (!project) return [];
  const names = asked.map((path) => `HEAD:${path}`);
  const found = describeObjects(userGit(project), names, { allow: anyExit });
  return asked.filter((_, at) => found[at]?.type === 'blob');
}

export function publishedKeys(tree: Tree, path: string): Set<string> | undefined {
  const project = projectOf(tree);
  return project ? keysAt(userGit(project), `HEAD:${path}`) : undefined;
}

/**
 * The user's keys that a secret brings into the file at `path` when it is copied over that. An example often equals
 * `.env`, so keys that the file had before, or has in the project, are placeholders, and so are the agent's own.
 */
export function spilledKeys(tree: Tree, path: string, copy: Buffer, usersBlobs: readonly string[]): string[] {
  const git = scanGit(tree);
  const before = keysAt(git, `:0:${path}`);
  if (!before) return [];
  const published = publishedKeys(tree, path);
  const users = new Set(usersBlobs.flatMap((blob) => [...(keysAt(git, blob) ?? [])]));
  return [...keysIn(copy)].filter((key) => users.has(key) && !before.has(key) && !published?.has(key));
}
