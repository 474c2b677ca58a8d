import { existsSync } from 'node:fs';
import { freshReader, viewAgent } from '../../../core/fleet/agent-reader';
import { spawnManaged } from '../../../core/lifecycle/spawn';
import { specOf, withRecording } from '../../../core/record/recording';
import { stopAgent } from '../../../core/runtime/control';
import { exclusiveFolders } from '../../../core/runtime/work-folders';
import { disarmNestedRepos } from '../../../data/git/nested-repos';
import { orLog } from '../../../data/os/debug-log';
import { readEnd } from '../../../data/os/files';
import { killProcessTree } from '../../../data/os/processes';
import { waitUntil } from '../../../data/os/waiting';
import { readTimeline } from '../../../data/store/audit-tail';
import { readConfig } from '../../../data/store/config';
import { AgentPaths } from '../../../data/store/paths';
import { readSpec } from '../../../data/store/spec';
import type { AgentView } from '../../../domain/agent-view';
import { freeName } from '../../../domain/names';
import { addCost, type StepOutcome } from '../../../domain/pipeline/run';
import { Refusal } from '../../../domain/refusal';
import { oneLine } from '../../../domain/text';
import type { Spend } from '../../../domain/usage';
import { afterReset } from '../../../domain/usage-limit';
import type { Job } from './job';

/** The audit log cuts a reply here. */
const LOGGED_REPLY = 4000;
const POLL_MS = 50;
/** A limit must be above 0. This one ends the agent after its turn. */
const LEAST_LIMIT = 1e-8;

export interface StageReply {
  agent: AgentPaths;
  reply: string;
  /** The step's outcome, if the agent did not finish. */
  failure?: Extract<StepOutcome, { is: 'broken' | 'limited' }>;
}

function isTaken(root: string, name: string): boolean {
  return existsSync(new AgentPaths(root, name).repo);
}

/** The agents that were started for one step: its name, then that name with -2, -3 and so on. */
export function agentsOfStep(root: string, uid: string, stem: string): AgentPaths[] {
  const agents: AgentPaths[] = [];
  for (let name = stem; isTaken(root, name); name = `${stem}-${agents.length + 1}`)
    agents.push(new AgentPaths(root, name));
  return agents.filter((agent) => readSpec(agent)?.run === uid);
}

export function spendOfAgents(agents: readonly AgentPaths[]): Pick<Spend, 'cost' | 'unpricedTokens'> {
  const views = agents.map((agent) => viewAgent(agent));
  return {
    cost: views.reduce<number | null>((sum, { cost }) => addCost(sum, cost), null),
    unpricedTokens: views.reduce((sum, { unpricedTokens }) => sum + unpricedTokens, 0),
  };
}

function isAtWork({ alive, status }: AgentView): boolean {
  return alive || status === 'paused';
}

/** An agent that died with its engine, as in a power cut, has no result, so its step is run again. */
export function canBeAdopted(agent: AgentPaths): boolean {
  const view = viewAgent(agent);
  return isAtWork(view) || view.status === 'stopped' || (view.status === 'done' && view.turns > 0);
}

/** What it left running could change the files after they were examined. */
export function endLeftovers(agent: AgentPaths): Promise<boolean> {
  const spec = specOf(agent);
  return killProcessTree({ tag: spec.id, folders: exclusiveFolders(agent, spec) });
}

/** What the step's agents have cost, without the one of this name. */
function costOfStep({ context, step }: Job, without?: string): number {
  const agents = agentsOfStep(context.root, step.run.uid, step.name);
  return spendOfAgents(agents.filter(({ name }) => name !== without)).cost ?? 0;
}

function budgetLeft(job: Job, spent: number): number {
  const budget = job.budget();
  return budget === null ? Number.POSITIVE_INFINITY : (addCost(budget, -spent) ?? 0);
}

function limitFor(job: Job, spent: number): number {
  return Math.min(budgetLeft(job, spent), readConfig(job.context.root).limits.maxCost ?? Number.POSITIVE_INFINITY);
}

