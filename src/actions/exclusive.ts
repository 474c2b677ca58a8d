import { makeHome } from '../core/agent/recording';
import { finishRestore } from '../core/operations/journal';
import { acquire } from '../data/os/lock';
import type { AgentPaths } from '../data/store/paths';
import { Refusal } from '../domain/refusal';

/** Long enough to outlast a process that only looks whether the lock is taken. */
const PROBE_MS = 30;

/** One action at a time on an agent. A second one is told, and not queued: its plan would be out of date. */
export async function exclusively<T>(agent: AgentPaths, work: () => T | Promise<T>): Promise<T> {
  makeHome(agent);
  const release = acquire(agent.file('action.lock'), PROBE_MS);
  if (!release)
    throw new Refusal(
      'busy',
      `Another action is at work on ${agent.name}. Nothing was changed.`,
      'Try again when it is done.',
    );
  try {
    finishRestore(agent);
    return await work();
  } finally {
    release();
  }
}
