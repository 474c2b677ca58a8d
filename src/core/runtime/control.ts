import { remove } from '../../data/os/files';
import { inspectProcess, isAlive, killProcessTree, refOf, signal } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { graceOf, type Limits } from '../../domain/agent';
import { Refusal } from '../../domain/refusal';
import { freshReader, viewAgent } from '../agent/agent-reader';
import { listAs } from '../agent/announce';
import { isPaused, limitReached } from '../agent/gate';
import { clearInbox, type Message, queueMessage } from '../agent/inbox';
import { type Recording, withRecording } from '../agent/recording';
import { readState } from '../agent/state';
import { checkpointNow, cutShort } from '../agent/turns';
import type { Harness, Harnesses } from './harness';
import { launchableHarness, requireInstalled } from './lookup';
import { requireOwnProcess } from './reach';
import { ensureSupervisor } from './supervisor/start';

/** Makes sure that something will take the agent's messages: its own harness, or a supervisor. */
export function ensureListener(recording: Recording, harness: Harness): void {
  const { state } = recording;
  const isRunning = isAlive(state.process);
  if (!(isRunning && harness.steersItself && !state.oneShot)) ensureSupervisor(recording);
}

/**
 * Queues a message, and resumes an agent that has exited. One with a `cause` is refused, with the
 * code `not_wakeable`, for an agent that the user has stopped, paused or rolled back.
 */
export function deliver(agent: AgentPaths, harnesses: Harnesses, message: Message, limits: Limits = {}): void {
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
    const harness = launchableHarness(harnesses, name, recording.spec);
    requireOwnProcess(agent, state);
    if (message.cause && (freshReader(agent).life().awaitsUser || isPaused(agent) || state.intent)) {
      throw new Refusal('not_wakeable', `${name} is waiting for its user.`, 'Send it a message, or resume it.');
    }
    const raised = { ...recording.spec.limits, ...limits };
    const limit = limitReached(raised, state);
    if (limit)
      throw new Refusal('limit_reached', `${name} has ${limit}.`, 'Send it a higher --max-turns or --max-cost.');
    if (state.intent === 'stop' && isAlive(state.process))
      throw new Refusal('busy', `${name} is being stopped.`, 'Try again in a moment.');
    if (!isAlive(state.process)) requireInstalled(harness);
    if (Object.keys(limits).length) recording.changeSpec({ limits: raised });
    if (state.intent === 'stop') state.intent = null;
    state.suspended = false;
    ensureListener(recording, harness);
    queueMessage(recording, message);
  });
}

/** Ends the agent and every process that it started, then saves what it left. */
export async function stopAgent(agent: AgentPaths): Promise<void> {
  const { pid } = viewAgent(agent);
  const { spec, state } = withRecording(agent, (recording) => {
    requireOwnProcess(agent, recording.state);
    recording.state.intent = 'stop';
    recording.state.suspended = false;
    clearInbox(recording);
    recording.log('stopping');
    return recording;
  });
  const roots = [state.process, pid ? refOf(pid) : null].flatMap((root) => root ?? []);
  const isGone = await killProcessTree({ tag: spec.id, roots, graceMs: graceOf(spec) });
  const hasRetired = await waitUntil(() => !readState(agent).supervisor || !isAlive(state.supervisor), 10_000);
  if (!hasRetired && state.supervisor && inspectProcess(state.supervisor.pid)) signal(state.supervisor.pid, 'SIGKILL');
  withRecording(agent, (recording) => {
    if (recording.state.open) cutShort(recording);
    else checkpointNow(recording, { kind: 'stop', subject: 'stop] stopped' }, 'saved');
    Object.assign(recording.state, { process: null, claimed: false, betweenPrompts: true, waiting: false });
    if (isPaused(agent)) recording.log('resumed');
    remove(agent.file('pause'));
    recording.log('stopped');
    listAs(recording, 'done');
  });
  if (isGone) return;
  throw new Refusal(
    'still_running',
    `A process of ${agent.name} outlived KILL.`,
    'It may belong to another user: end it as that user.',
  );
}
