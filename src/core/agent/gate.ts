import { existsSync } from 'node:fs';
import { isLocked } from '../../data/os/lock';
import { isAlive, signal } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import type { Limits } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import { formatSpend, plural } from '../../domain/text';
import { listAs } from './announce';
import { type Recording, recordSafely } from './recording';

/** What stands between two turns: a stop, a limit or a pause. */

export function isPaused(agent: AgentPaths): boolean {
  return existsSync(agent.file('pause'));
}

export function limitReached({ maxTurns, maxCost }: Limits, { spent }: AgentState): string | undefined {
  if (maxTurns !== undefined && spent.turns >= maxTurns) return `reached its limit of ${plural(maxTurns, 'turn')}`;
  if (maxCost !== undefined && spent.cost >= maxCost) return `reached its limit of ${formatSpend(maxCost, 0)}`;
  return undefined;
}

/** A rewind holds the agent only while its action lives, so a killed one cannot hold it for ever. */
export function currentIntent(agent: AgentPaths, { intent }: AgentState): AgentState['intent'] {
  return intent === 'rewind' && !isLocked(agent.file('action.lock')) ? null : intent;
}

function halt(recording: Recording, reason: string): void {
  const { state } = recording;
  state.intent = 'stop';
  recording.log('stopped', { message: reason });
  listAs(recording, 'done');
  recording.flush();
  if (state.process && isAlive(state.process)) signal(state.process.pid, 'SIGTERM');
}

function gate(recording: Recording): 'go' | 'pause' | 'halt' {
  const { agent, spec, state } = recording;
  state.intent = currentIntent(agent, state);
  if (state.intent) return 'halt';
  const isBlind = spec.limits.maxCost !== undefined && state.spent.unpriced;
  const limit = isBlind ? 'its model has no price, so its cost limit cannot be kept' : limitReached(spec.limits, state);
  // The next message may follow a new price in the config.
  state.spent.unpriced = false;
  if (limit) halt(recording, limit);
  else if (isPaused(agent)) recording.log('paused');
  else return 'go';
  return limit ? 'halt' : 'pause';
}

interface Hold {
  /** How long the harness lets us keep it waiting. Past that, its process is ended. */
  maxMs?: number;
  /** The harness no longer waits for us. */
  isAbandoned?: () => boolean;
}

/**
 * Holds the caller at a turn boundary until `begin` can run. It gives false when no turn may start: the
 * process is then about to be ended, and the caller must keep it waiting. When recording fails, the agent goes on.
 */
export async function passGate(
  agent: AgentPaths,
  begin: (recording: Recording) => void,
  hold: Hold = {},
): Promise<boolean> {
  const { maxMs = Number.POSITIVE_INFINITY, isAbandoned = (): boolean => false } = hold;
  for (;;) {
    const verdict = recordSafely(agent, (recording) => {
      const answer = gate(recording);
      if (answer === 'go') begin(recording);
      return answer;
    });
    if (verdict !== 'pause') return verdict !== 'halt';
    if (!(await waitUntil(() => !isPaused(agent) || isAbandoned(), maxMs, 100))) {
      recordSafely(agent, (recording) => {
        recording.state.suspended = true;
        halt(recording, 'its process was ended during a long pause; resume starts it again');
      });
    }
    if (isAbandoned()) return false;
  }
}
