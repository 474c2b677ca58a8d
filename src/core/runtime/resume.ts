import type { AgentPaths } from '../../data/store/paths';
import { whyOutOfReach } from '../../domain/agent';
import type { AgentView } from '../../domain/agent-view';
import { Refusal } from '../../domain/refusal';
import { freshReader } from '../fleet/agent-reader';
import type { Harnesses } from '../harness/harness';
import { launchableHarness, requireInstalled } from '../harness/lookup';
import { hasMessage, queueMessage } from '../record/inbox';
import { endPause } from '../record/intents';
import { withRecording } from '../record/recording';
import { deliver, ensureListener } from './send';
import { ensureSupervisor, nearbyPane } from './supervisor/start';
import { watchLimitAgain } from './usage-limit';

/** Ways to make an agent go on. */

export function resumePaused(agent: AgentPaths, harnesses: Harnesses): void {
  withRecording(agent, (recording) => {
    const { state, spec } = recording;
    const wasSuspended = state.pause === 'suspended';
    endPause(recording);
    if (wasSuspended) {
      recording.note({ event: 'turns_allowed' });
      queueMessage(recording, { text: 'You were paused. Go on where you left off.', cause: 'resume' });
    }
    if (hasMessage(agent)) ensureListener(recording, launchableHarness(harnesses, agent.name, spec));
  });
}

export function resumeCutOff(agent: AgentPaths, { turn, queued }: AgentView, harnesses: Harnesses): void {
  if (turn === null && queued) {
    // It never began, and its first prompt still waits.
    withRecording(agent, (recording) => {
      const harness = launchableHarness(harnesses, agent.name, recording.spec);
      requireInstalled(harness);
      ensureListener(recording, harness);
      recording.emit({ event: 'message_queued', queued });
    });
  } else {
    deliver(agent, harnesses, { text: 'Your process was ended in the middle of your work. Go on where you left off.' });
  }
}

/** Returns whether it had been waiting for a usage limit's reset. If that has passed meanwhile, it goes on at once. */
export function resumeWaiting(agent: AgentPaths, view: AgentView): boolean {
  const mayHaveWaited = view.limit?.cutOff || (view.status === 'error' && !view.alive && hasUndecidedLimit(agent));
  return !!mayHaveWaited && !whyOutOfReach(view) && withRecording(agent, watchLimitAgain);
}

function hasUndecidedLimit(agent: AgentPaths): boolean {
  return freshReader(agent).state.limit?.isHandled === false;
}

/** Opens an agent that has exited in a new pane, on its conversation. It asks the model nothing. */
export function reopen(agent: AgentPaths, harnesses: Harnesses): void {
  withRecording(agent, (recording) => {
    const { spec, state } = recording;
    requireInstalled(launchableHarness(harnesses, agent.name, spec));
    if (!nearbyPane(state.launch.pane))
      throw new Refusal('no_tmux', `There is no tmux to open ${agent.name} in.`, 'Run this inside tmux.');
    recording.note({ event: 'turns_allowed' });
    ensureSupervisor(recording);
    // It counts as alive from now, and not only once its harness has started.
    recording.emit({ event: 'launched' });
  });
}
