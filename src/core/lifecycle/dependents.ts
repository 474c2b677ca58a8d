import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { agentsWithSpec, knownWorkspaces } from '../../data/store/workspace';
import { isAtOrUnder } from '../../domain/checkpoint';
import { command } from '../../domain/command';
import type { Problem } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { worktreesOf } from '../work/agent-work';

/** An agent that could no longer work or land if a folder went. */
interface Dependent {
  agent: AgentPaths;
  how: 'works in' | 'lands into';
  folder: string;
}

/** Gives a search among the agents of all the user's workspaces, as they are now. */
export function dependentsFinder(root: string): (folders: readonly string[]) => Dependent[] {
  const agents = knownWorkspaces({ root }).flatMap(agentsWithSpec);
  return (folders) =>
    agents.flatMap(({ agent, spec: { targets } }): Dependent[] => {
      const worksIn = folders.find((folder) => targets.some(({ path }) => isAtOrUnder(path, folder)));
      const folder = worksIn ?? folders.find((each) => targets.some(({ project }) => isAtOrUnder(project, each)));
      return folder ? [{ agent, how: worksIn ? 'works in' : 'lands into', folder }] : [];
    });
}

export function foldersOf(agent: LoadedAgent): string[] {
  return [agent.dir, ...worktreesOf(agent).map(({ path }) => path)];
}

/** `along` are the agents that go in the same command. */
export function inUseProblem(agent: LoadedAgent, along: readonly string[] = []): Problem | undefined {
  const { root, name } = agent;
  const stays = ({ agent: other }: Dependent): boolean => other.root !== root || ![name, ...along].includes(other.name);
  const others = dependentsFinder(root)(foldersOf(agent)).filter(stays);
  if (!others.length) return undefined;
  const uses = others.map(({ agent: other, how, folder }) => {
    return `${other.name}${other.root === root ? '' : ` of the workspace ${other.root}`} ${how} ${folder}`;
  });
  const elsewhere = others.find((other) => other.agent.root !== root)?.agent;
  const words = elsewhere
    ? [elsewhere.name, '--workspace', elsewhere.root]
    : [...others.map((other) => other.agent.name), name];
  return {
    code: 'in_use',
    message: `${name} is still needed: ${listSome(uses)}. Nothing was removed.`,
    hint: `Finish that work first. Then \`${command('rm', ...words)}\` removes ${elsewhere ? 'that agent' : 'them together'}.`,
  };
}

/** Each agent comes before those whose worktrees it needs, since its work is compared with them as it goes. */
export function dependentsFirst(agents: readonly AgentPaths[]): AgentPaths[] {
  const [first, second] = agents;
  if (!first || !second) return [...agents];
  const find = dependentsFinder(first.root);
  const [seen, ordered] = [new Set<AgentPaths>(), [] as AgentPaths[]];
  const visit = (agent: AgentPaths): void => {
    if (seen.has(agent)) return;
    seen.add(agent);
    const needing = new Set(find(foldersOf(new LoadedAgent(agent))).map((other) => other.agent.dir));
    for (const other of agents) if (needing.has(other.dir)) visit(other);
    ordered.push(agent);
  };
  for (const agent of agents) visit(agent);
  return ordered;
}
