import { setTimeout as delay } from 'node:timers/promises';
import { logError } from '../../../data/os/debug-log';
import { killProcessTree } from '../../../data/os/processes';
import type { AgentPaths } from '../../../data/store/paths';
import { type AgentState, isFree } from '../../../domain/agent-state';
import type { Prompt } from '../../../domain/prompt';
import { readState, stateWatcher } from '../../fleet/state';
import type { Delivery, Harness } from '../../harness/harness';
import { currentHold, isPaused } from '../../record/gate';
import { hasMessage, takeMessage } from '../../record/inbox';
import { recordSafely, specOf } from '../../record/recording';
import { askPerson, noteAnswer } from '../../record/turns';
import { processesOf } from '../work-folders';
import { visibleQuestion } from './output';

const TICK_MS = 200;
const STUCK_MS = { pane: 4000, headless: 20_000 };

export function endProcesses(agent: AgentPaths, state: AgentState): Promise<boolean> {
  return killProcessTree(processesOf(agent, specOf(agent), state));
}

/** If a prompt has not started and the screen stays the same, the status is `waiting`: it shows a dialog or a draft. */
function stallWatcher(agent: AgentPaths): (state: AgentState) => void {
  let seen = { text: '', since: 0, asked: false };
  return (state) => {
    const hasUnstartedPrompt =
      state.turn.stage === 'rest' && (state.inbox.prompt !== null || (!state.launch.oneShot && hasMessage(agent)));
    // A headless compaction prints nothing for as long as it takes.
    const isInCommand = state.launch.oneShot && state.inbox.prompt?.isCommand && state.process?.claimed;
    const text = hasUnstartedPrompt && !isInCommand ? visibleQuestion(agent, state) : '';
    if (text !== seen.text) {
      if (seen.asked && hasUnstartedPrompt) recordSafely(agent, noteAnswer);
      seen = { text, since: Date.now(), asked: false };
    }
    const isStuck = Date.now() - seen.since >= STUCK_MS[state.launch.oneShot ? 'headless' : 'pane'];
    if (!text || !isStuck || seen.asked || state.phase.name === 'waiting') return;
    seen.asked = true;
    recordSafely(agent, (recording) => recording.state.turn.stage === 'open' || askPerson(recording, text));
  };
}

async function deliverMessage(
  agent: AgentPaths,
  harness: Harness,
  state: AgentState,
  restart: Delivery['restart'],
): Promise<void> {
  if (!state.launch.pane || state.launch.oneShot || !isFree(state) || !hasMessage(agent)) return;
  const isDue = ({ inbox, hold }: AgentState): boolean => inbox.prompt !== null && !hold && !isPaused(agent);
  const take = (): Prompt | undefined =>
    recordSafely(agent, (recording) => (isFree(recording.state) ? takeMessage(recording) : undefined));
  await harness.deliver?.({
    agent,
    state,
    pane: state.launch.pane,
    take,
    restart,
    hasArrived: () => !isDue(readState(agent)),
  });
}

/** Looks after a running harness until it has exited. Gives true if it was ended in order to be launched again. */
export async function watchProcess(agent: AgentPaths, harness: Harness, exit: Promise<unknown>): Promise<boolean> {
  const hasExited = new AbortController();
  void exit.then(() => hasExited.abort());
  const currentState = stateWatcher(agent);
  const watchForStall = stallWatcher(agent);
  let isRestart = false;
  const restart = async (): Promise<void> => {
    isRestart = true;
    await endProcesses(agent, currentState());
    await exit;
  };
  while (await delay(TICK_MS, true, { signal: hasExited.signal }).catch(() => false)) {
    try {
      const state = currentState();
      if (currentHold(agent, state) === 'stop') await endProcesses(agent, state);
      await harness.watch?.(agent, state);
      await deliverMessage(agent, harness, currentState(), restart);
      watchForStall(state);
    } catch (error) {
      // The agent's folder is unreadable or gone. The agent goes on, and so does this watch.
      logError(`watching ${agent.name}`, error);
    }
  }
  if (harness.afterExit) recordSafely(agent, harness.afterExit);
  return isRestart;
}
