import { realPath } from '../../data/os/files';
import type { Ending } from '../../data/os/processes';
import type { AgentPaths } from '../../data/store/paths';
import { type AgentSpec, graceOf, type Target } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';

function isExclusive({ run }: AgentSpec, { owned }: Target): boolean {
  return owned || run !== undefined;
}

/**
 * The folders that no other agent and no person works in. On macOS, a shell that an agent left running is known only
 * by the folder that it works in.
 */
export function exclusiveFolders(agent: AgentPaths, spec: AgentSpec | undefined): string[] {
  const targets = spec?.targets.filter((target) => isExclusive(spec, target)) ?? [];
  return [agent.dir, ...targets.map(({ path }) => path)].map(realPath);
}

export function sharedFolders(spec: AgentSpec): string[] {
  return spec.targets.filter((target) => !isExclusive(spec, target)).map(({ path }) => realPath(path));
}

/** How all of an agent's processes are found, and how long they get to end. */
export function processesOf(agent: AgentPaths, spec: AgentSpec, { process }: AgentState): Ending {
  return {
    tag: spec.id,
    roots: process ? [process] : [],
    folders: exclusiveFolders(agent, spec),
    graceMs: graceOf(spec),
  };
}
