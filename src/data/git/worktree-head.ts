import { closeSync, existsSync, openSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import type { TreeState } from '../../domain/checkpoint';
import { listFolder, makeFolder, remove } from '../os/files';
import { blockUntil } from '../os/waiting';
import type { AgentPaths } from '../store/paths';
import { anyExit, userGit } from './git';
import { readHead } from './repo';

function packFolder(agent: AgentPaths, target: Target): string {
  return join(agent.file('commits'), target.store);
}

function isWhole(target: Target, id: string): boolean {
  const args = ['rev-list', '--quiet', '--objects', id, '--not', '--all'];
  return userGit(target.path)(args, { allow: anyExit }).code === 0;
}

/** Keeps a copy of what `id` adds to `known`, so the agent's commits survive an amend and a prune in the target. */
export function keepObjects(agent: AgentPaths, target: Target, id: string, known: string | undefined): void {
  const path = join(makeFolder(packFolder(agent, target)), `${id}.pack`);
  const base = known && isWhole(target, known) ? [`^${known}`] : ['--not', `${id}^@`];
  const stdout = openSync(`${path}.tmp`, 'w', 0o600);
  try {
    const input = `${[id, ...base].join('\n')}\n`;
    userGit(target.path)(['pack-objects', '-q', '--revs', '--stdout'], { input, stdout });
  } finally {
    closeSync(stdout);
  }
  renameSync(`${path}.tmp`, path);
}

/** Makes sure that the target's repo has `id`, from our copies if it was pruned. */
export function reviveObjects(agent: AgentPaths, target: Target, id: string): boolean {
  if (isWhole(target, id)) return true;
  const folder = packFolder(agent, target);
  for (const pack of listFolder(folder).filter((name) => name.endsWith('.pack'))) {
    userGit(target.path)(['unpack-objects', '-q'], { input: readFileSync(join(folder, pack)), allow: anyExit });
  }
  return isWhole(target, id);
}

/** Saves what is staged in an owned worktree, before a restore resets its index. */
export function keepStaged(agent: AgentPaths, target: Target, head: string | undefined): string | undefined {
  const git = userGit(target.path);
  if (!head || git(['diff-index', '--cached', '--quiet', head], { allow: anyExit }).code === 0) return undefined;
  const { code, text } = git(['write-tree'], { allow: anyExit });
  if (code !== 0) return undefined;
  keepObjects(agent, target, text, `${head}^{tree}`);
  return text;
}

/** The agent is still, so a lock in its worktree that outlasts a second is what a killed git left. */
function clearLocks(files: string[]): void {
  const locks = files.map((file) => `${file}.lock`);
  if (!blockUntil(() => !locks.some((lock) => existsSync(lock)), 1000)) for (const lock of locks) remove(lock);
}

/** Puts an owned worktree's HEAD and index where `state` had them. A branch that we did not make never moves. */
export function restoreHead(agent: AgentPaths, target: Target, { head, branch, staged }: TreeState): void {
  if (!head || !reviveObjects(agent, target, head)) return;
  const git = userGit(target.path);
  const now = readHead(target.path);
  const reason = ['-m', 'mission-control: restore'];
  const own = branch && target.branches.includes(branch) ? target.branches.at(-1) : undefined;
  clearLocks([
    join(target.gitDir, 'index'),
    join(target.gitDir, 'HEAD'),
    ...(own ? [join(target.commonDir, 'refs/heads', own)] : []),
  ]);
  if (own) {
    git(['update-ref', ...reason, `refs/heads/${own}`, head]);
    if (now.branch !== own) git(['symbolic-ref', 'HEAD', `refs/heads/${own}`]);
  } else if (now.head !== head || now.branch !== branch) git(['update-ref', ...reason, '--no-deref', 'HEAD', head]);
  git(['read-tree', '--reset', '-i', staged && reviveObjects(agent, target, staged) ? staged : head]);
}
