import { basename, join } from 'node:path';
import { sortIgnored } from '../../core/checkout/own-files';
import { among } from '../../core/checkout/provided';
import { dependentsFinder } from '../../core/lifecycle/dependents';
import { removeAgent } from '../../core/lifecycle/remove';
import { specOf } from '../../core/record/recording';
import { nulSeparated } from '../../data/git/git';
import { inspectTarget } from '../../data/git/repo';
import { removeWorktree } from '../../data/git/worktrees';
import { linkStatOf, listFolder, moveFolder } from '../../data/os/files';
import { AgentPaths } from '../../data/store/paths';
import { agentNames } from '../../data/store/workspace';
import { runWorktreeName, worktreeFolders } from '../../data/store/worktree-folder';
import { freeName } from '../../domain/names';
import type { Run } from '../../domain/pipeline/run';
import { messageOf } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { runFile } from './store';
import { NOTES, Worktree } from './worktree';

/** What a run leaves in the workspace: its stages' agents, and its worktrees. Its branches always stay. */

export interface Leftovers {
  agents: AgentPaths[];
  worktrees: string[];
}

export function leftoversOf(root: string, run: Run): Leftovers {
  const isOfRun = (name: string): boolean => name.startsWith(`g${run.id}-`) || name.startsWith(`goal-${run.id}`);
  const named = agentNames(root).flatMap((name) => (isOfRun(name) ? new AgentPaths(root, name) : []));
  const worktrees = worktreeFolders(root, run.settings.project).flatMap((folder) =>
    listFolder(folder).flatMap((name) => (name.startsWith(runWorktreeName(run)) ? join(folder, name) : [])),
  );
  return { agents: named.filter((agent) => specOf(agent).run === run.uid), worktrees: [...new Set(worktrees)] };
}

/** A person may have worked in it, and a cancel leaves there what the agent had done. */
function hasOwnWork(root: string, { settings, base }: Run, path: string): boolean {
  const worktree = new Worktree(root, settings.project, basename(path), base);
  const changed = nulSeparated(worktree.git(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']));
  const isProvided = among(worktree.provided());
  const isSetUp = (line: string): boolean => isProvided(line.slice(3));
  return !changed.every(isSetUp) || !worktree.git(['for-each-ref', '--count=1', '--contains', 'HEAD']).text;
}

/** Moves the ignored files that may be the only copy to the run's folder. Returns a sentence on them, if there are any. */
function saveIgnored(root: string, { id, settings, base }: Run, path: string): string[] {
  const isOurs = among([NOTES, ...new Worktree(root, settings.project, basename(path), base).provided()]);
  const own = sortIgnored(path).own.filter((file) => !isOurs(file));
  const folder = freeName(join(runFile(root, id, 'left'), basename(path)), (name) => !!linkStatOf(name));
  for (const file of own.map((each) => each.replace(/\/$/, ''))) moveFolder(join(path, file), join(folder, file));
  return own.length ? [`Files that git ignored in its worktree are now in ${folder}: ${listSome(own, 20)}.`] : [];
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
    if (other) kept.push(`${path} stays, since ${other.agent.name} ${other.how} it.`);
    else if (hasOwnWork(root, run, path)) kept.push(`${path} stays, since it has work that is on no branch.`);
    else {
      saved.push(...saveIgnored(root, run, path));
      removeWorktree(inspectTarget(path));
    }
  }
  return { kept, saved };
}
