import { existsSync } from 'node:fs';
import { isLocked } from '../../data/os/lock';
import { isAlive, signal } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import type { Limits } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { StopReason } from '../../domain/events';
import { formatSpend, plural } from '../../domain/text';
import { type Recording, recordSafely } from './recording';
import { priceBacklog } from './spending';

/** What stands between two turns: a stop, a limit or a pause. */

export function isPaused(agent: AgentPaths): boolean {
  return existsSync(agent.file('pause'));
}

export function limitReached({ maxTurns, maxCost }: Limits, { spent }: AgentState): string | undefined {
  if (maxTurns !== undefined && spent.turns >= maxTurns) return `reached its limit of ${plural(maxTurns, 'turn')}`;
  if (maxCost !== undefined && (spent.cost ?? 0) >= maxCost) return `reached its limit of ${formatSpend(maxCost, 0)}`;
  return undefined;
}

/** A rewind holds the agent only while its action lives, so a killed one cannot hold it for ever. */
export function currentHold(agent: AgentPaths, { hold }: AgentState): 'stop' | 'rewind' | undefined {
  return hold?.for === 'rewind' && !isLocked(agent.file('action.lock')) ? undefined : hold?.for;
}

/** Forgets a rewind whose command was killed. */
export function dropStaleHold(recording: Recording): void {
  if (!currentHold(recording.agent, recording.state)) recording.note({ event: 'rewind_over' });
}

/** Stops the agent from inside its own run, for a limit or a long pause. */
export function halt(recording: Recording, reason: StopReason, message: string): void {
  const { state } = recording;
  recording.note({ event: 'held_for_stop', isLongPause: reason === 'long_pause' });
  recording.emit({ event: 'stopped', reason, message });
  recording.flush();
  if (state.process && isAlive(state.process)) signal(state.process.pid, 'SIGTERM');
}

function gate(recording: Recording, isTurn: boolean): 'go' | 'pause' | 'halt' {
  const { agent, spec, state } = recording;
  dropStaleHold(recording);
  if (state.hold) return 'halt';
  const [unpriced] = priceBacklog(recording);
  const limit = limitReached(isTurn ? spec.limits : { maxCost: spec.limits.maxCost }, state);
  if (limit) halt(recording, 'limit', limit);
  else if (unpriced && spec.limits.maxCost !== undefined)
    halt(recording, 'unpriced', `its model ${unpriced} has no price, so its cost limit cannot be kept`);
  if (state.hold) return 'halt';
  if (!isPaused(agent)) return 'go';
  recording.emit({ event: 'paused' });
  return 'pause';
}

interface Hold {
  /** How long the harness lets us keep it waiting. Past that, its process is ended. */
  maxMs?: number;
  /** The harness no longer waits for us. */
  isAbandoned?: () => boolean;
  /** False for a subagent's step, which the limit on turns does not hold. */
  isTurn?: boolean;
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
  const { maxMs = Number.POSITIVE_INFINITY, isAbandoned = (): boolean => false, isTurn = true } = hold;
  for (;;) {
    const verdict = recordSafely(agent, (recording) => {
      const answer = gate(recording, isTurn);
      if (answer === 'go') begin(recording);
      return answer;
    });
    if (verdict !== 'pause') return verdict !== 'halt';
    if (!(await waitUntil(() => !isPaused(agent) || isAbandoned(), maxMs, 100))) {
      recordSafely(agent, (recording) => {
        halt(recording, 'long_pause', 'its process was ended during a long pause; resume starts it again');
      });
    }
    if (isAbandoned()) return false;
  }
}
