import { copyFileSync, existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { appendLines, readText, remove, statOf } from '../os/files';
import type { AgentPaths } from '../store/paths';
import { anyExit, type Git, privateGit } from './git';

const STALE_LOCK_MS = 60_000;

export function agentGit(agent: AgentPaths): Git {
  return privateGit(agent.dir, { GIT_DIR: agent.repo });
}

export function hasRepo(agent: AgentPaths): boolean {
  return existsSync(join(agent.repo, 'HEAD'));
}

export function initRepo(agent: AgentPaths): void {
  privateGit(agent.dir, {})(['init', '-q', '--template=', '--initial-branch=main', '.']);
}

export function ignoreAuditLog(agent: AgentPaths): void {
  const path = join(agent.dir, '.gitignore');
  const rules = readText(path);
  if (rules === undefined) writeFileSync(path, 'audit.jsonl\n');
  else if (!/^\/?audit\.jsonl\s*$/m.test(rules)) appendLines(path, ['audit.jsonl']);
}

function headRef(agent: AgentPaths): string {
  return /^ref: (refs\/.+)/.exec(readText(join(agent.repo, 'HEAD')) ?? '')?.[1] ?? 'HEAD';
}

export function hasCommits(agent: AgentPaths): boolean {
  if (existsSync(join(agent.repo, headRef(agent)))) return true;
  return agentGit(agent)(['rev-parse', '-q', '--verify', 'HEAD'], { allow: anyExit }).code === 0;
}

/** Commits `tree` on the current branch, whatever the repo's own index holds. */
export function commitTree(agent: AgentPaths, tree: string, message: string): string {
  const git = agentGit(agent);
  const commit = git(['commit-tree', tree, ...(hasCommits(agent) ? ['-p', 'HEAD'] : [])], { input: message }).text;
  const update = ['update-ref', '-m', message.split('\n')[0] ?? '', 'HEAD', commit];
  if (git(update, { allow: anyExit }).code !== 0) {
    // git has just waited for these, and we hold the agent's lock: they are what a killed git left.
    for (const ref of ['HEAD', headRef(agent)]) remove(join(agent.repo, `${ref}.lock`));
    git(update);
  }
  return commit;
}

/** Puts the repo on a branch at `commit`. The files stay as they are. */
export function switchBranch(agent: AgentPaths, name: string, commit: string): void {
  const git = agentGit(agent);
  git(['update-ref', `refs/heads/${name}`, commit]);
  git(['symbolic-ref', 'HEAD', `refs/heads/${name}`]);
}

/** Gives the repo our index, so that `git status` in the agent's folder is clean. */
export function publishIndex(agent: AgentPaths, index: string): void {
  if (existsSync(join(agent.repo, 'index.lock')) || !existsSync(index)) return;
  copyFileSync(index, `${index}.published`);
  renameSync(`${index}.published`, join(agent.repo, 'index'));
}

export function inspectIndexLock(agent: AgentPaths): { path: string; ageMs: number; stale: boolean } | null {
  const path = join(agent.repo, 'index.lock');
  const stats = statOf(path);
  const ageMs = stats ? Math.round(Date.now() - stats.mtimeMs) : 0;
  return stats ? { path, ageMs, stale: ageMs > STALE_LOCK_MS } : null;
}
