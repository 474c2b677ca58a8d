import { logError, orLog } from '../../data/os/debug-log';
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
import { GRACE_MS } from '../../data/os/run-command';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { setupTag } from '../../domain/agent';
import { errorCode, type Problem, problemOf, Refusal } from '../../domain/refusal';
import { freshReader, viewAgent } from '../fleet/agent-reader';
import { loadState, readState } from '../fleet/state';
import type { InboxMessage } from '../record/inbox';
import { beginStop, finishStop } from '../record/intents';
import { logDirectly, withRecording } from '../record/recording';
import { stopServer } from './dev/control';
import { requireOwnProcess } from './reach';
import { processesOf, sharedFolders } from './work-folders';

/** Ends the processes of an agent whose record cannot be read or written, by what its log and its spec still tell. */
async function endWithoutRecord(agent: AgentPaths): Promise<boolean> {
  const { process, supervisor } = freshReader(agent).state;
  // First, so that it launches nothing more. Its other children, such as the runner, are not the agent's.
  if (supervisor && isAlive(supervisor)) signal(supervisor.pid, 'SIGKILL');
  return killProcessTree({ tag: tagOf(agent) ?? crypto.randomUUID(), roots: process ? [process] : [] });
}

/** An older build would not see that the agent is being stopped, so its processes go before the record is opened. */
async function endOlderRecorders(agent: AgentPaths): Promise<void> {
  const { state, older } = loadState(agent);
  if (!older.length) return;
  for (const { pid } of older) if (pid !== state.process?.pid) signal(pid, 'SIGKILL');
  await endWithoutRecord(agent);
  await waitUntil(() => !older.some((each) => isAlive(each)), 10_000);
}

/** The tag of an agent's processes, where its spec can be read. */
export function tagOf(agent: AgentPaths): string | undefined {
  return orLog(`reading the spec of ${agent.name}`, () => readSpec(agent)?.id);
}

async function stopAndRecord(agent: AgentPaths): Promise<Stopped & { isGone: boolean }> {
  await endOlderRecorders(agent);
  const { pid } = viewAgent(agent);
  const { spec, state, dropped } = withRecording(agent, (recording) => {
    requireOwnProcess(agent, recording.state);
    return { spec: recording.spec, state: recording.state, dropped: beginStop(recording) };
  });
  const ending = processesOf(agent, spec, state);
  if (pid) ending.roots.push(refOf(pid));
  const isGone = await killProcessTree(ending);
  const hasRetired = await waitUntil(() => !readState(agent).supervisor || !isAlive(state.supervisor), 10_000);
  if (!hasRetired && state.supervisor && inspectProcess(state.supervisor.pid)) signal(state.supervisor.pid, 'SIGKILL');
  withRecording(agent, finishStop);
  return { isGone, dropped, doubtful: findOrphans()(sharedFolders(spec)) };
}

export interface Stopped {
  /** The messages that were waiting for it. */
  dropped: InboxMessage[];
  /** Processes in a shared folder that may be the agent's or a person's, and so were left running. */
  doubtful?: ProcessInfo[];
  /** Why the stop could not be recorded, nor the agent's last work saved. Its processes are gone all the same. */
  unrecorded?: Problem;
}

/** Ends what the `setup` command left running. */
export async function endSetup(agent: AgentPaths): Promise<void> {
  const id = tagOf(agent);
  if (id) await killProcessTree({ tag: setupTag(id), graceMs: GRACE_MS });
}

/** Ends the agent, its server and every process that it or `setup` started, then saves what it left. */
export async function stopAgent(agent: AgentPaths, { keepsSetup = false } = {}): Promise<Stopped> {
  // Where they cannot be listed, refuse before anything is changed.
  allProcesses();
  const stopped = await stopHarness(agent);
  await stopServer(agent);
  if (!keepsSetup) await endSetup(agent);
  return stopped;
}

async function stopHarness(agent: AgentPaths): Promise<Stopped> {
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
