import { harnessNamed, instructionFileNames } from '../../../core/harness/lookup';
import { indexEntries } from '../../../data/git/index-entries';
import type { StepOutcome } from '../../../domain/pipeline/run';
import { refuse } from '../../../domain/refusal';
import { listSome, oneLine } from '../../../domain/text';
import { whyDenied } from '../permissions';
import { fillPrompt, implementPrompt, storyText } from '../prompts';
import { ask, type StageReply } from './agent';
import { failureOf, OUTPUT_NOTE } from './checks';
import { commitWork, subjectOf } from './commit';
import { Guard } from './guard';
import type { Job } from './job';
import { unresolvedIn, withoutMarkers } from './join';
import { runsStoryTests } from './mutation';

/** The two stages that change files. */

const LISTED_FILES = 50;

function feedbackOf({ step, worktree }: Job): string {
  const { feedback, output } = step.work;
  const more = output && `More of that output is in ${worktree.leaveNote(OUTPUT_NOTE, output)}.`;
  return feedback && ['## What went wrong last time', feedback, more].filter(Boolean).join('\n\n');
}

/** A harness that may not edit would fail every attempt, so the run stops for a person. */
function unchanged({ context, step, worktree }: Job, { agent, reply }: StageReply, what: string): StepOutcome {
  const denial = whyDenied(context.root, harnessNamed(context.harnesses, step.harness), worktree.path, agent);
  if (denial) refuse(denial);
  return { is: 'failed', reason: `${what}${reply && ` It said: ${oneLine(reply, 300)}`}` };
}

export async function writeTests(job: Job): Promise<StepOutcome> {
  const { step, worktree } = job;
  const { work } = step;
  const answer = await ask(job, () => fillPrompt('tests', step, { feedback: feedbackOf(job) }));
  if (answer.failure) return answer.failure;
  const { commit } = commitWork(job, answer.agent, subjectOf(job, 'tests'));
  if (commit === work.commit) return unchanged(job, answer, 'The test writer changed nothing.');
  const refusal = (reason: string): StepOutcome => ({ is: 'failed', reason, refused: commit });
  const guard = new Guard(worktree, step.run.settings.checks, work.base);
  const harm = guard.harmByTestWriter(commit, storyText(step));
  if (harm.length) return refusal(`The test writer weakened an older test or a check: ${listSome(harm)}.`);
  const testFiles = guard.testFiles(commit);
  if (!testFiles.length)
    return refusal('The test writer wrote no test. A test file has "test" or "spec" in its name, or in its folder\'s.');
  const wasRed = (await failureOf(job, 'test', { commit })) !== undefined;
  if (!wasRed && !(await runsStoryTests(job, commit, commit, testFiles)))
    return refusal(`The test check does not run ${listSome(testFiles)}: it passes even with them broken on purpose.`);
  const hasCode = !wasRed && worktree.changes(work.base, commit).some(({ path }) => !guard.isTest(path, commit));
  return { is: 'advanced', work: { tests: commit, commit, testFiles, wasRed, hasCode, hasTests: true } };
}

function contextOf({ context, step, worktree }: Job): [string, string][] {
  const { run, work } = step;
  const files = [...indexEntries(worktree.path).keys()];
  const bullets = (lines: string[]): string => lines.map((line) => `- ${line}`).join('\n');
  const depth = (path: string): number => path.split('/').length;
  const listed = files.toSorted((a, b) => depth(a) - depth(b)).slice(0, LISTED_FILES);
  const guide = (name: string): [string, string] => [
    name,
    files.includes(name) ? worktree.fileAt(work.commit, name) : '',
  ];
  return [
    ['Patterns of this codebase', bullets(run.patterns)],
    ['Recommendations from earlier runs', bullets(run.recommendations)],
    ['Files', listed.sort().join('\n')],
    ...instructionFileNames(context.harnesses).map(guide),
  ];
}

export async function implement(job: Job): Promise<StepOutcome> {
  const { step, worktree } = job;
  const { work } = step;
  const answer = await ask(job, () =>
    implementPrompt(step, { tests: listSome(work.testFiles), feedback: feedbackOf(job) }, contextOf(job)),
  );
  const { failure } = answer;
  if (failure?.is === 'broken') return failure;
  const { commit, touchedPrd } = commitWork(job, answer.agent, subjectOf(job, 'code'));
  const begunAt = work.begunAt ?? work.commit;
  // The next harness goes on from what this one had done.
  if (failure) return { ...failure, work: { commit, begunAt } };
  if (work.conflicts.length) {
    const marked = unresolvedIn(job, commit);
    if (marked.length)
      return { is: 'failed', reason: `Conflict markers are left in ${listSome(marked)}.`, work: { commit } };
    const resolved = withoutMarkers(job, commit);
    return { is: 'advanced', work: { ...resolved, begunAt: resolved.tests } };
  }
  const isUnchanged = [...new Set([begunAt, work.tests ?? work.base])].some(
    (from) => !worktree.changes(from, commit).length,
  );
  if (isUnchanged && !work.hasCode) {
    if (touchedPrd) return { is: 'failed', reason: 'The implementer changed only the PRD.' };
    return unchanged(job, answer, 'The implementer changed nothing.');
  }
  const findings = [...answer.reply.matchAll(/^[ *-]*Pattern:\**(.+)$/gim)].map(([, text = '']) => oneLine(text, 200));
  return { is: 'advanced', work: { commit, begunAt, patterns: [...work.patterns, ...findings.slice(0, 3)] } };
}
