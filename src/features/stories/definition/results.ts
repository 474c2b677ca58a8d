import {
  addCost,
  type Run,
  type RunStep,
  type Stage,
  type StageRecord,
  type StepOutcome,
  type StepResult,
  type Story,
  type StoryCommits,
} from '../../../domain/pipeline/run';
import { advance, costProblem, unpricedProblem } from './steps';
import { attemptOf, dropping, newWork, withStory } from './work';

/** What the result of a step does to its story and to the run. */

const FOLLOWS: Partial<Record<Stage, Stage>> = {
  tests: 'implement',
  implement: 'review',
  recheck: 'review',
  review: 'judge',
  join: 'join',
};
/** With so many errors in a row, a provider is down or a key is wrong, and every further story would be skipped. */
const MOST_ERRORS = 6;

type Failure = Pick<Extract<StepOutcome, { is: 'failed' }>, 'reason' | 'work' | 'refused'>;

function failureLine(outcome: StepOutcome, harness: string): string | null {
  if (outcome.is === 'halted') return outcome.problem.message;
  if (outcome.is === 'limited') return `${harness} is at its usage limit.`;
  return 'reason' in outcome && outcome.is !== 'passed' ? (outcome.reason.split('\n')[0] ?? '') : null;
}

function recordOf({ stage, harness }: RunStep, attempt: number, result: StepResult): StageRecord {
  const { outcome, agent, cost, ms, unpricedTokens = 0 } = result;
  const answered = outcome.is !== 'broken' && outcome.is !== 'limited';
  return { stage, attempt, harness, agent, cost, unpricedTokens, ms, failure: failureLine(outcome, harness), answered };
}

function afterFailure({ settings, head }: Run, story: Story, before: StoryCommits, failure: Failure): Story {
  const { reason, refused, work: { failing = null, output = '', ...found } = {} } = failure;
  const work = { ...before, ...found, review: '', output: '', feedback: '' };
  if (work.isRecheck) return { ...story, status: 'skipped', work };
  const failed = { ...story, attempts: story.attempts + 1, verdict: reason };
  if (failed.attempts >= settings.maxAttempts)
    return { ...failed, status: 'skipped', work: { ...work, commit: refused ?? work.commit } };
  const afresh = (feedback: string): Story => ({
    ...dropping(failed, refused ?? work.commit),
    author: null,
    work: newWork(head, { feedback, output, rejected: work.rejected }),
  });
  if (failing !== null && failing === work.failing)
    return afresh(`The same tests failed in two attempts, so they were dropped and are written afresh.\n\n${reason}`);
  if (work.stage === 'tests' || !work.hasTests) return afresh(reason);
  const commit = (refused && work.begunAt) || work.commit;
  const retry = { stage: 'implement', commit, begunAt: null, feedback: reason, failing, output } as const;
  return { ...dropping(failed, commit === work.commit ? undefined : refused), work: { ...work, ...retry } };
}

/** Whether this step left code of its harness's own. */
function wroteCode({ stage, work }: RunStep, after: StoryCommits): boolean {
  return stage === 'tests' ? after.hasCode : stage === 'implement' && after.commit !== work.commit;
}

function applyToStory(run: Run, before: Story, step: RunStep, result: StepResult): Story {
  const { stage, harness, work } = step;
  const { outcome } = result;
  const story = { ...before, stages: [...before.stages, recordOf(step, attemptOf(before), result)] };
  const following = FOLLOWS[stage];
  if (outcome.is === 'halted') return story;
  if (outcome.is === 'limited' || (outcome.is === 'advanced' && following)) {
    const after = { ...work, ...outcome.work, stage: outcome.is === 'limited' ? stage : (following ?? stage) };
    return { ...story, work: after, author: wroteCode(step, after) ? harness : story.author };
  }
  if (outcome.is === 'passed' && stage === 'judge' && work.hasTests)
    return { ...story, verdict: outcome.reason, work: { ...work, stage: 'join', review: '' } };
  if (outcome.is === 'returned' && stage === 'join') {
    const again = { stage: 'implement', begunAt: null, feedback: outcome.reason, failing: null } as const;
    return { ...story, verdict: null, work: { ...work, output: '', ...outcome.work, ...again } };
  }
  const isFailure = outcome.is === 'failed' || outcome.is === 'broken';
  return afterFailure(run, story, work, isFailure ? outcome : { reason: 'The change has no new tests.' });
}

function applyToRun(run: Run, { stage, harness, story }: RunStep, outcome: StepOutcome): Run {
  if (stage === 'push') {
    const message =
      outcome.is === 'halted' ? `${outcome.problem.message}\n${outcome.problem.hint}` : 'It gave no result.';
    const pushed = outcome.is === 'pushed' ? { ok: outcome.ok, message: outcome.message } : { ok: false, message };
    return { ...run, pushed };
  }
  switch (outcome.is) {
    case 'probed':
      return { ...run, isProbed: true, warnings: [...run.warnings, ...outcome.warnings] };
    case 'planned':
      return { ...run, stories: outcome.stories };
    case 'limited':
      return { ...run, limited: { ...run.limited, [harness]: outcome.until } };
    case 'halted':
      return { ...run, stop: outcome.problem.code === 'max_cost' ? (run.stop ?? costProblem(run)) : outcome.problem };
    case 'broken': {
      const errors = run.errors + 1;
      if (story && errors < MOST_ERRORS) return { ...run, errors };
      const message = story ? `${errors} agents in a row ended in an error. ${outcome.reason}` : outcome.reason;
      return { ...run, errors, stop: { code: 'agents_fail', message, hint: "Check the harness's log-in and model." } };
    }
    default:
      return { ...run, errors: 0 };
  }
}

/** A result for a step that is no longer open changes nothing, so no step counts twice. */
export function apply(before: Run, step: RunStep, result: StepResult, now: number): Run {
  const open = before.open.filter(({ name }) => name !== step.name);
  if (open.length === before.open.length) return before;
  const paid = { ...before, open, cost: addCost(before.cost, result.cost) };
  const story = paid.stories.find(({ id }) => id === step.story?.id);
  const run = story
    ? withStory(paid, applyToStory(paid, story, step, result))
    : { ...paid, stages: [...paid.stages, recordOf(step, 1, result)] };
  const after = applyToRun(run, step, result.outcome);
  // An agent that stopped itself for this reason is no stage that the user stopped.
  const isBlind =
    run.settings.maxCost !== null && result.unpricedTokens && (after.stop?.code ?? 'stage_stopped') === 'stage_stopped';
  return advance(isBlind ? { ...after, stop: unpricedProblem(result.agent ?? step.name) } : after, now);
}
