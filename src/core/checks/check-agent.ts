import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIndex, SPARSE_PATTERNS } from '../../data/git/git-state';
import { isPresent } from '../../data/git/repo';
import { changesBetween } from '../../data/git/trees/compare';
import { previewOf } from '../../data/git/trees/preview';
import { snapshot } from '../../data/git/trees/snapshot';
import { logError, orLog } from '../../data/os/debug-log';
import { duringScratch } from '../../data/os/files';
import { isAlive, refOf } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { readAgentChecks, updateAgentChecks, writeResult } from '../../data/store/checks';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import type { Suite } from '../../domain/check';
import type { Checkpoint, Point } from '../../domain/checkpoint';
import { errorCode, Refusal } from '../../domain/refusal';
import { isUnderWay } from '../../domain/status';
import { viewAgent } from '../fleet/agent-reader';
import { requireCheckpoint, requireCheckpoints } from '../fleet/points';
import { type Checked, checkCandidates, type Trust } from './check-candidate';
import { CheckHistory, idOfStates, renewLatestCheck } from './check-history';
import type { CheckContext } from './copy-pool';
import { candidateOf, type FilesAt } from './state-candidate';
import { usualSuite } from './suite';

export interface AgentCheck {
  agent: LoadedAgent;
  /** By default, its files as they are. In the middle of a turn, its newest checkpoint stands for them. */
  point?: Point;
  suite: Suite;
  trust: Trust;
}

const CANCEL_POLL_MS = 200;
const CANCEL_WAIT_MS = 15_000;

function cancelled({ name }: AgentPaths): Refusal {
  return new Refusal('cancelled', `The check of ${name} was cancelled.`, '');
}

function isWanted(agent: AgentPaths, id: string): boolean {
  if (!existsSync(agent.dir)) return false;
  const checks = orLog('looking whether a check was cancelled', () => readAgentChecks(agent));
  return !checks?.running.some((run) => run.id === id && run.isCancelled);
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

function checkMoments(
  agent: AgentPaths,
  moments: readonly FilesAt[],
  { suite, trust }: Pick<AgentCheck, 'suite' | 'trust'>,
  context: CheckContext,
): Promise<Checked> {
  return duringScratch((scratch) => {
    const candidates = moments.map((moment, at) => candidateOf(agent, moment, join(scratch, String(at))));
    return checkCandidates(candidates, suite, trust, context);
  });
}

export async function checkCheckpoint(
  history: CheckHistory,
  checkpoint: Checkpoint,
  request: Pick<AgentCheck, 'suite' | 'trust'>,
  context: CheckContext,
  moments = history.moments(checkpoint),
): Promise<Checked> {
  const { agent } = history;
  const checked = await checkMoments(agent, moments, request, context);
  // The timeline finds a turn's result by the id of its snapshots.
  const { wasKnown: _wasKnown, ...result } = checked;
  writeResult(agent.root, history.filesId(checkpoint) ?? '', request.suite, result);
  // A command that is tried once does not take the place of the config's checks on the card.
  renewLatestCheck(agent, usualSuite(agent).commands.length ? undefined : request.suite);
  return checked;
}

/** A folder as it is now. Nothing is written to the agent's record. */
function presentMoment({ config }: LoadedAgent, { source: real }: FilesAt, scratch: string): FilesAt {
  const source = previewOf(real, scratch, [real.objects]);
  const state = snapshot(source, config);
  const { target } = real;
  const index: FilesAt['index'] = () => ({
    staged: target ? readIndex(target, state.head).staged : [],
    isSparse: !!target && existsSync(join(target.gitDir, SPARSE_PATTERNS)),
  });
  return { source, state, index };
}

/** Its files may have been edited by hand since `newest`. */
function checkPresent(
  history: CheckHistory,
  newest: Checkpoint,
  request: AgentCheck,
  context: CheckContext,
): Promise<Checked> {
  const { agent, suite } = request;
  return duringScratch(async (scratch) => {
    const earlier = history.moments(newest);
    const moments = earlier.map((moment, at) => presentMoment(agent, moment, join(scratch, String(at))));
    const [[first], [saved]] = [moments, earlier];
    const isAsSaved = first?.source.target
      ? idOfStates(moments.map(({ state }) => state)) === history.filesId(newest)
      : first && saved && !changesBetween(first.source, saved.state, first.state).length;
    if (isAsSaved) return checkCheckpoint(history, newest, request, context, moments);
    const checked = await checkMoments(agent, moments, request, context);
    const configured = usualSuite(agent).commands;
    if (configured.length && configured.join() !== suite.commands.join()) return checked;
    updateAgentChecks(agent, (checks) => {
      checks.latest = { passed: checked.passed, turn: newest.turn, commands: suite.commands };
    });
    return checked;
  });
}

/** Checks an agent's files in prepared copies. The agent is not disturbed. */
export async function checkAgent(
  request: AgentCheck,
  context: CheckContext,
): Promise<Checked & { checkpoint: Checkpoint }> {
  const { agent, point } = request;
  requireCheckpoints(agent);
  const history = new CheckHistory(agent);
  const newest = point === undefined ? history.ledger.at(-1) : undefined;
  const checkpoint = newest ?? requireCheckpoint(agent, history.ledger, point ?? null);
  const isAtRest = (): boolean => {
    const { inTurn, status } = viewAgent(agent);
    return !(inTurn && isUnderWay(status));
  };
  const run = newest && agent.spec.targets.every(isPresent) && isAtRest() ? checkPresent : checkCheckpoint;
  const check = (within: CheckContext): Promise<Checked> => run(history, checkpoint, request, within);
  return { ...(await whileChecking(agent, checkpoint.turn, context, check)), checkpoint };
}

/** The check that `startAutoCheck` noted as `id`. Nobody reads its errors, so one that cannot run shows as failed. */
export async function runAutoCheck(paths: AgentPaths, id: string, context: CheckContext): Promise<void> {
  const agent = new LoadedAgent(paths);
  const suite = usualSuite(agent);
  const history = new CheckHistory(agent);
  const run = readAgentChecks(agent).running.find((each) => each.id === id);
  const checkpoint = history.ledger.findLast(({ turn, kind }) => turn === run?.turn && kind !== 'prompt');
  if (!checkpoint || run?.isCancelled) return;
  const check = (within: CheckContext): Promise<Checked> =>
    checkCheckpoint(history, checkpoint, { suite, trust: 'any' }, within);
  try {
    await whileChecking(agent, checkpoint.turn, context, check, id);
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
