import { orLog } from '../../data/os/debug-log';
import { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { agentNames } from '../../data/store/workspace';
import type { AgentSpec } from '../../domain/agent';

export interface KnownAgent {
  agent: AgentPaths;
  spec: AgentSpec;
}

export function agentsWithSpec(root: string): KnownAgent[] {
  return agentNames(root).flatMap((name) => {
    const agent = new AgentPaths(root, name);
    const spec = orLog(`reading the spec of ${name}`, () => readSpec(agent));
    return spec ? [{ agent, spec }] : [];
  });
}
