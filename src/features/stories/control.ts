import { existsSync } from 'node:fs';
import { viewAgent } from '../../core/fleet/agent-reader';
import { withRecording } from '../../core/record/recording';
import { priceBacklog } from '../../core/record/spending';
import type { OperationContext } from '../../core/runtime/context';
import { stopAgent } from '../../core/runtime/control';
import { noPrice } from '../../core/runtime/cost-limit';
import { freeBranchName } from '../../data/git/branches';
import { fetchedBranchNames } from '../../data/git/remotes';
import { killProcessTree } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { AgentPaths } from '../../data/store/paths';
import { CHECK_ORDER, type Checks } from '../../domain/check';
import { addCost, RUN_VERSION, type Run, type RunSettings, type StageRecord } from '../../domain/pipeline/run';
import { type Problem, problemOf, Refusal } from '../../domain/refusal';
import { prepareAutomation } from '../automation/access';
import { ensureRunner } from '../automation/runner/presence';
import { openRunGoal } from '../automation/runs';
import { Store } from '../automation/store';
import { moveBranch, newestBranch } from './branches';
import { advance, conclude, hasWork, reopen } from './definition/steps';
import { draftRun, type RunDraft, type RunRequest, remarksOnServer, requireHarnesses } from './draft';
import { addPatterns, readPatterns } from './patterns';
import { publishEnd, publishGoal, taskTitle } from './publish';
import { recommendations } from './retro';
import { agentsOfStep, spendOfAgents } from './steps/agent';
import { tagOfSlot } from './steps/job';
import { isLive, liveIds, markLive, readableRun, requireRun, runIds, saveRun, withRunLock } from './store';

/** How a run is started, cancelled and resumed. */

const REMEMBERED_RUNS = 10;

/** The patterns and recommendations from the last runs on this project. */
function earlierFindings(root: string, { settings }: RunDraft): Pick<Run, 'patterns' | 'recommendations'> {
  const runs = runIds(root)
    .slice(0, REMEMBERED_RUNS)
    .flatMap((id) => readableRun(root, id) ?? []);
  const earlier = runs.filter((run) => run.settings.project === settings.project);
  return {
    patterns: readPatterns(root, settings.project) ?? earlier[0]?.patterns ?? [],
    recommendations: recommendations(earlier.flatMap(({ stories }) => stories)),
  };
}

interface RunPreview {
  draft: RunDraft;
  /** Why it could not start now. */
  blocked: Problem | undefined;
  findings: Pick<Run, 'patterns' | 'recommendations'>;
}

export function previewRun(request: RunRequest, context: OperationContext): RunPreview {
  const draft = draftRun(request, context);
  let blocked: Problem | undefined;
  try {
    if (hasWork(draft)) requireHarnesses(draft.settings, context);
  } catch (error) {
    blocked = problemOf(error);
  }
  return { draft, blocked, findings: earlierFindings(context.root, draft) };
}

function create(root: string, draft: RunDraft): Run {
  const { warnings: _warnings, ...fields } = draft;
  const { project } = draft.settings;
  const findings = earlierFindings(root, draft);
  // An earlier release kept them only in its runs.
  if (!readPatterns(root, project)) addPatterns(root, project, findings.patterns);
  const id = String(openRunGoal(root, draft.title, draft.stories.map(taskTitle)).id);
  // Another workspace, or another machine, may have used this number.
  const names = {
    id,
    uid: crypto.randomUUID(),
    branch: freeBranchName(project, `agent-loop/${id}`, fetchedBranchNames(project)),
  };
  const blank = { lease: 0, errors: 0, endedAt: null, cost: null, stop: null, pushed: null, waitsUntil: null };
  const now = Date.now();
  const start = { version: RUN_VERSION, status: 'active', startedAt: now, head: draft.base, isProbed: false } as const;
  const fresh: Run = {
    ...fields,
    ...names,
    ...blank,
    ...findings,
    ...start,
    stages: [],
    open: [],
    limited: {},
    warnings: [],
  };
  const run = saveRun(root, hasWork(draft) ? advance(fresh, now) : conclude(fresh, now));
  publishGoal(root, run);
  if (run.status === 'active') markLive(root, id);
  moveBranch(run);
  return run;
}

export interface RunWithRemarks {
  run: Run;
  /** Sentences for the user. */
  remarks: string[];
}

/** Starts the drafted run in the background, unless the same stories are under way already. */
export async function startRun(draft: RunDraft, context: OperationContext): Promise<RunWithRemarks> {
  const { root } = context;
  const remarks = hasWork(draft) ? draft.warnings : ['No story is left to build, so no agent was started.'];
  if (hasWork(draft)) {
    requireHarnesses(draft.settings, context);
    remarks.push(...(await remarksOnServer(root, draft.settings.temporal)));
  }
  prepareAutomation(context.workspace);
  const run = withRunLock(root, null, () => {
    const live = liveIds(root).flatMap((id) => readableRun(root, id) ?? []);
    const twin = live.find(({ fingerprint, status }) => fingerprint === draft.fingerprint && status === 'active');
    if (twin) remarks.push(`These stories are under way already, as goal ${twin.id}. It goes on as it was started.`);
    return twin ?? create(root, draft);
  });
  if (run.status === 'active' && !ensureRunner(root))
    remarks.push('It starts once `mission-control runner` is run outside this sandbox.');
  return { run, remarks };
}

