import { existsSync } from 'node:fs';
import { ancestry } from '../../data/git/authorship';
import { commonAncestors } from '../../data/git/commits';
import { baseTips } from '../../data/git/refs';
import { worktreeHeads } from '../../data/git/worktrees';
import { orLog } from '../../data/os/debug-log';
import type { AgentView } from '../../domain/agent-view';

/** How far agents are behind their bases. It takes a few runs of git for each base, however many agents there are. */

export type Follower = Pick<AgentView, 'project' | 'worktree' | 'targets' | 'base'>;

function reachable(parents: ReadonlyMap<string, string[]>, head: string): Set<string> {
  const reached = new Set(parents.has(head) ? [head] : []);
  for (const commit of reached)
    for (const parent of parents.get(commit) ?? []) if (parents.has(parent)) reached.add(parent);
  return reached;
}

/** For each of `heads`, how many commits of `tip` it lacks. */
function countsBehind(project: string, tip: string, heads: readonly string[]): Map<string, number> {
  const all = [...new Set([tip, ...heads])];
  const parents = all.length > 1 ? ancestry(project, all, commonAncestors(project, all)) : new Map();
  const ofTip = reachable(parents, tip);
  return new Map(
    all.map((head) => [head, ofTip.size - [...reachable(parents, head)].filter((commit) => ofTip.has(commit)).length]),
  );
}

function behindIn(project: string, agents: readonly Follower[]): [Follower, number][] {
  const heads = worktreeHeads(project);
  const headOf = ({ targets }: Follower): string | undefined => heads.get(targets[0] ?? '');
  const tips = baseTips(
    project,
    agents.map(({ base }) => base ?? undefined),
  );
  return [...new Set(tips.map((each) => each?.tip))].flatMap((tip) => {
    const members = agents.filter((agent, at) => tips[at]?.tip === tip && headOf(agent));
    const counts = tip
      ? countsBehind(
          project,
          tip,
          members.flatMap((agent) => headOf(agent) ?? []),
        )
      : undefined;
    return counts ? members.map((agent): [Follower, number] => [agent, counts.get(headOf(agent) ?? '') ?? 0]) : [];
  });
}

/** `behind` is null for an agent with no worktree of its own, and where git cannot tell. */
export function withBehind<View extends Follower>(agents: readonly View[]): (View & { behind: number | null })[] {
  const owners = agents.filter(({ worktree }) => worktree !== null);
  const projects = [...new Set(owners.flatMap(({ project }) => project ?? []))].filter((path) => existsSync(path));
  const count = (project: string): [Follower, number][] =>
    behindIn(
      project,
      owners.filter((agent) => agent.project === project),
    );
  const counts = new Map(projects.flatMap((project) => orLog('counting new commits', () => count(project)) ?? []));
  return agents.map((agent) => ({ ...agent, behind: counts.get(agent) ?? null }));
}
