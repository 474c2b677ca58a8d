import { orLog } from '../../data/os/debug-log';
import { startJob } from '../../data/os/jobs';
import { isAlive, refOf } from '../../data/os/processes';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { Refusal } from '../../domain/refusal';
import { stateWatcher } from '../fleet/state';
import { type Recording, recordSafely } from '../record/recording';
import { ensureSupervisor } from './supervisor/start';

/** A harness calls this when its own fields say that a usage limit ended the run, and before it records that end. */
export function reportUsageLimit(recording: Recording, resetsAt: number | undefined): void {
  // A reset that is already past tells nothing.
  recording.emit({ event: 'usage_limit', resetsAt: resetsAt && resetsAt > Date.now() ? resetsAt : undefined });
  // One that was started by hand may have none, and it is the supervisor that obeys `onLimit`.
  if (recording.config.onLimit && isAlive(recording.state.process)) ensureSupervisor(recording);
}

/** Starts the process that has the agent go on: at the reset, or with `harness` at once in that one. */
export function startLimitWatcher(recording: Recording, harness?: string): void {
  const { root, name } = recording.agent;
  const child = startJob('limit-watcher', [root, name, ...(harness ? [harness] : [])]);
  if (!child.pid) throw new Refusal('failed', `Nothing could be started to wait for ${name}.`, 'Try again.');
  recording.note({ event: 'turns_allowed' });
  recording.emit({ event: 'limit_watched', pid: child.pid, pidStart: refOf(child.pid).start, harness });
}

function needsDecision({ limit, limitWatcher, turn, dismissal }: AgentState): boolean {
  return !!limit && !limit.isHandled && turn.stage === 'rest' && !dismissal && !isAlive(limitWatcher);
}

/** Returns whether the config's `onLimit` had something to do. */
function obeyOnLimit(recording: Recording): boolean {
  const { config, spec } = recording;
  // A run decides by itself what follows when one of its agents fails.
  if (!config.onLimit || spec.run || !needsDecision(recording.state)) return false;
  startLimitWatcher(recording, [spec.harness, 'wait'].includes(config.onLimit) ? undefined : config.onLimit);
  return true;
}

/** Takes up a wait that a reboot ended, or that it kept from beginning. Returns whether there was one. */
export function watchLimitAgain(recording: Recording): boolean {
  const { limit, limitWatcher } = recording.state;
  if (!limit || !limitWatcher || isAlive(limitWatcher)) return obeyOnLimit(recording);
  startLimitWatcher(recording);
  return true;
}

/** For a supervisor to call now and then. It does what the config's `onLimit` says, once for each limit. */
export function onLimitFollower(agent: AgentPaths): () => void {
  const currentState = stateWatcher(agent);
  let seenAt: number | undefined;
  return () =>
    orLog(`looking for a usage limit of ${agent.name}`, () => {
      const state = currentState();
      if (!needsDecision(state) || state.limit?.at === seenAt) return;
      seenAt = state.limit?.at;
      recordSafely(agent, obeyOnLimit);
    });
}
