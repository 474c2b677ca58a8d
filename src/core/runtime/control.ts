import { logError } from '../../data/os/debug-log';
import {
  allProcesses,
  findOrphans,
  inspectProcess,
  isAlive,
  killProcessTree,
  type ProcessInfo,
  refOf,
  signal,
} from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { graceOf, type Limits } from '../../domain/agent';
import { errorCode, type Problem, problemOf, Refusal } from '../../domain/refusal';
import { freshReader, viewAgent } from '../fleet/agent-reader';
import { readState } from '../fleet/state';
import type { Harness, Harnesses } from '../harness/harness';
import { launchableHarness, requireInstalled } from '../harness/lookup';
import { isPaused, limitReached } from '../record/gate';
import { type Message, queueMessage } from '../record/inbox';
import { allowTurns, beginStop, finishStop } from '../record/intents';
import { logDirectly, type Recording, withRecording } from '../record/recording';
import { priceBacklog } from '../record/spending';
import { noPrice } from './cost-limit';
import { requireOwnProcess } from './reach';
import { ensureSupervisor } from './supervisor/start';
import { exclusiveFolders, sharedFolders } from './work-folders';

/** Makes sure that something will take the agent's messages: its own harness, or a supervisor. */
export function ensureListener(recording: Recording, harness: Harness): void {
  const { state } = recording;
  const isRunning = isAlive(state.process);
  if (!(isRunning && harness.steersItself && !state.oneShot)) ensureSupervisor(recording);
}

/** Refuses an agent that could not take a message. Otherwise it raises the limits, and lets turns start again. */
export function prepareDelivery(recording: Recording, harnesses: Harnesses, limits: Limits): Harness {
  const { agent, state } = recording;
  const { name } = agent;
  const harness = launchableHarness(harnesses, name, recording.spec);
  requireOwnProcess(agent, state);
  const raised = { ...recording.spec.limits, ...limits };
  const [unpriced] = priceBacklog(recording);
  if (unpriced && raised.maxCost !== undefined) throw noPrice(unpriced);
  const limit = limitReached(raised, state);
  if (limit) throw new Refusal('limit_reached', `${name} has ${limit}.`, 'Send it a higher --max-turns or --max-cost.');
  if (state.intent === 'stop' && isAlive(state.process))
    throw new Refusal('busy', `${name} is being stopped.`, 'Try again in a moment.');
  if (!isAlive(state.process)) requireInstalled(harness);
  if (Object.keys(limits).length) recording.changeSpec({ limits: raised });
  allowTurns(recording);
  return harness;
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
    if (message.cause && (state.awaitsUser || isPaused(agent) || state.intent)) {
      throw new Refusal('not_wakeable', `${name} is waiting for its user.`, 'Send it a message, or resume it.');
    }
    const harness = prepareDelivery(recording, harnesses, limits);
    ensureListener(recording, harness);
    queueMessage(recording, message);
  });
}

/** Ends the processes of an agent whose record cannot be read or written, by what its log and its spec still tell. */
async function endWithoutRecord(agent: AgentPaths): Promise<boolean> {
  const { process, supervisor } = freshReader(agent).activity;
  // First, so that it launches nothing more. Its other children, such as the runner, are not the agent's.
  if (supervisor && isAlive(supervisor)) signal(supervisor.pid, 'SIGKILL');
  return killProcessTree({ tag: tagOf(agent) ?? crypto.randomUUID(), roots: process ? [process] : [], graceMs: 2000 });
}

/** The tag of an agent's processes, where its spec can be read. */
export function tagOf(agent: AgentPaths): string | undefined {
  try {
    return readSpec(agent)?.id;
  } catch (error) {
    logError(`reading the spec of ${agent.name}`, error);
    return undefined;
  }
}

async function stopAndRecord(agent: AgentPaths): Promise<Stopped & { isGone: boolean }> {
  const { pid } = viewAgent(agent);
  const { spec, state, dropped } = withRecording(agent, (recording) => {
    requireOwnProcess(agent, recording.state);
    return { spec: recording.spec, state: recording.state, dropped: beginStop(recording) };
  });
  const roots = [state.process, pid ? refOf(pid) : null].flatMap((root) => root ?? []);
  const isGone = await killProcessTree({
    tag: spec.id,
    roots,
    folders: exclusiveFolders(agent, spec),
    graceMs: graceOf(spec),
  });
  const hasRetired = await waitUntil(() => !readState(agent).supervisor || !isAlive(state.supervisor), 10_000);
  if (!hasRetired && state.supervisor && inspectProcess(state.supervisor.pid)) signal(state.supervisor.pid, 'SIGKILL');
  withRecording(agent, finishStop);
  return { isGone, dropped, doubtful: findOrphans()(sharedFolders(spec)) };
}

export interface Stopped {
  /** The messages that were waiting for it. */
  dropped: Message[];
  /** Processes in a shared folder that may be the agent's or a person's, and so were left running. */
  doubtful?: ProcessInfo[];
  /** Why the stop could not be recorded, nor the agent's last work saved. Its processes are gone all the same. */
  unrecorded?: Problem;
}

/** Ends the agent and every process that it started, then saves what it left. */
export async function stopAgent(agent: AgentPaths): Promise<Stopped> {
  // Where they cannot be listed, refuse before anything is changed.
  allProcesses();
  const { isGone, ...stopped } = await stopAndRecord(agent).catch(async (error) => {
    if (errorCode(error) === 'out_of_reach') throw error;
    logError(`stopping ${agent.name}`, error);
    const isGone = await endWithoutRecord(agent);
    if (errorCode(error) !== 'newer_format') logDirectly(agent, { event: 'stopped', reason: 'user' });
    return { isGone, dropped: [], unrecorded: problemOf(error) };
  });
  if (isGone) return stopped;
  throw new Refusal(
    'still_running',
    `A process of ${agent.name} outlived KILL.`,
    'It may belong to another user: end it as that user.',
  );
}
