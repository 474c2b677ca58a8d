import { CHECK_ORDER } from '../../../domain/check';
import type { Outcome } from '../../../domain/pipeline/run';
import { errorCode } from '../../../domain/refusal';
import { listSome } from '../../../domain/text';
import { fillPrompt } from '../prompts';
import { readVerdict, withoutVerdicts } from '../verdict';
import { ask } from './agent';
import { failedChecks } from './checks';
import type { Job } from './job';

/** The stages that decide whether a story passes. Their changes to the files are thrown away. */

const DIFF_IN_PROMPT = 16_000;
const MOST_REVIEW = 6000;
const MOST_REASON = 2000;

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

export async function review(job: Job): Promise<Outcome> {
  const { step, worktree } = job;
  // A reviewer is started only once the checks are green.
  if (!job.adopted) {
    const failure = await failedChecks(job);
    if (failure) return failure;
    worktree.checkOut(step.work.commit);
  }
  const evidence = evidenceOf(job);
  const { reply, error } = await ask(job, () =>
    fillPrompt('review', step, { evidence, diff: presented(job, diffOf(job)) }),
  );
  if (error) return { is: 'broken', reason: error };
  if (!reply.trim()) return { is: 'failed', reason: 'The reviewer gave no answer.' };
  return { is: 'advanced', work: { review: `${evidence}\n\n${withoutVerdicts(reply).slice(0, MOST_REVIEW)}` } };
}

export async function judge(job: Job): Promise<Outcome> {
  const { step } = job;
  const diff = diffOf(job);
  const promptWith = (change: string): string => fillPrompt('judge', step, { review: step.work.review, diff: change });
  const { reply, error } = await ask(job, () => promptWith(presented(job, diff)));
  if (error) return { is: 'broken', reason: error };
  const verdict = readVerdict(reply, [promptWith(''), diff]);
  if (!verdict) return { is: 'failed', reason: 'The judge gave no verdict of its own that could be read.' };
  const reason = verdict.reason.slice(0, MOST_REASON);
  if (verdict.passes) return { is: 'passed', reason: reason || 'The judge passed it.' };
  return { is: 'failed', reason: `The judge failed it: ${reason}` };
}

/** Puts a skipped story's commits on top of all that has passed since. Review and judge follow. */
export function recheck({ step, worktree, withLease }: Job): Outcome {
  const { head } = step.run;
  try {
    const rebase = ['-c', 'rebase.updateRefs=false', 'rebase', '-q', '--onto', head, step.work.base];
    if (head !== step.work.base) withLease(() => worktree.asAuthor(rebase));
  } catch (error) {
    if (errorCode(error) !== 'git_failed') throw error;
    return { is: 'failed', reason: 'Its commits conflict with the stories that passed since.' };
  }
  const commit = worktree.head();
  if (commit === head) return { is: 'failed', reason: 'Nothing of it is left beside the stories that passed since.' };
  return { is: 'advanced', work: { base: head, commit } };
}
