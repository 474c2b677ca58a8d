import { copyFileSync, existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { appendLines, readText, remove, statOf } from '../os/files';
import { anyExit, type Git, OUR_EMAIL, OUR_NAME, privateGit } from './git';
import { readLooseHead, writeObject } from './loose-objects';
import { writeRef } from './trees/store';
import type { AgentFolders } from './trees/tree';

const STALE_LOCK_MS = 60_000;

function agentGit(agent: AgentFolders): Git {
  return privateGit(agent.dir, { GIT_DIR: agent.repo });
}

export function hasRepo(agent: AgentFolders): boolean {
  return existsSync(join(agent.repo, 'HEAD'));
}

export function initRepo(agent: AgentFolders): void {
  privateGit(agent.dir, {})(['init', '-q', '--template=', '--initial-branch=main', '.']);
}

export function ignoreAuditLog(agent: AgentFolders): void {
  const path = join(agent.dir, '.gitignore');
  const rules = readText(path);
  if (rules === undefined) writeFileSync(path, 'audit.jsonl\n');
  else if (!/^\/?audit\.jsonl\s*$/m.test(rules)) appendLines(path, ['audit.jsonl']);
}

function currentRef(agent: AgentFolders): string {
  return /^ref: (refs\/.+)/.exec(readText(join(agent.repo, 'HEAD')) ?? '')?.[1] ?? 'HEAD';
}

export function hasCommits(agent: AgentFolders): boolean {
  if (existsSync(join(agent.repo, currentRef(agent)))) return true;
  return agentGit(agent)(['rev-parse', '-q', '--verify', 'HEAD'], { allow: anyExit }).code === 0;
}

/** As git writes it: the name, the time in seconds, and the zone, such as +0130. */
function signature(): string {
  const now = new Date();
  return `${OUR_NAME} <${OUR_EMAIL}> ${Math.floor(now.getTime() / 1000)} ${/[+-]\d{4}/.exec(now.toTimeString())?.[0]}`;
}

function moveHeadWithGit(agent: AgentFolders, commit: string, subject: string): void {
  const git = agentGit(agent);
  const update = ['update-ref', '-m', subject, 'HEAD', commit];
  if (git(update, { allow: anyExit }).code === 0) return;
  // git has just waited for these, and we hold the agent's lock: they are what a killed git left.
  for (const ref of ['HEAD', currentRef(agent)]) remove(join(agent.repo, `${ref}.lock`));
  git(update);
}

/** Commits `tree` on the current branch, whatever the repo's own index holds. */
export function commitTree(agent: AgentFolders, tree: string, message: string): string {
  const { repo } = agent;
  const loose = readLooseHead(repo, repo);
  const parent = loose?.id ?? agentGit(agent)(['rev-parse', '-q', '--verify', 'HEAD'], { allow: anyExit }).text;
  const [subject = '', by] = [message.split('\n')[0], signature()];
  const fields = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), `author ${by}`, `committer ${by}`];
  const commit = writeObject(join(repo, 'objects'), 'commit', Buffer.from(`${fields.join('\n')}\n\n${message}`));
  if (!loose) moveHeadWithGit(agent, commit, subject);
  else {
    writeRef({ store: repo }, loose.ref, commit);
    const logs = [...new Set(['HEAD', loose.ref])].map((ref) => join(repo, 'logs', ref));
    for (const log of logs.filter(existsSync)) appendLines(log, [`${parent} ${commit} ${by}\t${subject}`]);
  }
  return commit;
}

/** Puts the repo on a branch at `commit`. The files stay as they are. */
export function switchBranch(agent: AgentFolders, name: string, commit: string): void {
  const git = agentGit(agent);
  git(['update-ref', `refs/heads/${name}`, commit]);
  git(['symbolic-ref', 'HEAD', `refs/heads/${name}`]);
}

/** Gives the repo our index, so that `git status` in the agent's folder is clean. */
export function publishIndex(agent: AgentFolders, index: string): void {
  if (existsSync(join(agent.repo, 'index.lock')) || !existsSync(index)) return;
  copyFileSync(index, `${index}.published`);
  renameSync(`${index}.published`, join(agent.repo, 'index'));
}

/** The same with a tree in place of our index. */
export function publishTree(agent: AgentFolders, tree: string): void {
  agentGit(agent)(['read-tree', tree], { allow: anyExit });
}

/** Keeps a change to this file out of `git status`. */
export function overlookFile(agent: AgentFolders, path: string): void {
  agentGit(agent)(['update-index', '--assume-unchanged', path]);
}

/** Also true where a branch lies under that name. */
export function hasBranch(agent: AgentFolders, name: string): boolean {
  return agentGit(agent)(['for-each-ref', `refs/heads/${name}`], { allow: anyExit }).text !== '';
}

/** As git prints them for a person. */
export function describeRepo(agent: AgentFolders, what: 'history' | 'branches'): string {
  return agentGit(agent)(what === 'history' ? ['log', '--oneline', '-20'] : ['branch', '-v']).text;
}

/** The commits of the current branch, oldest first. */
export function firstParents(
  agent: AgentFolders,
): { commit: string; tree: string; seconds: number; subject: string }[] {
  const format = ['--no-show-signature', '--first-parent', '--reverse', '--format=%H %T %ct %s'];
  return agentGit(agent)(['log', ...format]).lines.map((line) => {
    const [commit = '', tree = '', seconds, ...subject] = line.split(' ');
    return { commit, tree, seconds: Number(seconds), subject: subject.join(' ') };
  });
}

export function inspectIndexLock(agent: AgentFolders): { path: string; ageMs: number; stale: boolean } | null {
  const path = join(agent.repo, 'index.lock');
  const stats = statOf(path);
  const ageMs = stats ? Math.round(Date.now() - stats.mtimeMs) : 0;
  return stats ? { path, ageMs, stale: ageMs > STALE_LOCK_MS } : null;
}