/** Tells the engine what the agent has cost, and lowers its own limit by what the other stories spend meanwhile. */
function costKeeper(job: Job, agent: AgentPaths): (view: AgentView) => void {
  if (job.step.budget === null || job.step.run.settings.parallel === 1) return () => undefined;
  const earlier = costOfStep(job, agent.name);
  let known: number | null | undefined;
  return ({ cost }) => {
    job.noteCost?.(earlier + (cost ?? 0));
    if (job.budget() === known) return;
    known = job.budget();
    orLog('setting a limit', () =>
      withRecording(agent, (recording) => {
        const maxCost = Math.max(LEAST_LIMIT, limitFor(job, earlier));
        recording.changeSpec({ limits: { ...recording.spec.limits, maxCost } });
      }),
    );
  };
}

function start(job: Job, prompt: string): string {
  const { context, step, worktree } = job;
  const { uid, settings } = step.run;
  const { root } = context;
  const name = freeName(step.name, (other) => isTaken(root, other));
  const limit = limitFor(job, costOfStep(job));
  if (limit <= 0) throw new Refusal('max_cost', 'The cost limit is reached.', '');
  const request = {
    name,
    prompt,
    harness: step.harness,
    limits: Number.isFinite(limit) ? { maxCost: limit } : {},
    run: uid,
    worktree: worktree.target,
    sandbox: settings.sandbox ?? undefined,
  };
  job.withLease(() => spawnManaged(request, context));
  return name;
}

/** Gives null at the time-out. Time spent in a pause does not count. */
async function finish(job: Job, agent: AgentPaths): Promise<AgentView | null> {
  const { step, stop } = job;
  const keepCost = costKeeper(job, agent);
  const reader = freshReader(agent);
  let view = reader.view(undefined);
  let left = step.run.settings.stageMinutes * 60_000;
  let last = performance.now();
  const isOver = (): boolean => {
    reader.refresh();
    view = reader.view(undefined);
    keepCost(view);
    if (view.status !== 'paused') left -= performance.now() - last;
    last = performance.now();
    return !isAtWork(view) || stop.aborted || left <= 0;
  };
  await waitUntil(isOver, Number.POSITIVE_INFINITY, POLL_MS);
  await (isAtWork(view) ? stopAgent(agent) : endLeftovers(agent));
  // The sandbox's host does this too, unless it was killed.
  if (step.run.settings.sandbox) disarmNestedRepos(job.worktree.path);
  stop.throwIfAborted();
  // Its last lines may have come between the look at the log and the look at the process.
  reader.refresh();
  return isAtWork(view) ? null : reader.view(undefined);
}

function replyOf(agent: AgentPaths): string {
  const reply = readTimeline(agent.audit).turns.at(-1)?.reply ?? '';
  if (reply.length < LOGGED_REPLY) return reply;
  const printed = readEnd(agent.file('output.log'), 262_144);
  const at = printed.lastIndexOf(reply.trim().slice(0, -2));
  // A cut reply is not used, since its missing end could reverse a verdict.
  return at < 0 ? '' : printed.slice(at);
}

function errorOf(job: Job, view: AgentView | null): string | undefined {
  if (!view) return `it ran for over ${job.step.run.settings.stageMinutes} minutes`;
  const { name, status, detail } = view;
  if (!view.recording) {
    const hint = 'Turn recording on again with `mission-control killswitch --all --release`.';
    throw new Refusal('not_recording', `The answer of ${name} is unknown, since its recording is off.`, hint);
  }
  if (status !== 'stopped') return status === 'done' ? undefined : oneLine(detail || status);
  if (budgetLeft(job, costOfStep(job)) <= 0) throw new Refusal('max_cost', `${name} ${detail}.`, '');
  if (view.stopReason === 'limit') return `it ${detail}`;
  throw new Refusal('stage_stopped', `${name} was stopped${detail && `: ${detail}`}.`, 'No attempt was spent on it.');
}

/** Starts or adopts the step's agent, and waits for its reply. `prompt` is called only if one is started. */
export async function ask(job: Job, prompt: () => string): Promise<StageReply> {
  const agent = new AgentPaths(job.context.root, job.adopted ?? start(job, prompt()));
  const view = await finish(job, agent);
  if (view?.limit) {
    const { resetsAt } = view.limit;
    return { agent, reply: '', failure: { is: 'limited', until: resetsAt && afterReset(resetsAt) } };
  }
  const error = errorOf(job, view);
  const reason = `${agent.name} (${job.step.harness}) failed: ${error}`;
  return { agent, reply: replyOf(agent), failure: error ? { is: 'broken', reason } : undefined };
}
