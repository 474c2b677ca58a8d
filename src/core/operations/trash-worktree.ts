import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { userGit } from '../../data/git/git';
import { readBranches } from '../../data/git/git-state';
import { reviveObjects } from '../../data/git/kept-objects';
import { relinkWorktree } from '../../data/git/relink';
import { readHead } from '../../data/git/repo';
import { findGitDir, freeBranchName, removeWorktree } from '../../data/git/worktrees';
import { linkStatOf, moveFolder } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { TrashedWorktree, WorktreePlace } from '../../data/store/trash';
import type { Target } from '../../domain/agent';
import { freeName } from '../../domain/names';
import { isPresent } from './agent-work';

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
  if (existsSync(target.path)) moveFolder(target.path, heldAt);
  const gitDir = findGitDir(target);
  if (gitDir && !existsSync(heldGitDir)) moveFolder(gitDir, heldGitDir);
  return removeWorktree(target);
}

/** Its old path, git folder and branches where they are free, and else new ones for the agent `name`. */
export function placeFor({ target, tips }: TrashedWorktree, oldName: string, name: string): WorktreePlace {
  const isTaken = (path: string): boolean => linkStatOf(path) !== undefined;
  const folderName = name + basename(target.path).slice(oldName.length);
  const now = existsSync(target.commonDir) ? readBranches(target.commonDir) : undefined;
  const branches: WorktreePlace['branches'] = {};
  for (const [branch, tip] of Object.entries(tips)) {
    const found = now?.get(branch);
    const isIntact = !now || (found?.tip === tip && found.worktree === '');
    const wanted = found && branch === target.branches.at(-1) ? `agent/${name}` : branch;
    const chosen = Object.values(branches);
    branches[branch] = isIntact ? branch : freeBranchName(target.commonDir, wanted, chosen);
  }
  return {
    path: freeName(join(dirname(target.path), folderName), isTaken),
    gitDir: freeName(target.gitDir, isTaken),
    branches,
  };
}

/** Returns the worktree as it is now. Running it twice does no harm. */
export function untrashWorktree(
  agent: AgentPaths,
  trashed: TrashedWorktree,
  heldGitDir: string,
  place: WorktreePlace,
): Target {
  const { target: old, heldAt, branch, tips } = trashed;
  const { path, gitDir, branches } = place;
  const target = { ...old, path, gitDir, branches: old.branches.map((name) => branches[name] ?? name) };
  if (existsSync(heldAt)) moveFolder(heldAt, path);
  if (!existsSync(old.commonDir)) return target;
  if (existsSync(heldGitDir) && !existsSync(gitDir)) moveFolder(heldGitDir, gitDir);
  const existing = readBranches(old.commonDir);
  for (const [name, tip] of Object.entries(tips)) {
    const now = branches[name] ?? name;
    if (!existing.has(now) && reviveObjects(agent, target, tip))
      userGit(old.commonDir)(['update-ref', `refs/heads/${now}`, tip]);
  }
  if (!existsSync(path) || !existsSync(gitDir)) return target;
  relinkWorktree(target);
  if (branch) userGit(path)(['symbolic-ref', 'HEAD', `refs/heads/${branches[branch] ?? branch}`]);
  return target;
}
