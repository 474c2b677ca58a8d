import {
  type OpenStep,
  type Run,
  type RunSettings,
  type RunStep,
  type Stage,
  type Story,
  storySlug,
} from '../../../domain/pipeline/run';
import type { Problem } from '../../../domain/refusal';
import { listAll } from '../../../domain/text';
import { begunCount, firstReady, landApproved, runningStories, startStories } from './picking';
import { attemptOf, dropping, newWork } from './work';

/** This folder is the whole pipeline as pure functions, with no clock and no I/O. Both engines run it and nothing else. */

function preferredFor({ ladder, reviewer }: RunSettings, stage: Stage, attempt: number): string {
  const implementer = ladder[(attempt - 1) % ladder.length] ?? '';
  if (stage === 'implement') return implementer;
  return reviewer ?? ladder.find((harness) => harness !== implementer) ?? implementer;
}

/** The harnesses that a run starts while none is at a usage limit. Each of them has to edit files, as test writer or as implementer. */
export function harnessesOfRun(settings: RunSettings): string[] {
  const attempts = Array.from({ length: Math.min(settings.maxAttempts, settings.ladder.length) }, (_, at) => at + 1);
  const stages = ['implement', 'tests'] as const;
  return [...new Set(stages.flatMap((stage) => attempts.map((attempt) => preferredFor(settings, stage, attempt))))];
}

/** The harnesses that could take a stage, best first. */
function candidatesFor({ settings }: Run, stage: Stage, attempt: number): string[] {
  return [...new Set([preferredFor(settings, stage, Math.max(1, attempt)), ...settings.ladder])];
}

const AGENT_STAGES: readonly Stage[] = ['plan', 'tests', 'implement', 'review', 'judge'];
const MOST_WANTED = 200_000;

function limitProblem(flag: string, reached: string): Problem {
  const hint = `Resume it with a higher --${flag}.`;
  return { code: flag.replace('-', '_'), message: `It reached --${flag}: ${reached}.`, hint };
}

export function costProblem({ cost, settings }: Run): Problem {
  return limitProblem('max-cost', `$${cost ?? 0} of $${settings.maxCost}`);
}

export function unpricedProblem(agent: string): Problem {
  const message = `${agent} used a model that has no price, so --max-cost cannot be kept.`;
  return { code: 'unpriced', message, hint: 'Add its price under "prices" in config.json, and resume the run.' };
}

function isSpent({ cost, settings: { maxCost } }: Run): boolean {
  return maxCost !== null && (cost ?? 0) >= maxCost;
}

/** As in g1-A-implement-2. A stage that runs again in one attempt, as after a conflict, gets -v2. */
function nameFor(run: Run, stage: Stage, story: Story | undefined): string {
  const parts = story ? [storySlug(run, story), stage, attemptOf(story) || 'again'] : [stage];
  const stem = [`g${run.id}`, ...parts, ...(run.lease ? [`r${run.lease}`] : [])].join('-');
  const earlier = (story ?? run).stages.filter(({ agent }) => agent?.startsWith(stem)).length;
  return earlier ? `${stem}-v${earlier + 1}` : stem;
}

function opening(run: Run, stage: Stage, story: Story | undefined, harness: string): Run {
  const step: OpenStep = { story: story?.id ?? null, stage, name: nameFor(run, stage, story), harness };
  return { ...run, open: [...run.open, step] };
}

/** Opens a step if the limits allow it. One that must wait for a harness sets `waitsUntil`. */
function tryOpening(run: Run, stage: Stage, story?: Story): Run {
  const candidates = candidatesFor(run, stage, story ? attemptOf(story) || story.attempts : 1);
  if (stage === 'join') {
    // It costs nothing, so an approved story still joins at the cost limit.
    const isFree = !run.open.some((step) => step.stage === stage) && (run.stop?.code ?? 'max_cost') === 'max_cost';
    return isFree ? opening(run, stage, story, candidates[0] ?? '') : run;
  }
  if (run.stop || isSpent(run)) return run;
  const harness = candidates.find((name) => !AGENT_STAGES.includes(stage) || !(name in run.limited));
  if (harness) return opening(run, stage, story, harness);
  const resets = [run.waitsUntil, ...candidates.map((name) => run.limited[name])].flatMap((time) => time ?? []);
  return { ...run, waitsUntil: resets.length ? Math.min(...resets) : null };
}

