import { existsSync } from 'node:fs';
import { mergeTrees } from '../../data/git/merge/merge-trees';
import { borrowObjects, type ScratchRepo, withScratchRepo } from '../../data/git/merge/scratch';
import { storeCheckout } from '../../data/git/merge/stored-form';
import { headOf } from '../../data/git/repo';
import { targetTree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { parentsOf } from '../../data/os/folder-view';
import { LoadedAgent } from '../../data/store/loaded-agent';
import { allAgents } from '../../data/store/workspace';
import type { Target } from '../../domain/agent';
import type { Change } from '../../domain/checkpoint';
import type { Conflict } from '../../domain/conflict';
import { messageOf } from '../../domain/refusal';
import { agentWork, projectOf, worktreesOf } from '../work/agent-work';
import { earlierMerges } from '../work/merge/preview';
import { trialMerge } from '../work/merge/trial-merge';

interface Forecast {
  conflicts: Conflict[];
  /** Sentences on the agents that could not be compared. */
  warnings: string[];
}

/** The checkout as it would be with some work merged into it. */
interface Landed {
  tree: string;
  changes: Change[];
}

interface Member {
  agent: LoadedAgent;
  worktree: Target;
}

/** Whether git could find a conflict at all: on one path, between a file and a folder, or in a folder that was moved. */
function reachesInto({ changes }: Landed, other: Landed): boolean {
  const paths = new Set(changes.map(({ path }) => path));
  const emptied = new Set(changes.flatMap(({ path, to }) => (to ? [] : parentsOf(path))));
  return other.changes.some(
    ({ path, from }) =>
      paths.has(path) || parentsOf(path).some((folder) => paths.has(folder) || (!from && emptied.has(folder))),
  );
}

function mayConflict(one: Landed, other: Landed): boolean {
  return reachesInto(one, other) || reachesInto(other, one);
}

/**
 * The pairs of `sides` that conflict, each of which is `base` with one piece of work. Sides are merged into one growing
 * tree, and only one that does not fit there is tried against each of the others. So 20 agents that edit one file in
 * different places cost 19 merges, and not 190.
 */
function conflictingPairs<Side extends Landed>(
  repo: ScratchRepo,
  base: string,
  sides: readonly Side[],
): { pair: [Side, Side]; files: string[] }[] {
  const involved = sides.filter((side) => sides.some((other) => other !== side && mayConflict(side, other)));
  const misfits = new Set<Side>();
  let together = base;
  return involved.flatMap((side, at) => {
    const { tree, conflicts } = mergeTrees(repo, { base, ours: together, theirs: side.tree }, 'markers');
    if (conflicts.length) misfits.add(side);
    else together = tree;
    const suspects = involved
      .slice(0, at)
      .filter((other) => (misfits.has(side) || misfits.has(other)) && mayConflict(side, other));
    return suspects.flatMap((other) => {
      const files = mergeTrees(repo, { base, ours: other.tree, theirs: side.tree }, 'markers').conflicts;
      return files.length ? [{ pair: [other, side] as [Side, Side], files }] : [];
    });
  });
}

/** Runs `work`, and turns its failure into a warning. */
function attempt<T>(warnings: string[], what: string, work: () => T[]): T[] {
  try {
    return work();
  } catch (error) {
    logError(`foretelling the conflicts of ${what}`, error);
    warnings.push(`${what} could not be compared: ${messageOf(error)}`);
    return [];
  }
}

function conflictsIn(members: readonly Member[], warnings: string[]): Conflict[] {
  const [first] = members;
  if (!first) return [];
  const target = projectOf(first.worktree);
  const project = target.path;
  const tree = targetTree(first.agent, target);
  return withScratchRepo(tree, target, (repo) => {
    borrowObjects(
      repo,
      members.map(({ agent, worktree }) => targetTree(agent, worktree).objects),
    );
    const { maxFileBytes } = first.agent.config;
    const checkout = storeCheckout(repo, target, { maxFileBytes, excluded: tree.excluded }).tree;
    const { head } = headOf(target);
    const sides = members.flatMap(({ agent, worktree }) =>
      attempt(warnings, agent.name, () => {
        const work = agentWork(agent, repo, worktree, 'drop');
        if (!work.changes.length) return [];
        const trial = { repo, work, earlierMerges: earlierMerges(agent, worktree), inConflict: 'theirs' } as const;
        const { after, changes, conflicts } = trialMerge(trial, checkout, head);
        return [{ name: agent.name, tree: after, changes, files: conflicts }];
      }),
    );
    return [
      ...sides.flatMap(({ name, files }) => (files.length ? { agents: [name], files, project } : [])),
      ...conflictingPairs(repo, checkout, sides).map(({ pair, files }) => ({
        agents: pair.map(({ name }) => name),
        files,
        project,
      })),
    ];
  });
}

/** Merges every agent's files, as they are now, into its checkout and into each other's. It takes no lock and writes nothing. */
export function foretellConflicts(root: string): Forecast {
  const warnings: string[] = [];
  const members = allAgents(root).flatMap((paths) => {
    const agent = new LoadedAgent(paths);
    return attempt(warnings, agent.name, () =>
      existsSync(agent.file('agent.json')) ? worktreesOf(agent).map((worktree) => ({ agent, worktree })) : [],
    );
  });
  const projects = [...new Set(members.map(({ worktree }) => worktree.project))];
  const conflicts = projects.flatMap((project) => {
    const inProject = members.filter(({ worktree }) => worktree.project === project);
    return attempt(warnings, project, () => conflictsIn(inProject, warnings));
  });
  return { conflicts, warnings };
}
