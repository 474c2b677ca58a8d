import {
  addCost,
  type Run,
  type RunSettings,
  type RunStep,
  type Stage,
  type StepResult,
  type Story,
  storySlug,
  type Work,
} from '../../domain/pipeline/run';

/** The whole pipeline as pure functions, with no clock and no I/O. Both engines run these and nothing else. */

const FOLLOWS: Partial<Record<Stage, Stage>> = {
  tests: 'implement',
  implement: 'review',
  recheck: 'review',
  review: 'judge',
};
const MOST_PATTERNS = 20;
/** With so many errors in a row, a provider is down or a key is wrong, and every further story would be skipped. */
const MOST_ERRORS = 6;

function newWork(base: string, feedback = ''): Work {
  const earlierFindings = { feedback, output: '', failing: null };
  const tests = { tests: null, testFiles: [], wasRed: false, hasTests: false };
  return {
    stage: 'tests',
    isRecheck: false,
    base,
    commit: base,
    ...tests,
    ...earlierFindings,
    review: '',
    patterns: [],
  };
}

function harnessFor({ ladder, reviewer }: RunSettings, stage: Stage, attempt: number): string {
  const implementer = ladder[(attempt - 1) % ladder.length] ?? '';
  if (stage === 'implement') return implementer;
  return reviewer ?? ladder.find((harness) => harness !== implementer) ?? implementer;
}

/** Every harness that a run may start. Each of them has to edit files, as test writer or as implementer. */
export function harnessesOfRun(settings: RunSettings): string[] {
  const attempts = Array.from({ length: Math.min(settings.maxAttempts, settings.ladder.length) }, (_, at) => at + 1);
  const stages = ['implement', 'tests'] as const;
  return [...new Set(stages.flatMap((stage) => attempts.map((attempt) => harnessFor(settings, stage, attempt))))];
}

function withStory(run: Run, story: Story): Run {
  return { ...run, stories: run.stories.map((other) => (other.id === story.id ? story : other)) };
}

function running({ stories }: Run): Story | undefined {
  return stories.find(({ status }) => status === 'running');
}

/** The pending story of the lowest priority number, then position, whose dependencies have passed. */
function firstReady(stories: readonly Story[]): Story | undefined {
  const passed = new Set(stories.filter(({ status }) => status === 'passed').map(({ id }) => id));
  const ready = stories.filter(
    ({ status, dependsOn }) => status === 'pending' && dependsOn.every((id) => passed.has(id)),
  );
  const rank = ({ priority }: Story): number => priority ?? Number.MAX_VALUE;
  return ready.find(({ work }) => work) ?? ready.toSorted((a, b) => rank(a) - rank(b))[0];
}

/** The order in which the stories would run if all of them passed. */
export function plannedOrder(stories: readonly Story[]): string[] {
  const left = stories.map((story) => ({ ...story }));
  const order: string[] = [];
  for (let story = firstReady(left); story; story = firstReady(left)) {
    story.status = 'passed';
    order.push(story.id);
  }
  return order;
}

/** A skipped story with only tests is checked again if those failed at first: a later story may have made them pass. */
function needsRecheck({ head }: Run, { status, work }: Story): boolean {
  if (status !== 'skipped' || !work?.tests || work.isRecheck) return false;
  return work.commit !== work.tests || (work.wasRed && head !== work.base);
}

function limit(run: Run, flag: string, reached: string): Run {
  const code = flag.replace('-', '_');
  const hint = `Resume it with a higher --${flag}.`;
  return { ...run, stop: { code, message: `It reached --${flag}: ${reached}.`, hint } };
}

function pickStory(run: Run): Run {
  const { stories, settings, head } = run;
  const ready = firstReady(stories);
  const begun = stories.filter(({ stages }) => stages.length).length;
  if (ready && (ready.work || begun < settings.maxStories))
    return withStory(run, { ...ready, status: 'running', work: ready.work ?? newWork(head) });
  const again = stories.find((story) => needsRecheck(run, story));
  if (again?.work)
    return withStory(run, { ...again, status: 'running', work: { ...again.work, stage: 'recheck', isRecheck: true } });
  if (ready) return limit(run, 'max-stories', `${begun} begun`);
  const passed = new Set(stories.filter(({ status }) => status === 'passed').map(({ id }) => id));
  const skip = (story: Story): Story => {
    const unmet = story.dependsOn.filter((id) => !passed.has(id)).join(', ');
    return { ...story, status: 'skipped', verdict: `It depends on ${unmet}, which did not pass.` };
  };
  return { ...run, stories: stories.map((story) => (story.status === 'pending' ? skip(story) : story)) };
}

/** Picks the next story where none is running, and stops at a limit. A run that starts or resumes goes through it too. */
export function advance(before: Run): Run {
  let run = before.stop || running(before) ? before : pickStory(before);
  const { maxCost } = run.settings;
  const hasWork = running(run) || !run.stories.length;
  if (!run.stop && hasWork && maxCost !== null && (run.cost ?? 0) >= maxCost)
    run = limit(run, 'max-cost', `$${run.cost} of $${maxCost}`);
  const step = next(run);
  return { ...run, active: step && { stage: step.stage, agent: step.name, harness: step.harness } };
}

function stageOf(run: Run, story: Story | undefined): Stage | undefined {
  if (!run.stop && !run.stories.length) return 'plan';
  if (story?.work) return story.work.stage;
  return run.settings.push && !run.pushed && run.head !== run.base ? 'push' : undefined;
}

