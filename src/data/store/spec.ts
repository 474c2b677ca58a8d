import { type AgentSpec, AgentSpecSchema } from '../../domain/agent';
import { readDocument } from './documents';
import type { AgentPaths } from './paths';

export function readSpec(agent: AgentPaths): AgentSpec | undefined {
  return readDocument(agent.file('agent.json'), AgentSpecSchema);
}
