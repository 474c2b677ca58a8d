import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { freeBranchName, readBranches } from '../../../data/git/branches';
import { refreshIndex } from '../../../data/git/index-entries';
import { reviveObjects } from '../../../data/git/kept-objects';
import { hasObject } from '../../../data/git/objects';
import { attachHead, headRef, setRef } from '../../../data/git/refs';
import { isPresent, readHead } from '../../../data/git/repo';
import { releaseWorktreeObjects, returnObjects, returnWorktreeObjects } from '../../../data/git/worktree-objects';
import { findGitDir, relinkInnerWorktrees, relinkWorktree, removeWorktree } from '../../../data/git/worktrees';
import { logError } from '../../../data/os/debug-log';
import { linkStatOf, moveFolder, partOf, remove } from '../../../data/os/files';
import type { AgentPaths } from '../../../data/store/paths';
import type { TrashedWorktree, WorktreePlace } from '../../../data/store/trash';
import type { Target } from '../../../domain/agent';
import { freeName } from '../../../domain/names';
import { messageOf } from '../../../domain/refusal';
import { listSome } from '../../../domain/text';

/** A worktree in the trash keeps every file, and its index and HEAD. The user's repo no longer lists it. */

export function describeWorktree(target: Target, id: string): TrashedWorktree {
  const { branch } = isPresent(target) ? readHead(target.path) : {};
  const branches = existsSync(target.commonDir) ? [...readBranches(target.commonDir)] : [];
  const tips = branches
    .filter(([name]) => name === branch || target.branches.includes(name))
    .map(([name, { tip }]) => [name, tip]);
  return { target, heldAt: join(dirname(target.path), '.trash', id), branch, tips: Object.fromEntries(tips) };
}

/** Returns the branches that stay, since they have commits of their own. Running it twice does no harm. */
export function trashWorktree({ target, heldAt }: TrashedWorktree, heldGitDir: string): string[] {
  if (existsSync(target.path) && !existsSync(heldAt)) moveFolder(target.path, heldAt);
  relinkInnerWorktrees(target.commonDir, target.path, heldAt);
  // After a kill, the path may be another's by now.
  if (existsSync(target.path)) return [];
  const gitDir = findGitDir(target);
  if (gitDir && !existsSync(heldGitDir)) moveFolder(gitDir, heldGitDir);
  remove(partOf(target.gitDir));
  return removeWorktree(target);
}

/**
 * Its old path, git folder and branches where they are free, and else new ones for the agent `name`. For a return that
 * was cut short, what has come back stays where `earlier` put it.
 */
export function placeFor(
  { target, tips, heldAt }: TrashedWorktree,
  heldGitDir: string,
  [oldName, name]: [string, string],
  earlier?: WorktreePlace,
): WorktreePlace {
  const isTaken = (path: string): boolean => linkStatOf(path) !== undefined;
  const folder = join(dirname(target.path), name + basename(target.path).slice(oldName.length));
  const path = earlier && !existsSync(heldAt) ? earlier.path : freeName(folder, isTaken);
  if (earlier && !existsSync(heldGitDir)) return { ...earlier, path };
  const now = existsSync(target.commonDir) ? readBranches(target.commonDir) : undefined;
  const branches: WorktreePlace['branches'] = {};
  for (const [branch, tip] of Object.entries(tips)) {
    const first = earlier?.branches[branch] ?? branch;
    const found = now?.get(first);
    const isIntact = !now || (found?.tip === tip && found.worktree === '');
    const wanted = found && branch === target.branches.at(-1) ? `agent/${name}` : first;
    branches[branch] = isIntact ? first : freeBranchName(target.commonDir, wanted, Object.values(branches));
  }
  return { path, gitDir: freeName(target.gitDir, isTaken), branches };
}

export function targetAt({ target }: TrashedWorktree, { path, gitDir, branches }: WorktreePlace): Target {
  return { ...target, path, gitDir, branches: target.branches.map((name) => branches[name] ?? name) };
}

function returnBranches(agent: AgentPaths, target: Target, { tips }: TrashedWorktree, place: WorktreePlace): void {
  const existing = readBranches(target.commonDir);
  for (const [name, tip] of Object.entries(tips)) {
    const now = place.branches[name] ?? name;
    if (existing.has(now)) continue;
    returnObjects(agent, target, [tip]);
    if (reviveObjects(agent, target, tip)) setRef(target.commonDir, `refs/heads/${now}`, tip);
  }
}

/** A HEAD that names nothing would make the user's `git gc` fail. Returns a warning if it had to be moved. */
function mendHead({ path, commonDir }: Target, tip: string | undefined): string[] {
  if (hasObject(path, 'HEAD^{tree}')) return [];
  const { head } = readHead(commonDir);
  // A branch that never had a commit is no fault.
  if (!head || (!tip && headRef(path))) return [];
  setRef(path, 'HEAD', head);
  return [
    `The repo no longer has the commit that ${path} was on, so it is on ${head.slice(0, 7)}. Its files are as they were.`,
  ];
}

/** Returns what could not come back. */
function returnGitState(
  agent: AgentPaths,
  target: Target,
  { branch, tips }: TrashedWorktree,
  place: WorktreePlace,
): string[] {
  const now = branch && (place.branches[branch] ?? branch);
  if (now && headRef(target.path) !== `refs/heads/${now}`) attachHead(target.path, now);
  const unstaged = returnWorktreeObjects(agent, target);
  const warnings = mendHead(target, tips[branch ?? '']);
  refreshIndex(target.path);
  releaseWorktreeObjects(agent, target);
  if (unstaged.length)
    warnings.push(`The repo no longer has what was staged for ${listSome(unstaged)}. The files are as they were.`);
  return warnings;
}

/** The item is about to be deleted, and a git folder can hold the only copy of a submodule's commits. Returns where it is. */
function setAside(agent: AgentPaths, heldGitDir: string): string {
  if (!existsSync(heldGitDir)) return '';
  const path = freeName(join(agent.file('git-folders'), basename(heldGitDir)), existsSync);
  moveFolder(heldGitDir, path);
  return ` Its git folder, with its index and its submodules' commits, is kept in ${path}.`;
}

/** Returns what could not come back. Running it twice does no harm. */
export function untrashWorktree(
  agent: AgentPaths,
  trashed: TrashedWorktree,
  heldGitDir: string,
  place: WorktreePlace,
): string[] {
  const target = targetAt(trashed, place);
  const { path, gitDir, commonDir, project } = target;
  if (existsSync(trashed.heldAt)) moveFolder(trashed.heldAt, path);
  remove(partOf(trashed.heldAt));
  if (!existsSync(commonDir)) return [`The repo of ${path} is gone from ${commonDir}.${setAside(agent, heldGitDir)}`];
  relinkInnerWorktrees(commonDir, trashed.heldAt, path);
  returnBranches(agent, target, trashed, place);
  if (existsSync(heldGitDir)) moveFolder(heldGitDir, gitDir);
  if (!existsSync(path) || !existsSync(gitDir)) return [`The worktree ${path} was deleted. A rollback makes it again.`];
  relinkWorktree(target);
  const warnings = existsSync(project)
    ? []
    : [`It lands into ${project}, which is gone. Bring that back before you merge.`];
  try {
    return [...warnings, ...returnGitState(agent, target, trashed, place)];
  } catch (error) {
    // Its files are back, and a move that could never end would be in the way of every command.
    logError(`bringing back git's state in ${path}`, error);
    return [...warnings, `git's state in ${path} may not be whole, so run \`git fsck\` there: ${messageOf(error)}`];
  }
}
