import { allBranches } from '../../data/git/branches';
import { readSpecFile } from '../../data/store/spec';
import { trashRows } from '../../data/store/trash-index';
import { allAgents } from '../../data/store/workspace';
import type { Target } from '../../domain/agent';
import { isRunBranch } from '../../domain/names';

export type BranchTest = (name: string) => boolean;

/**
 * Tells the branches that we made in a repo. The name alone does not: a user may well have an `agent/memory`.
 * A removed agent's branch is ours only while it stands where the agent left it.
 */
export function ourBranches(root: string, { project, commonDir, branches }: Target): BranchTest {
  const live = allAgents(root)
    .flatMap((agent) => readSpecFile(agent)?.targets ?? [])
    .flatMap((target) => (target.commonDir === commonDir ? target.branches : []));
  const left = new Set(trashRows(root).flatMap((row) => row.branches));
  const unmoved = allBranches(project).filter(({ name, commit, isLocal }) => isLocal && left.has(`${name} ${commit}`));
  const names = new Set([...branches, ...live, ...unmoved.map(({ name }) => name)]);
  return (name) => names.has(name) || isRunBranch(name);
}
