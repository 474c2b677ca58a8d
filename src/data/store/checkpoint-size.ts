import { join } from 'node:path';
import { linkStatOf, listFolder } from '../os/files';
import { type AgentPaths, patchFolder } from './paths';

/**
 * The bytes that these agents' checkpoints and the workspace's patches take up. A file that agents share counts once,
 * and one that they share with the user's repo does not count. Gives undefined after `mostFiles` files.
 */
export function checkpointBytes(root: string, agents: readonly AgentPaths[]): number;
export function checkpointBytes(root: string, agents: readonly AgentPaths[], mostFiles: number): number | undefined;
export function checkpointBytes(root: string, agents: readonly AgentPaths[], mostFiles = Infinity): number | undefined {
  const linksSeen = new Map<number, number>();
  const pending = [patchFolder(root), ...agents.map(({ repo }) => repo)];
  let bytes = 0;
  for (const path of pending) {
    if (pending.length > mostFiles) return undefined;
    const stats = linkStatOf(path);
    if (stats?.isDirectory()) for (const name of listFolder(path)) pending.push(join(path, name));
    else if (stats) {
      const seen = (linksSeen.get(stats.ino) ?? 0) + 1;
      if (seen >= stats.nlink) bytes += stats.blocks * 512;
      else linksSeen.set(stats.ino, seen);
    }
  }
  return bytes;
}