/** A record names the last agent of its step. One that was run again, as after a reboot, ends in a further number. */
function agentsOf(root: string, { uid }: Run, last: AgentPaths): AgentPaths[] {
  const all = agentsOfStep(root, uid, last.name.replace(/-\d+$/, ''));
  return all.length ? all : [last];
}

/** Counts the tokens that had no price when their stage ended. Refuses if some still have none. */
export function repriced(root: string, run: Run): Run {
  let { cost } = run;
  const reprice = (record: StageRecord): StageRecord => {
    const agent = record.unpricedTokens && record.agent ? new AgentPaths(root, record.agent) : undefined;
    // It may have been removed, or lie with a worker.
    if (!agent || !existsSync(agent.dir)) return record;
    const agents = agentsOf(root, run, agent);
    const [model] = agents.flatMap((each) => withRecording(each, priceBacklog));
    if (model) throw noPrice(model);
    const found = Math.max(0, (spendOfAgents(agents).cost ?? 0) - (record.cost ?? 0));
    cost = addCost(cost, found);
    return { ...record, cost: addCost(record.cost, found), unpricedTokens: 0 };
  };
  const stages = run.stages.map(reprice);
  const stories = run.stories.map((story) => ({ ...story, stages: story.stages.map(reprice) }));
  return { ...run, stages, stories, cost };
}

const GRACE_MS = 10_000;
const TEMPORAL_MS = 60_000;

function isOpen({ status }: Run): boolean {
  return status === 'active' || status === 'blocked';
}

export async function cancelRun(id: string, context: OperationContext): Promise<RunWithRemarks> {
  const { root, progress } = context;
  requireRun(root, id);
  const before = withRunLock(root, id, () => {
    const run = requireRun(root, id);
    if (isOpen(run))
      publishGoal(root, saveRun(root, conclude({ ...run, status: 'cancelled', stop: null }, Date.now())));
    return run;
  });
  if (!isOpen(before)) return { run: before, remarks: ['It had ended already.'] };
  // A run of version 1 has no open steps saved, and `advance` finds them.
  const open = before.settings.temporal ? [] : advance(before, Date.now()).open;
  const agents = open.flatMap(({ name }) => agentsOfStep(root, before.uid, name));
  const slots = new Set([0, ...before.stories.map(({ slot }) => slot)]);
  progress('Ending its agents and checks');
  await Promise.all([
    ...agents.filter((agent) => viewAgent(agent).status !== 'done').map((agent) => stopAgent(agent)),
    ...[...slots].map((slot) => killProcessTree({ tag: tagOfSlot(before, slot), graceMs: GRACE_MS })),
  ]);
  // Only the run's engine can tell Temporal, and the runner starts one if none is alive.
  if (isLive(root, id)) ensureRunner(root);
  await waitUntil(() => !isLive(root, id), before.settings.temporal ? TEMPORAL_MS : GRACE_MS);
  const run = withRunLock(root, id, () => {
    const current = requireRun(root, id);
    if (current.status === 'active') return current;
    const paid = saveRun(root, { ...current, cost: addCost(current.cost, spendOfAgents(agents).cost) });
    publishEnd(root, paid);
    return paid;
  });
  return { run, remarks: [] };
}

interface ResumeRequest extends Checks {
  maxStories?: number;
  maxCost?: number;
  parallel?: number;
  retrySkipped: boolean;
}

function changedSettings({ checks }: RunSettings, request: ResumeRequest): Partial<RunSettings> {
  const { maxStories, maxCost, parallel } = request;
  const given = CHECK_ORDER.flatMap((check) => (request[check] ? [[check, request[check]]] : []));
  return {
    ...(maxStories && { maxStories }),
    ...(maxCost && { maxCost }),
    ...(parallel && { parallel }),
    ...(given.length && { checks: { ...checks, ...Object.fromEntries(given) } }),
  };
}

export async function resumeRun(
  id: string,
  request: ResumeRequest,
  context: OperationContext,
): Promise<RunWithRemarks> {
  const { root } = context;
  const { retrySkipped } = request;
  const saved = requireRun(root, id).settings;
  const settings = changedSettings(saved, request);
  if (new Store(root).read().goals.items.some((goal) => goal.id === Number(id) && goal.status === 'archived'))
    throw new Refusal('not_a_run', `Goal ${id} is archived.`, 'Start a new run with `mission-control goal run`.');
  const remarks = await remarksOnServer(root, saved.temporal);
  const run = withRunLock(root, id, () => {
    const before = requireRun(root, id);
    const { status, pushed } = before;
    if (status === 'active' && (Object.keys(settings).length || retrySkipped))
      throw new Refusal('busy', `Goal ${id} is under way.`, 'Cancel it first, then resume it with these flags.');
    if ((status === 'satisfied' || (status === 'failed' && !retrySkipped)) && pushed?.ok !== false) {
      remarks.push('It has ended, and nothing is left to resume.');
      if (newestBranch(before).branch !== before.branch) moveBranch(before);
      return before;
    }
    const hasCostLimit = (settings.maxCost ?? saved.maxCost) !== null;
    // Commits that a person added to the branch are built on.
    const reopening = { settings, head: newestBranch(before).tip, retrySkipped, now: Date.now() };
    const after = status === 'active' ? before : reopen(hasCostLimit ? repriced(root, before) : before, reopening);
    requireHarnesses(after.settings, context);
    if (status !== 'active') moveBranch(after);
    markLive(root, id);
    publishGoal(root, saveRun(root, after));
    return after;
  });
  if (run.status === 'active') ensureRunner(root);
  return { run, remarks };
}