/** The step to run now, or null when only `conclude` is left. */
export function next(run: Run): RunStep | null {
  const { stories: _all, ...brief } = run;
  const current = run.stop ? undefined : running(run);
  const stage = run.status === 'active' ? stageOf(run, current) : undefined;
  if (!stage) return null;
  const work = current?.work ?? newWork(run.head);
  const attempt = (current?.attempts ?? 0) + (work.isRecheck ? 0 : 1);
  const parts = current ? [storySlug(run, current), stage, work.isRecheck ? 'again' : attempt] : [stage];
  const { maxCost } = run.settings;
  return {
    stage,
    name: [`g${run.id}`, ...parts, ...(run.lease ? [`r${run.lease}`] : [])].join('-'),
    harness: harnessFor(run.settings, stage, attempt),
    budget: maxCost === null ? null : maxCost - (run.cost ?? 0),
    run: brief,
    story: current ? storyForStep(current) : null,
    work,
  };
}

function storyForStep({ stages: _stages, work: _work, ...story }: Story): RunStep['story'] {
  return story;
}

function afterFailure({ settings }: Run, story: Story, work: Work, reason: string, found: Partial<Work> = {}): Story {
  const shelved = { ...work, review: '', output: '', feedback: '' };
  if (work.isRecheck) return { ...story, status: 'skipped', work: shelved };
  const failed = { ...story, attempts: story.attempts + 1, verdict: reason };
  if (failed.attempts >= settings.maxAttempts) return { ...failed, status: 'skipped', work: shelved };
  const { failing = null, output = '' } = found;
  if (failing !== null && failing === work.failing) {
    const why = `The same tests failed in two attempts, so they were dropped and are written afresh.\n\n${reason}`;
    return { ...failed, work: { ...newWork(work.base, why), output } };
  }
  if (work.stage === 'tests' || !work.hasTests) return { ...failed, work: newWork(work.base, reason) };
  return { ...failed, work: { ...shelved, stage: 'implement', feedback: reason, failing, output } };
}

function applyToStory(run: Run, before: Story, step: RunStep, { outcome, agent, cost, ms }: StepResult): Run {
  const { stage, harness, work } = step;
  const attempt = work.isRecheck ? 0 : before.attempts + 1;
  const reason = outcome.is === 'failed' || outcome.is === 'broken' ? outcome.reason : null;
  const failure = outcome.is === 'halted' ? outcome.problem.message : (reason?.split('\n')[0] ?? null);
  const story = { ...before, stages: [...before.stages, { stage, attempt, harness, agent, cost, ms, failure }] };
  const following = FOLLOWS[stage];
  if (outcome.is === 'halted') return withStory(run, story);
  if (outcome.is === 'advanced' && following)
    return withStory(run, { ...story, work: { ...work, ...outcome.work, stage: following } });
  // A story passes only here: the judge has approved a change that has tests and passes the checks.
  if (outcome.is === 'passed' && stage === 'judge' && work.hasTests) {
    const patterns = [...new Set([...work.patterns, ...run.patterns])].slice(0, MOST_PATTERNS);
    const attempts = attempt || story.attempts;
    const passed: Story = { ...story, status: 'passed', attempts, verdict: outcome.reason, work: null };
    return withStory({ ...run, head: work.commit, patterns }, passed);
  }
  const found = outcome.is === 'failed' ? outcome.work : undefined;
  return withStory(run, afterFailure(run, story, work, reason ?? 'The change has no new tests.', found));
}

export function apply(before: Run, step: RunStep, result: StepResult): Run {
  const { outcome } = result;
  const errors = outcome.is === 'broken' ? before.errors + 1 : 0;
  let run = { ...before, cost: addCost(before.cost, result.cost), errors };
  const story = step.story && running(run);
  if (story) run = applyToStory(run, story, step, result);
  if (outcome.is === 'planned') run = { ...run, stories: outcome.stories };
  if (step.stage === 'push') {
    const message = outcome.is === 'halted' ? outcome.problem.message : 'It gave no result.';
    run = {
      ...run,
      pushed: outcome.is === 'pushed' ? { ok: outcome.ok, message: outcome.message } : { ok: false, message },
    };
  } else if (outcome.is === 'halted' && outcome.problem.code !== 'max_cost') run = { ...run, stop: outcome.problem };
  else if (outcome.is === 'halted') run = limit(run, 'max-cost', `$${run.cost ?? 0} of $${run.settings.maxCost}`);
  else if (outcome.is === 'broken' && (errors >= MOST_ERRORS || !story)) {
    const message = story ? `${errors} agents in a row ended in an error. ${outcome.reason}` : outcome.reason;
    run = { ...run, stop: { code: 'agents_fail', message, hint: "Check the harness's log-in and model." } };
  }
  return advance(run);
}

/** Ends a run that has no step left, or that was cancelled. A story that was under way keeps its place. */
export function conclude(run: Run, now: number): Run {
  const stories = run.stories.map(
    (story): Story => (story.status === 'running' ? { ...story, status: 'pending' } : story),
  );
  const ending = stories.length && stories.every(({ status }) => status === 'passed') ? 'satisfied' : 'failed';
  const status = run.status === 'cancelled' ? run.status : run.stop ? 'blocked' : ending;
  return { ...run, stories, status, active: null, endedAt: now };
}

interface Reopening {
  limits: Partial<RunSettings>;
  /** Where the branch stands, which a person may have added to. */
  head: string;
  retrySkipped: boolean;
}

export function reopen(run: Run, { limits, head, retrySkipped }: Reopening): Run {
  const stories = run.stories.map((story): Story => {
    if (story.status === 'skipped' && retrySkipped) return { ...story, status: 'pending', attempts: 0, work: null };
    return story.status === 'pending' && head !== run.head ? { ...story, work: null } : story;
  });
  const fresh = { status: 'active', lease: run.lease + 1, errors: 0, stop: null, pushed: null, endedAt: null } as const;
  return advance({ ...run, ...fresh, settings: { ...run.settings, ...limits }, head, stories });
}
