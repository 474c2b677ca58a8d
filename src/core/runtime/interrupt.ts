import { inspectProcess, isAlive, killProcessTree } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { type AgentState, isFree, isStill } from '../../domain/agent-state';
import { Refusal } from '../../domain/refusal';
import { viewAgent } from '../fleet/agent-reader';
import { readState } from '../fleet/state';
import type { PastConversation } from '../harness/conversation';
import type { Harness } from '../harness/harness';
import { beginRewind, finishRewind } from '../record/intents';
import { type Recording, withRecording } from '../record/recording';
import { requireOwnProcess } from './reach';
import { processesOf } from './work-folders';

/**
 * How an agent is brought to rest: `end` its processes, which a supervisor launches again; `steer` a harness
 * that was started by hand through our code inside it; or `leave` an idle one alone.
 */
export type Interruption = 'end' | 'steer' | 'leave';

const ANSWER_MS = 15_000;

function cannotInterrupt({ name }: AgentPaths, why: string): Refusal {
  return new Refusal(
    'cannot_interrupt',
    `${name} ${why}. Nothing was changed.`,
    `Run \`mission-control stop ${name}\` first.`,
  );
}

/** Refuses an agent that we cannot bring to rest. */
export function interruptionOf(
  agent: LoadedAgent,
  harness: Harness | undefined,
  conversation: PastConversation | null,
): Interruption {
  const state = readState(agent);
  if (!agent.storedSpec) {
    const { alive, status } = viewAgent(agent);
    if (alive || status === 'running')
      throw cannotInterrupt(agent, 'is running under pi-shadow-git, which we cannot interrupt');
    return 'leave';
  }
  const isRunning = isAlive(state.process);
  if (!harness) {
    if (state.turn.stage === 'open' && (isRunning || !state.process))
      throw cannotInterrupt(agent, 'is in the middle of a turn, and we cannot interrupt it');
    return 'leave';
  }
  if (!isFree(state) || conversation) requireOwnProcess(agent, state);
  if (!isRunning && !isAlive(state.server)) return 'end';
  if (isFree(state) && !conversation) return 'leave';
  if (state.launch.ours) return 'end';
  if (!harness.rewindsItself)
    throw cannotInterrupt(agent, 'was started by hand, so we cannot interrupt it and start it again');
  const fileOf = (place: AgentState['conversation']): string | undefined => place?.origin ?? place?.file;
  if (conversation?.place && fileOf(conversation.place) !== fileOf(state.conversation)) {
    throw cannotInterrupt(agent, 'was started by hand, and is in another session by now');
  }
  return 'steer';
}

async function interrupt(agent: AgentPaths, how: Interruption, { spec, state }: Recording): Promise<boolean> {
  const ending = { ...processesOf(agent, spec, state), graceMs: 1500 };
  if (how === 'end') {
    const isRecorded = (): boolean => !readState(agent).process || !isAlive(state.supervisor);
    return (await killProcessTree(ending)) && waitUntil(isRecorded, ANSWER_MS);
  }
  if (!(await waitUntil(() => isStill(readState(agent)) || !isAlive(state.process), ANSWER_MS))) return false;
  // Its tools have process groups of their own. What shares the harness's group is the harness.
  const group = state.process && inspectProcess(state.process.pid)?.group;
  return killProcessTree({ ...ending, spare: (info) => info.group === group });
}

/** Runs `work` while the agent can write nothing. The caller holds the agent's action lock. */
export async function withAgentInterrupted<T>(
  agent: AgentPaths,
  how: Interruption,
  work: (recording: Recording) => T,
): Promise<T> {
  if (how === 'leave') {
    return withRecording(agent, (recording) => {
      const { state } = recording;
      if (isAlive(state.server ?? state.process) && state.turn.stage === 'open')
        throw new Refusal('busy', `${agent.name} has just begun a turn.`, 'Try again.');
      return work(recording);
    });
  }
  let isEnding = false;
  const before = withRecording(agent, (recording) => {
    const { state } = recording;
    isEnding = how === 'end' && isAlive(state.process);
    beginRewind(recording, isEnding);
    return recording;
  });
  try {
    if (!(await interrupt(agent, how, before))) throw cannotInterrupt(agent, 'did not come to rest');
    const result = withRecording(agent, work);
    isEnding = false;
    return result;
  } finally {
    withRecording(agent, (recording) => finishRewind(recording, isEnding));
  }
}
