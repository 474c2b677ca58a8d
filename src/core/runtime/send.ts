import { isAlive } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import type { Limits } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import { describePrompt, type Prompt } from '../../domain/prompt';
import { Refusal } from '../../domain/refusal';
import { viewAgent } from '../fleet/agent-reader';
import { readState } from '../fleet/state';
import type { Harness, Harnesses } from '../harness/harness';
import { launchableHarness, requireInstalled } from '../harness/lookup';
import { isPaused, limitReached } from '../record/gate';
import { hasUrgentMessage, type InboxMessage, queueMessage } from '../record/inbox';
import { noteNextSettings } from '../record/readings';
import { type Recording, specOf, withRecording } from '../record/recording';
import { priceBacklog } from '../record/spending';
import { endRun } from '../record/turns';
import { exclusively } from './action-lock';
import { noPrice } from './cost-limit';
import { withAgentInterrupted } from './interrupt';
import { requireOwnProcess } from './reach';
import { ensureSupervisor } from './supervisor/start';

/** The way of every message into an agent's inbox. */

const START_MS = 15_000;
const END_MS = 15_000;

/** Makes sure that something will take the agent's messages: its own harness, or a supervisor. */
export function ensureListener(recording: Recording, harness: Harness): void {
  const { state } = recording;
  const isRunning = isAlive(state.process);
  if (!(isRunning && harness.steersItself && !state.launch.oneShot)) ensureSupervisor(recording);
}

/** Refuses an agent that could not take a message. Otherwise it raises the limits, and lets turns start again. */
function prepareDelivery(recording: Recording, harnesses: Harnesses, limits: Limits): Harness {
  const { agent, state } = recording;
  const { name } = agent;
  const harness = launchableHarness(harnesses, name, recording.spec);
  requireOwnProcess(agent, state);
  const raised = { ...recording.spec.limits, ...limits };
  const [unpriced] = priceBacklog(recording);
  if (unpriced && raised.maxCost !== undefined) throw noPrice(unpriced);
  const limit = limitReached(raised, state);
  if (limit) throw new Refusal('limit_reached', `${name} has ${limit}.`, 'Send it a higher --max-turns or --max-cost.');
  if (state.hold?.for === 'stop' && isAlive(state.process))
    throw new Refusal('busy', `${name} is being stopped.`, 'Try again in a moment.');
  if (!isAlive(state.process)) requireInstalled(harness);
  if (Object.keys(limits).length) recording.changeSpec({ limits: raised });
  recording.note({ event: 'turns_allowed' });
  return harness;
}

/** An agent that has exited stays so, and has the new mode or model when it next runs. */
function keepSettings(recording: Recording, prompt: Prompt, limits: Limits): void {
  const { agent, spec, state } = recording;
  requireOwnProcess(agent, state);
  const { mode = spec.mode, model = spec.model } = prompt;
  recording.changeSpec({ mode, model, limits: { ...spec.limits, ...limits } });
  noteNextSettings(recording, prompt);
  recording.emit({ event: 'handled', prompt: describePrompt(prompt) });
}

/**
 * Queues a message, and resumes an agent that has exited. One with a `cause` is refused, with the
 * code `not_wakeable`, for an agent that the user has stopped, paused or rolled back.
 */
export function deliver(agent: AgentPaths, harnesses: Harnesses, message: InboxMessage, limits: Limits = {}): void {
  const { name } = agent;
  if (!readSpec(agent) && viewAgent(agent).alive) {
    throw new Refusal(
      'out_of_reach',
      `${name} is running under pi-shadow-git, which takes no messages.`,
      'Type in its terminal.',
    );
  }
  withRecording(agent, (recording) => {
    const { state } = recording;
    if (message.cause && (state.dismissal || isPaused(agent) || state.hold)) {
      throw new Refusal('not_wakeable', `${name} is waiting for its user.`, 'Send it a message, or resume it.');
    }
    if (!message.text && !state.inbox.queued && !isAlive(state.process) && !isAlive(state.supervisor))
      return keepSettings(recording, message, limits);
    const harness = prepareDelivery(recording, harnesses, limits);
    ensureListener(recording, harness);
    queueMessage(recording, message);
  });
}

/** Ends the agent's process. Its supervisor launches it again on the same conversation, with the message. */
async function relaunchWith(agent: AgentPaths, harness: Harness, prompt: Prompt): Promise<void> {
  const { launch, inbox } = readState(agent);
  if (!launch.ours) {
    throw new Refusal(
      'cannot_interrupt',
      `${agent.name} was started by hand, and we cannot interrupt it as it runs now. Nothing was sent.`,
      'Use --now, or interrupt it in its own terminal.',
    );
  }
  await withAgentInterrupted(agent, 'end', (recording) => {
    if (inbox.prompt) queueMessage(recording, { ...inbox.prompt, urgency: 'now' });
    queueMessage(recording, { ...prompt, urgency: 'now' });
    endRun(recording, { interrupted: true });
    ensureListener(recording, harness);
  });
}

function isPromptOnItsWay({ inbox, turn, phase, process, supervisor }: AgentState): boolean {
  return !!inbox.prompt && turn.stage === 'rest' && phase.name === 'pending' && isAlive(process ?? supervisor);
}

/** Ends what the agent is doing, and gives it the message. Returns false if there was nothing to end. */
function interruptWith(agent: AgentPaths, harnesses: Harnesses, prompt: Prompt, limits: Limits): Promise<boolean> {
  const harness = launchableHarness(harnesses, agent.name, specOf(agent));
  return exclusively(agent, async () => {
    // A prompt that is on its way would be lost.
    await waitUntil(() => !isPromptOnItsWay(readState(agent)), START_MS, 100);
    const state = readState(agent);
    if (state.turn.stage === 'rest' || !isAlive(state.process) || (isPaused(agent) && state.turn.stage !== 'open')) {
      deliver(agent, harnesses, { ...prompt, urgency: 'now' }, limits);
      return false;
    }
    const interrupt = harness.interruption?.(agent, state);
    if (!interrupt) {
      withRecording(agent, (recording) => prepareDelivery(recording, harnesses, limits));
      await relaunchWith(agent, harness, prompt);
      return true;
    }
    deliver(agent, harnesses, { ...prompt, urgency: 'interrupt' }, limits);
    await interrupt();
    const hasEnded = (): boolean => readState(agent).turn.stage === 'rest' || !hasUrgentMessage(agent, 'interrupt');
    if (await waitUntil(hasEnded, END_MS, 50)) return true;
    throw new Refusal(
      'not_interrupted',
      `${agent.name} did not come to rest. Your message is first in its queue.`,
      `Look with \`mission-control attach ${agent.name}\`.`,
    );
  });
}

/** Sends a message of the user's. Returns whether it interrupted the agent. */
export async function sendMessage(
  agent: AgentPaths,
  harnesses: Harnesses,
  message: InboxMessage,
  limits: Limits,
): Promise<boolean> {
  if (message.urgency === 'interrupt') return interruptWith(agent, harnesses, message, limits);
  deliver(agent, harnesses, message, limits);
  return false;
}
