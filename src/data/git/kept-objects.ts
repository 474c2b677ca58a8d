import { hash } from 'node:crypto';
import { closeSync, existsSync, openSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import { listFolder, makeFolder } from '../os/files';
import { anyExit, tryGit, userGit } from './git';
import { sizesOf, unpack } from './objects';
import type { AgentFolders } from './trees/tree';

/** Copies of the commits and staged files that a checkpoint names, so that it outlives a `git gc` in the target. */

function packFolder(agent: AgentFolders, target: Target): string {
  return join(agent.file('commits'), target.store);
}

function isWhole({ commonDir }: Target, id: string): boolean {
  const args = ['rev-list', '--quiet', '--objects', id, '--not', '--all'];
  return tryGit(commonDir, args).code === 0;
}

/** `lines` are the input of `git pack-objects`. They are not asked for if there is a pack of this name. */
export function savePack(
  agent: AgentFolders,
  target: Target,
  name: string,
  flags: string[],
  lines: () => string[],
): void {
  const path = join(makeFolder(packFolder(agent, target)), `${name}.pack`);
  if (existsSync(path)) return;
  const stdout = openSync(`${path}.tmp`, 'w', 0o600);
  try {
    userGit(target.commonDir)(['pack-objects', '-q', ...flags, '--stdout'], {
      input: `${lines().join('\n')}\n`,
      stdout,
    });
  } finally {
    closeSync(stdout);
  }
  renameSync(`${path}.tmp`, path);
}

/** Keeps what the commit `id` adds to `known`. */
export function keepCommit(agent: AgentFolders, target: Target, id: string, known: string | undefined): void {
  const range = (): string[] => [id, ...(known && isWhole(target, known) ? [`^${known}`] : ['--not', `${id}^@`])];
  savePack(agent, target, id, ['--revs'], range);
}

/** The size of each of these objects that the target's repo has. */
export function objectSizes({ commonDir }: Target, ids: readonly string[]): Map<string, number> {
  return sizesOf(userGit(commonDir), ids);
}

export function keepBlobs(agent: AgentFolders, target: Target, ids: readonly string[], maxFileBytes: number): void {
  const small = [...objectSizes(target, ids)].filter(([, size]) => size <= maxFileBytes).map(([id]) => id);
  if (small.length) savePack(agent, target, hash('sha1', small.join()), ['--window=0'], () => small);
}

export function unpackAll(agent: AgentFolders, target: Target): void {
  const folder = packFolder(agent, target);
  for (const pack of listFolder(folder).filter((name) => name.endsWith('.pack'))) {
    unpack(userGit(target.commonDir), readFileSync(join(folder, pack)), { allow: anyExit });
  }
}

/** Makes sure that the target's repo has `id` and all that it needs, from our copies if it was pruned. */
export function reviveObjects(agent: AgentFolders, target: Target, id: string): boolean {
  if (isWhole(target, id)) return true;
  unpackAll(agent, target);
  return isWhole(target, id);
}

/** The same for blobs. Returns those that the repo has. */
export function reviveBlobs(agent: AgentFolders, target: Target, ids: readonly string[]): Set<string> {
  const present = new Set(objectSizes(target, ids).keys());
  if (present.size === new Set(ids).size) return present;
  unpackAll(agent, target);
  return new Set(objectSizes(target, ids).keys());
}
