import { type AgentSpec, AgentSpecSchema, SHADOW_GIT_HARNESS } from '../../domain/agent';
import { readDocument, readIfSound } from '../os/documents';
import { readSavedState } from './agent-state';
import { readOlderState } from './migrate/agent-state';
import type { AgentPaths } from './paths';

/** agent.json, unless it is missing or damaged. */
export function readSpecFile(agent: AgentPaths): AgentSpec | undefined {
  return readIfSound(agent.file('agent.json'), AgentSpecSchema);
}

/** Falls back on the copy in the saved state. A damaged spec with no copy is refused: nothing else names its targets. */
export function readSpec(agent: AgentPaths): AgentSpec | undefined {
  return (
    readSpecFile(agent) ??
    (readSavedState(agent) ?? readOlderState(agent))?.spec ??
    readDocument(agent.file('agent.json'), AgentSpecSchema)
  );
}

/** An agent of pi-shadow-git has no id until we first record it. */
export function agentIdOf(agent: AgentPaths, spec = readSpec(agent)): string {
  return spec?.id ?? `folder ${agent.name}`;
}

/** The spec of an agent that nobody described: one of pi-shadow-git, or one about to be registered. */
export function plainSpec(agent: AgentPaths): AgentSpec {
  const id = crypto.randomUUID();
  return {
    version: 1,
    id,
    harness: SHADOW_GIT_HARNESS,
    args: [],
    headless: false,
    cwd: agent.dir,
    targets: [],
    limits: {},
  };
}
