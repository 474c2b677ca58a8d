import { acquire } from '../../data/os/lock';
import type { AgentPaths } from '../../data/store/paths';
import { Refusal } from '../../domain/refusal';
import { makeHome } from '../record/recording';

/** Long enough to outlast a process that only looks whether the lock is taken. */
const PROBE_MS = 30;

/** Takes the agent's action lock and returns its release, or null while another action holds it. */
export function tryActionLock(agent: AgentPaths): (() => void) | null {
  makeHome(agent);
  return acquire(agent.file('action.lock'), PROBE_MS);
}

/** One action at a time on an agent. A second one is told, and not queued: its plan would be out of date. */
export async function exclusively<T>(agent: AgentPaths, work: () => T | Promise<T>): Promise<T> {
  const release = tryActionLock(agent);
  if (!release) {
    const message = `Another action is at work on ${agent.name}. Nothing was changed.`;
    throw new Refusal('busy', message, 'Try again when it is done.');
  }
  try {
    return await work();
  } finally {
    release();
  }
}
