import { writeFileSync } from 'node:fs';
import { remove } from '../../data/os/files';
import type { Pane } from '../../data/os/tmux';
import type { ProcessRef } from '../../domain/process';
import { currentIntent, isPaused } from './gate';
import { clearInbox, type Message } from './inbox';
import { forgetQuestions } from './questions';
import type { Recording } from './recording';
import { countUnendedReply } from './spending';
import { checkpointNow, cutShort } from './turns';
import { update } from './update';

/** How a stop, a pause, a rewind and a supervisor change an agent's record. core/runtime does the rest. */

/** No further turn may start. Returns the messages that were waiting, which are dropped. */
export function beginStop(recording: Recording): Message[] {
  update(recording, { intent: 'stop', suspended: false });
  const dropped = clearInbox(recording);
  recording.emit({ event: 'stopping' });
  return dropped;
}

/** Once its processes are gone: saves what it left. */
export function finishStop(recording: Recording): void {
  if (recording.state.open) cutShort(recording);
  else checkpointNow(recording, { kind: 'stop', subject: 'stop] stopped' }, 'saved');
  update(recording, { process: null, claimed: false, betweenPrompts: true, waiting: false });
  if (isPaused(recording.agent)) endPause(recording);
  recording.emit({ event: 'stopped', reason: 'user' });
}

/** Lets an agent start again after a stop, a limit or a long pause. */
export function allowTurns(recording: Recording): void {
  update(recording, { suspended: false, intent: recording.state.intent === 'rewind' ? 'rewind' : null });
}

export function requestPause(recording: Recording): void {
  if (!isPaused(recording.agent)) recording.emit({ event: 'pause_requested' });
  writeFileSync(recording.agent.file('pause'), '');
}

export function endPause(recording: Recording): void {
  remove(recording.agent.file('pause'));
  recording.emit({ event: 'resumed' });
}

/** Holds the agent for a rollback. `endsProcess` tells that its process is about to be ended, which is then no crash. */
export function beginRewind(recording: Recording, endsProcess: boolean): void {
  update(recording, { intent: 'rewind', still: false });
  if (endsProcess) recording.emit({ event: 'stopping' });
}

/** A harness that steers itself has interrupted its work, and the rollback may write. */
export function noteInterrupted(recording: Recording): void {
  update(recording, { still: true });
}

/** `wasInVain`: its process was ended, and then the rollback failed. */
export function finishRewind(recording: Recording, wasInVain: boolean): void {
  if (wasInVain) {
    cutShort(recording);
    recording.emit({ event: 'stopped', reason: 'rollback', message: 'interrupted for a rollback that did not happen' });
  }
  if (recording.state.intent === 'rewind') update(recording, { intent: null });
}

/** Forgets a rewind whose command was killed. */
export function dropStaleIntent(recording: Recording): void {
  update(recording, { intent: currentIntent(recording.agent, recording.state) });
}

/** `launch` is given when the supervisor is to launch the harness: in that pane, or headless without one. */
export function noteSupervisor(recording: Recording, { pid, start }: ProcessRef, launch?: { pane?: Pane }): void {
  if (launch) update(recording, { pane: launch.pane ?? recording.state.pane, oneShot: !launch.pane, intent: null });
  recording.emit({ event: 'supervised', pid, pidStart: start });
}

/** The supervisor has no terminal, so its further launches are headless. */
export function noteNoTerminal(recording: Recording): void {
  update(recording, { oneShot: true });
}

/** The harness's process has ended. `failure` says why, if it should not have. */
export function noteExit(recording: Recording, exit: { code: number | null; signal?: string }, failure?: string): void {
  // Launching again for the next message would only fail again.
  if (failure !== undefined) clearInbox(recording);
  forgetQuestions(recording);
  countUnendedReply(recording);
  recording.emit({ event: 'exited', ...exit, error: failure });
  if (recording.state.intent) return;
  cutShort(recording);
  update(recording, { betweenPrompts: true });
}
