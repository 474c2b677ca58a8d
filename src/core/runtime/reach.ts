import { isAlive } from '../../data/os/processes';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { Refusal } from '../../domain/refusal';

/** A session in a shared daemon has no process of its own that we could hold, end or type into. */
export function requireOwnProcess({ name }: AgentPaths, { server }: AgentState): void {
  if (!isAlive(server)) return;
  throw new Refusal(
    'out_of_reach',
    `${name} is open in a daemon that its harness shares among sessions, so it can only be watched.`,
    'Steer it in its own terminal. For full control use spawn, or start it with no daemon: docs/harnesses.md says how.',
  );
}