function runStage({ isProbed, stories, settings }: Run): Stage | undefined {
  if (!isProbed) return 'probe';
  return settings.from !== null && !stories.length ? 'plan' : undefined;
}

function openSteps(before: Run): Run {
  const stage = runStage(before);
  if (stage) return before.open.length ? before : tryOpening(before, stage);
  let run = landApproved(before);
  if (!run.stop) run = startStories(run);
  for (const story of runningStories(run))
    if (story.work && !run.open.some((step) => step.story === story.id)) run = tryOpening(run, story.work.stage, story);
  return run;
}

/** Why a run that has no step open has not come to its end, if it has not. */
function whyStuck(run: Run): Problem | null {
  if (!runStage(run) && !runningStories(run).length)
    return firstReady(run.stories) ? limitProblem('max-stories', `${begunCount(run)} begun`) : null;
  if (isSpent(run)) return costProblem(run);
  const names = listAll(Object.keys(run.limited), 'and');
  return {
    code: 'usage_limit',
    message: `A usage limit holds ${names}, and it is not known when that ends.`,
    hint: 'No attempt was spent on it. Resume the run once the limit has ended.',
  };
}

/** Lands what is approved, starts stories and opens their steps. A second call changes nothing. */
export function advance(before: Run, now: number): Run {
  if (before.status !== 'active') return before;
  const limited = Object.fromEntries(Object.entries(before.limited).filter(([, until]) => !until || until > now));
  const run = openSteps({ ...before, limited, waitsUntil: null });
  if (run.open.length || run.waitsUntil) return run;
  const stop = run.stop?.code === 'max_cost' ? costProblem(run) : (run.stop ?? whyStuck(run));
  const wantsPush = run.settings.push && !run.pushed && run.head !== run.base;
  return wantsPush ? opening({ ...run, stop }, 'push', undefined, '') : { ...run, stop };
}

function wantedText({ stories, settings }: Run): string {
  const texts = stories.flatMap(({ title, description, criteria }) => [title, description, ...criteria]);
  return [settings.from, ...texts].join('\n').slice(0, MOST_WANTED);
}

/** The open steps, each with all that it needs. With none, and nothing to wait for, only `conclude` is left. */
export function next(run: Run): RunStep[] {
  const { stories, leftOut: _leftOut, stages: _stages, open, ...brief } = run;
  const { maxCost } = run.settings;
  const budget = maxCost === null ? null : maxCost - (run.cost ?? 0);
  return open.map((step) => {
    const found = stories.find(({ id }) => id === step.story);
    const wanted = step.stage === 'probe' ? wantedText(run) : undefined;
    if (!found?.work) return { ...step, budget, run: brief, story: null, work: newWork(run.head), wanted };
    const { stages: _records, work, ...story } = found;
    return { ...step, budget, run: brief, story, work };
  });
}

export function hasWork({ stories, settings }: Pick<Run, 'stories' | 'settings'>): boolean {
  return stories.length ? stories.some(({ status }) => status !== 'passed') : settings.from !== null;
}

/** Ends a run that has no step left, or that was cancelled. A story that was under way keeps its place. */
export function conclude(run: Run, now: number): Run {
  const stories = run.stories.map(
    (story): Story => (story.status === 'running' ? { ...story, status: 'pending' } : story),
  );
  const ending = hasWork(run) ? 'failed' : 'satisfied';
  const status = run.status === 'cancelled' ? run.status : run.stop ? 'blocked' : ending;
  return { ...run, stories, status, open: [], waitsUntil: null, endedAt: now };
}

interface Reopening {
  settings: Partial<RunSettings>;
  /** Where the branch stands, which a person may have added to. */
  head: string;
  retrySkipped: boolean;
  now: number;
}

export function reopen(run: Run, { settings, head, retrySkipped, now }: Reopening): Run {
  const retry = (story: Story): Story => ({
    ...dropping(story, story.work?.commit),
    status: 'pending',
    attempts: 0,
    author: null,
    work: null,
  });
  const stories = run.stories.map((story) => (story.status === 'skipped' && retrySkipped ? retry(story) : story));
  const fresh = { status: 'active', lease: run.lease + 1, errors: 0, stop: null, pushed: null, endedAt: null } as const;
  return advance({ ...run, ...fresh, limited: {}, settings: { ...run.settings, ...settings }, head, stories }, now);
}
