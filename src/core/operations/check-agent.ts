import { existsSync } from 'node:fs';
import { logError } from '../../data/os/debug-log';
import { isAlive, refOf } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { readAgentChecks, updateAgentChecks } from '../../data/store/checks';
import { configOrDefaults } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import { commandsOf, type Suite } from '../../domain/check';
import type { Checkpoint, Point } from '../../domain/checkpoint';
import { errorCode, Refusal } from '../../domain/refusal';
import { type Checked, checkTree } from '../checks/check-tree';
import type { CheckContext } from '../checks/scratch-copy';
import { suiteOf } from '../checks/suite';
import { CheckHistory, renewLatestCheck } from './check-history';
import { requireCheckpoint, requireCheckpoints } from './points';

export interface AgentCheck {
  agent: AgentPaths;
  /** By default, its newest checkpoint. */
  point?: Point;
  suite: Suite;
  force?: boolean;
}

const CANCEL_POLL_MS = 200;
const CANCEL_WAIT_MS = 15_000;

function cancelled({ name }: AgentPaths): Refusal {
  return new Refusal('cancelled', `The check of ${name} was cancelled.`, '');
}

function isWanted(agent: AgentPaths, id: string): boolean {
  try {
    return existsSync(agent.dir) && !readAgentChecks(agent).running.some((run) => run.id === id && run.isCancelled);
  } catch (error) {
    logError('looking whether a check was cancelled', error);
    return true;
  }
}

/** While `work` runs, `status` shows the agent's check as running, and `cancelChecks` can end it. */
export async function whileChecking<T>(
  agent: AgentPaths,
  turn: number | null,
  context: CheckContext,
  work: (context: CheckContext) => Promise<T>,
  id: string = crypto.randomUUID(),
): Promise<T> {
  updateAgentChecks(agent, ({ running }) => {
    if (!running.some((run) => run.id === id))
      running.push({ id, process: refOf(process.pid), turn, isCancelled: false });
  });
  const controller = new AbortController();
  const poll = setInterval(() => isWanted(agent, id) || controller.abort(cancelled(agent)), CANCEL_POLL_MS);
  const stop = AbortSignal.any([controller.signal, context.stop ?? []].flat());
  try {
    return await work({ ...context, stop });
  } finally {
    clearInterval(poll);
    updateAgentChecks(agent, (checks) => {
      checks.running = checks.running.filter((run) => run.id !== id);
    });
  }
}

export async function checkCheckpoint(
  history: CheckHistory,
  checkpoint: Checkpoint,
  { suite, force }: Pick<AgentCheck, 'suite' | 'force'>,
  context: CheckContext,
): Promise<Checked> {
  const { agent } = history;
  const check = { ...history.candidate(checkpoint), filedAs: history.filesId(checkpoint), suite, force };
  const checked = await checkTree(check, context);
  // A command that is tried once does not take the place of the config's checks on the card.
  renewLatestCheck(agent, commandsOf(configOrDefaults(agent.root).checks).length ? undefined : suite);
  return checked;
}

/** Checks one of an agent's checkpoints in the scratch copy. The agent is not disturbed. */
export async function checkAgent(
  request: AgentCheck,
  context: CheckContext,
): Promise<Checked & { checkpoint: Checkpoint }> {
  const { agent, point } = request;
  requireCheckpoints(agent);
  const history = new CheckHistory(agent);
  const newest = point === undefined ? history.ledger.at(-1) : undefined;
  const checkpoint = newest ?? requireCheckpoint(agent, history.ledger, point ?? null);
  const check = (within: CheckContext): Promise<Checked> => checkCheckpoint(history, checkpoint, request, within);
  return { ...(await whileChecking(agent, checkpoint.turn, context, check)), checkpoint };
}

/** The check that `startAutoCheck` noted as `id`. Nobody reads its errors, so one that cannot run shows as failed. */
export async function runAutoCheck(agent: AgentPaths, id: string, context: CheckContext): Promise<void> {
  const suite = suiteOf(configOrDefaults(agent.root), agent);
  const history = new CheckHistory(agent);
  const run = readAgentChecks(agent).running.find((each) => each.id === id);
  const checkpoint = history.ledger.findLast(({ turn, kind }) => turn === run?.turn && kind !== 'prompt');
  if (!checkpoint || run?.isCancelled) return;
  try {
    await whileChecking(
      agent,
      checkpoint.turn,
      context,
      (within) => checkCheckpoint(history, checkpoint, { suite }, within),
      id,
    );
  } catch (error) {
    if (errorCode(error) === 'cancelled' || context.stop?.aborted) return;
    logError(`checking ${agent.name}`, error);
    updateAgentChecks(agent, (checks) => {
      checks.latest = { passed: false, turn: checkpoint.turn, commands: suite.commands };
    });
  }
}

/** Ends the agent's checks, queued or under way. Returns how many there were. */
export async function cancelChecks(agent: AgentPaths): Promise<number> {
  const ids = new Set<string>();
  updateAgentChecks(agent, ({ running }) => {
    for (const run of running) {
      run.isCancelled = true;
      ids.add(run.id);
    }
  });
  const haveEnded = (): boolean =>
    !readAgentChecks(agent).running.some((run) => ids.has(run.id) && isAlive(run.process));
  if (await waitUntil(haveEnded, CANCEL_WAIT_MS)) return ids.size;
  throw new Refusal(
    'still_running',
    `A check of ${agent.name} has not ended yet.`,
    'It was told to. Look again in a moment.',
  );
}
