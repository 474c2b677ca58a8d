import { treeOf } from '../../../data/git/commits';
import { CHECK_ORDER } from '../../../domain/check';
import type { StepOutcome } from '../../../domain/pipeline/run';
import { listSome } from '../../../domain/text';
import { fillPrompt, storyText } from '../prompts';
import { readVerdict, withoutVerdicts } from '../verdict';
import { ask } from './agent';
import { failedChecks } from './checks';
import { Guard } from './guard';
import type { Job } from './job';
import { findEvasion } from './mutation';

/** The stages that decide whether a story passes. Their changes to the files are thrown away. */

const DIFF_IN_PROMPT = 16_000;
const MOST_REVIEW = 6000;
const MOST_REASON = 2000;
const REFUSED = 'That work was refused.';

function diffOf({ step, worktree }: Job): string {
  return worktree.diff(step.work.base, step.work.commit);
}

function presented({ worktree }: Job, diff: string): string {
  if (diff.length > DIFF_IN_PROMPT) return `It is large. Read all of it in ${worktree.leaveNote('change.diff', diff)}.`;
  const fence = '`'.repeat(Math.max(2, ...(diff.match(/`+/g) ?? []).map((ticks) => ticks.length)) + 1);
  return `${fence}diff\n${diff}\n${fence}`;
}

function evidenceOf({ step: { run, work } }: Job): string {
  const { checks } = run.settings;
  const before = work.wasRed ? 'failed' : 'already succeeded, so they may show nothing,';
  return [
    ...CHECK_ORDER.map((check) => `- ${check}: ${checks[check] ? `\`${checks[check]}\` succeeded` : 'none is set'}`),
    `- New tests: yes, in ${listSome(work.testFiles, 20)}. The tests ${before} before the story was implemented.`,
  ].join('\n');
}

/** Everything that can be decided without a model. */
async function failedGates(job: Job): Promise<StepOutcome | undefined> {
  const { step, worktree } = job;
  const { base, commit, testFiles, rejected } = step.work;
  if (rejected.length && rejected.includes(treeOf(worktree.path, commit)))
    return { is: 'failed', reason: 'The files are the same as those that a judge has failed, so that verdict stands.' };
  const refusal = (reason: string, hasTests = true): StepOutcome => ({
    is: 'failed',
    reason,
    refused: commit,
    work: { hasTests },
  });
  const guard = new Guard(worktree, step.run.settings.checks, base);
  const tests = step.work.tests ?? base;
  const harm = guard.harmByImplementer(tests, testFiles, commit);
  if (harm.length) return refusal(`The implementer changed the tests or how they run: ${listSome(harm)}. ${REFUSED}`);
  // After a conflict the implementer has had a hand in the commit of the tests.
  const older = guard.harmByTestWriter(tests, storyText(step));
  if (older.length) return refusal(`An older test or a check was weakened: ${listSome(older)}. ${REFUSED}`, false);
  const failure = await failedChecks(job, commit);
  if (failure) return failure;
  const evasion = await findEvasion(job, guard);
  return evasion && refusal(`${evasion.reason} ${REFUSED}`, !evasion.isTestWritersFault);
}

export async function review(job: Job): Promise<StepOutcome> {
  const { step } = job;
  // A reviewer is started only once the gates are passed.
  const failedGate = job.adopted ? undefined : await failedGates(job);
  if (failedGate) return failedGate;
  const evidence = evidenceOf(job);
  const { reply, failure } = await ask(job, () =>
    fillPrompt('review', step, { evidence, diff: presented(job, diffOf(job)) }),
  );
  if (failure) return failure;
  if (!reply.trim()) return { is: 'failed', reason: 'The reviewer gave no answer.' };
  return { is: 'advanced', work: { review: `${evidence}\n\n${withoutVerdicts(reply).slice(0, MOST_REVIEW)}` } };
}

export async function judge(job: Job): Promise<StepOutcome> {
  const { step } = job;
  const diff = diffOf(job);
  const promptWith = (change: string): string => fillPrompt('judge', step, { review: step.work.review, diff: change });
  const { reply, failure } = await ask(job, () => promptWith(presented(job, diff)));
  if (failure) return failure;
  const verdict = readVerdict(reply, [promptWith(''), diff]);
  if (!verdict) return { is: 'failed', reason: 'The judge gave no verdict of its own that could be read.' };
  const reason = verdict.reason.slice(0, MOST_REASON);
  if (verdict.passes) return { is: 'passed', reason: reason || 'The judge passed it.' };
  const rejected = [...step.work.rejected, treeOf(job.worktree.path, step.work.commit)];
  return { is: 'failed', reason: `The judge failed it: ${reason}`, work: { rejected } };
}
