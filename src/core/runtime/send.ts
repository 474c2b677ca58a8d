import { isAlive } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import type { Limits } from '../../domain/agent';
import { Refusal } from '../../domain/refusal';
import { readState } from '../fleet/state';
import type { Harness, Harnesses } from '../harness/harness';
import { launchableHarness } from '../harness/lookup';
import { isPaused } from '../record/gate';
import { hasUrgentMessage, queueMessage } from '../record/inbox';
import { specOf, withRecording } from '../record/recording';
import { endRun } from '../record/turns';
import { exclusively } from './action-lock';
import { deliver, ensureListener, prepareDelivery } from './control';
import { withAgentInterrupted } from './interrupt';

const START_MS = 15_000;
const END_MS = 15_000;

/** Ends the agent's process. Its supervisor launches it again on the same conversation, with the message. */
async function relaunchWith(agent: AgentPaths, harness: Harness, text: string): Promise<void> {
  const { ours, prompt: unseen } = readState(agent);
  if (!ours) {
    throw new Refusal(
      'cannot_interrupt',
      `${agent.name} was started by hand, and we cannot interrupt it as it runs now. Nothing was sent.`,
      'Use --now, or interrupt it in its own terminal.',
    );
  }
  await withAgentInterrupted(agent, 'end', (recording) => {
    if (unseen) queueMessage(recording, { ...unseen, urgency: 'now' });
    queueMessage(recording, { text, urgency: 'now' });
    endRun(recording, { interrupted: true });
    ensureListener(recording, harness);
  });
}

/** Ends what the agent is doing, and gives it the message. Returns false if there was nothing to end. */
export function interruptWith(agent: AgentPaths, harnesses: Harnesses, text: string, limits: Limits): Promise<boolean> {
  const harness = launchableHarness(harnesses, agent.name, specOf(agent));
  return exclusively(agent, async () => {
    // A prompt that is on its way would be lost.
    await waitUntil(
      () => {
        const { prompt, betweenPrompts, phase, process, supervisor } = readState(agent);
        return !(prompt && betweenPrompts && phase === 'pending' && isAlive(process ?? supervisor));
      },
      START_MS,
      100,
    );
    const state = readState(agent);
    if (state.betweenPrompts || !isAlive(state.process) || (isPaused(agent) && !state.open)) {
      deliver(agent, harnesses, { text, urgency: 'now' }, limits);
      return false;
    }
    const interrupt = harness.interruption?.(agent, state);
    if (!interrupt) {
      withRecording(agent, (recording) => prepareDelivery(recording, harnesses, limits));
      await relaunchWith(agent, harness, text);
      return true;
    }
    deliver(agent, harnesses, { text, urgency: 'interrupt' }, limits);
    await interrupt();
    const hasEnded = (): boolean => readState(agent).betweenPrompts || !hasUrgentMessage(agent, 'interrupt');
    if (await waitUntil(hasEnded, END_MS, 50)) return true;
    throw new Refusal(
      'not_interrupted',
      `${agent.name} did not come to rest. Your message is first in its queue.`,
      `Look with \`mission-control attach ${agent.name}\`.`,
    );
  });
}
