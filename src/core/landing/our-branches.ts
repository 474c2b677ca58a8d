import { AgentPaths } from '../../data/store/paths';
import { readSpecFile } from '../../data/store/spec';
import { agentNames } from '../../data/store/workspace';
import { isRunBranch } from '../../domain/names';
import { listTrash } from '../operations/trash';

export type BranchTest = (name: string) => boolean;

/** Tells the branches that we made in a repo. The name alone does not: a user may well have an `agent/memory`. */
export function ourBranches(root: string, commonDir: string): BranchTest {
  const live = agentNames(root).flatMap((name) => readSpecFile(new AgentPaths(root, name))?.targets ?? []);
  const removed = listTrash(root).flatMap(
    ({ item }) => item.moved?.targets ?? item.worktrees.map(({ target }) => target),
  );
  const here = [...live, ...removed].filter((target) => target.commonDir === commonDir);
  const names = new Set(here.flatMap(({ branches }) => branches));
  return (name) => names.has(name) || isRunBranch(name);
}
