import { existsSync } from 'node:fs';
import { logError } from '../../data/os/debug-log';
import { isAlive } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { command } from '../../domain/command';
import { continuedName } from '../../domain/names';
import { explanationOf, Refusal } from '../../domain/refusal';
import { AFTER_LIMIT, nextTryAt } from '../../domain/usage-limit';
import { readState, stateWatcher } from '../fleet/state';
import { harnessNamed } from '../harness/lookup';
import { isPaused } from '../record/gate';
import { recordSafely, withRecording } from '../record/recording';
import type { OperationContext } from '../runtime/context';
import { deliver } from '../runtime/send';
import { branchAgent } from './branch';
import { restraintOf } from './branch-plan';

/** What the process does that `startLimitWatcher` starts. */

const TICK_MS = 500;
/** How long a headless harness gets to exit, so that its last checkpoint is there. */
const EXIT_MS = 10_000;

function isOurs({ limitWatcher }: AgentState): boolean {
  return limitWatcher?.pid === process.pid;
}

/** It stays until a request has gone through, since the provider may refuse again with a later reset. */
async function goOnAtReset(agent: AgentPaths, { harnesses }: OperationContext): Promise<void> {
  const currentState = stateWatcher(agent);
  const isOver = (): boolean => {
    const state = currentState();
    const { limit } = state;
    if (!isOurs(state)) return true;
    if (!limit) return !isAlive(state.process) && !isAlive(state.supervisor);
    if (Date.now() >= nextTryAt(limit) && !isPaused(agent) && !state.hold)
      deliver(agent, harnesses, { text: AFTER_LIMIT, cause: 'usage limit' });
    return false;
  };
  await waitUntil(isOver, Number.POSITIVE_INFINITY, TICK_MS);
}

async function goOnElsewhere(source: AgentPaths, harness: string, context: OperationContext): Promise<void> {
  const { launch, process: running } = readState(source);
  if (launch.oneShot) await waitUntil(() => !isAlive(running), EXIT_MS);
  const state = readState(source);
  if (!isOurs(state) || !state.limit) return;
  const mode = restraintOf(source);
  if (mode && !harnessNamed(context.harnesses, harness).driving?.modes[mode]) {
    const hint = `\`${command('branch', source.name, 'NAME', '--harness', harness)}\` continues it there all the same.`;
    throw new Refusal('no_such_mode', `It is in ${mode} mode, which ${harness} does not have.`, hint);
  }
  const name = continuedName(source.name, harness, (taken) => existsSync(new AgentPaths(source.root, taken).dir));
  await branchAgent({ source, name, harness, prompt: AFTER_LIMIT }, context);
}

export async function watchLimit(
  agent: AgentPaths,
  harness: string | undefined,
  context: OperationContext,
): Promise<void> {
  // Waits for the lock, which our parent holds until it has recorded us.
  if (!withRecording(agent, ({ state }) => isOurs(state))) return;
  try {
    await (harness ? goOnElsewhere(agent, harness, context) : goOnAtReset(agent, context));
  } catch (error) {
    logError(`going on after the usage limit of ${agent.name}`, error);
    const failed = harness ? `It could not continue in ${harness}` : 'It could not go on after its usage limit';
    recordSafely(agent, (recording) =>
      recording.emit({ event: 'limit_left', error: `${failed}: ${explanationOf(error)}` }),
    );
  }
}
