import { orLog } from '../../data/os/debug-log';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { allAgents } from '../../data/store/workspace';
import type { AgentSpec } from '../../domain/agent';

export interface KnownAgent {
  agent: AgentPaths;
  spec: AgentSpec;
}

export function agentsWithSpec(root: string): KnownAgent[] {
  return allAgents(root).flatMap((agent) => {
    const spec = orLog(`reading the spec of ${agent.name}`, () => readSpec(agent));
    return spec ? [{ agent, spec }] : [];
  });
}
