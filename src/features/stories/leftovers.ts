import { basename, join } from 'node:path';
import { RunWorktree } from '../../core/checkout/run-worktree';
import { dependentsFinder } from '../../core/lifecycle/dependents';
import { removeAgent } from '../../core/lifecycle/remove';
import { tearDownRun } from '../../core/lifecycle/teardown';
import { specOf } from '../../core/record/recording';
import { linkStatOf, listFolder } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import { allAgents } from '../../data/store/workspace';
import { runWorktreeName, worktreeFolders } from '../../data/store/worktree-folder';
import { freeName } from '../../domain/names';
import type { Run } from '../../domain/pipeline/run';
import { messageOf } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { tagOfSlot } from './steps/job';
import { runFile } from './store';

/** What a run leaves in the workspace: its stages' agents, and its worktrees. Its branches always stay. */

export interface Leftovers {
  agents: AgentPaths[];
  worktrees: string[];
}

export function leftoversOf(root: string, run: Run): Leftovers {
  const isOfRun = (name: string): boolean => name.startsWith(`g${run.id}-`) || name.startsWith(`goal-${run.id}`);
  const named = allAgents(root).filter(({ name }) => isOfRun(name));
  const worktrees = worktreeFolders(root, run.settings.project).flatMap((folder) =>
    listFolder(folder).flatMap((name) => (name.startsWith(runWorktreeName(run)) ? join(folder, name) : [])),
  );
  return { agents: named.filter((agent) => specOf(agent).run === run.uid), worktrees: [...new Set(worktrees)] };
}

/** Moves the agents to the trash, and deletes the worktrees. Returns sentences on what stays, and on what was saved. */
export async function removeLeftovers(root: string, run: Run): Promise<{ kept: string[]; saved: string[] }> {
  const { agents, worktrees } = leftoversOf(root, run);
  const [kept, saved]: [string[], string[]] = [[], []];
  for (const agent of agents)
    await removeAgent({ agent, force: false, purge: false }).catch((error) => kept.push(messageOf(error)));
  const findDependents = dependentsFinder(root);
  for (const path of worktrees) {
    const [other] = findDependents([path]);
    const worktree = other ? undefined : new RunWorktree(root, run.settings.project, basename(path), run.base);
    if (!worktree || worktree.hasOwnWork()) {
      kept.push(
        `${path} stays, since ${other ? `${other.agent.name} ${other.how} it` : 'it has work that is on no branch'}.`,
      );
      continue;
    }
    const folder = freeName(join(runFile(root, run.id, 'left'), basename(path)), (name) => !!linkStatOf(name));
    const slot = Number(basename(path).slice(`${runWorktreeName(run)}-`.length));
    saved.push(...(await tearDownRun(root, worktree.target, run.settings.sandbox, tagOfSlot(run, slot))));
    const own = worktree.remove(folder);
    if (own.length) saved.push(`Files that git ignored in its worktree are now in ${folder}: ${listSome(own, 20)}.`);
  }
  return { kept, saved };
}
