import { realPath } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentSpec, Target } from '../../domain/agent';

/** On macOS, a shell that an agent left running is known only by the folder that it works in. */

function isExclusive({ run }: AgentSpec, { owned }: Target): boolean {
  return owned || run !== undefined;
}

/** The folders that no other agent and no person works in. */
export function exclusiveFolders(agent: AgentPaths, spec: AgentSpec | undefined): string[] {
  const targets = spec?.targets.filter((target) => isExclusive(spec, target)) ?? [];
  return [agent.dir, ...targets.map(({ path }) => path)].map(realPath);
}

export function sharedFolders(spec: AgentSpec): string[] {
  return spec.targets.filter((target) => !isExclusive(spec, target)).map(({ path }) => realPath(path));
}
