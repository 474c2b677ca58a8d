import { type AgentSpec, AgentSpecSchema } from '../../domain/agent';
import { readDocument, readIfSound } from '../os/documents';
import { readSavedState } from './agent-state';
import type { AgentPaths } from './paths';

/** agent.json, unless it is missing or damaged. */
export function readSpecFile(agent: AgentPaths): AgentSpec | undefined {
  return readIfSound(agent.file('agent.json'), AgentSpecSchema);
}

/** Falls back on the copy in agent-state.json. A damaged spec with no copy is refused: nothing else names its targets. */
export function readSpec(agent: AgentPaths): AgentSpec | undefined {
  return readSpecFile(agent) ?? readSavedState(agent)?.spec ?? readDocument(agent.file('agent.json'), AgentSpecSchema);
}

/** An agent of pi-shadow-git has no id until we first record it. */
export function agentIdOf(agent: AgentPaths): string {
  return readSpec(agent)?.id ?? `folder ${agent.name}`;
}
