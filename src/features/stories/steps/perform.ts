import { remoteGit } from '../../../data/git/remote-git';
import { logError } from '../../../data/os/debug-log';
import type { AgentPaths } from '../../../data/store/paths';
import type { Outcome, RunStep, Stage, StepResult } from '../../../domain/pipeline/run';
import { problemOf, Refusal } from '../../../domain/refusal';
import { lastLines } from '../../../domain/text';
import { prdOf } from '../prd';
import { fillPrompt } from '../prompts';
import { jsonObjectsIn } from '../verdict';
import { agentsOfStep, ask, canBeAdopted, costOfAgents, endLeftovers } from './agent';
import { judge, recheck, review } from './assess';
import type { Job, StepContext } from './job';
import { implement, writeTests } from './write';

const MOST_PLANNED = 6;
const PUSH_MS = 10 * 60_000;

async function plan(job: Job): Promise<Outcome> {
  const { step } = job;
  const { agent, reply, error } = await ask(job, () =>
    fillPrompt('plan', step, { request: step.run.settings.from ?? '' }),
  );
  if (error) return { is: 'broken', reason: error };
  const objects = jsonObjectsIn(reply).map(({ value }) => value);
  const isBareList = /^[^{]*\[\s*\{/.test(reply);
  const source = `The plan of ${agent.name}`;
  const kept = prdOf(source, isBareList ? objects : objects.at(-1)).stories.slice(0, MOST_PLANNED);
  const isKept = (id: string): boolean => kept.some((story) => story.id === id);
  if (kept.some(({ criteria }) => !criteria.length))
    throw new Refusal('bad_prd', `${source} has a story with no acceptance criteria.`, 'A resume plans afresh.');
  // A planner cannot declare a story done.
  return {
    is: 'planned',
    stories: kept.map((story) => ({ ...story, status: 'pending', dependsOn: story.dependsOn.filter(isKept) })),
  };
}

async function push({ step: { run }, worktree }: Job): Promise<Outcome> {
  const { remote, temporal } = run.settings;
  const args = [
    'push',
    '--no-follow-tags',
    '--',
    temporal?.remoteUrl ?? remote,
    `${run.head}:refs/heads/${run.branch}`,
  ];
  const { ok, output } = await remoteGit(worktree.target.project, args, PUSH_MS);
  return { is: 'pushed', ok, message: ok ? `${run.branch} is on ${remote}.` : lastLines(output, 8).join('\n') };
}

const STEPS: Record<Stage, (job: Job) => Outcome | Promise<Outcome>> = {
  plan,
  tests: writeTests,
  implement,
  review,
  judge,
  recheck,
  push,
};

/** Runs one step, and is safe to run again after a kill. What goes wrong on our side halts the run, and costs no attempt. */
export async function perform(step: RunStep, stepContext: StepContext): Promise<StepResult> {
  const startedAt = Date.now();
  const agents = (): AgentPaths[] => agentsOfStep(stepContext.context.root, step.run.uid, step.name);
  let outcome: Outcome;
  try {
    const last = stepContext.adopts ? agents().at(-1) : undefined;
    const adopted = last && canBeAdopted(last) ? last.name : undefined;
    if (last && !adopted) await endLeftovers(last);
    if (!adopted) stepContext.worktree.checkOut(step.work.commit);
    outcome = await STEPS[step.stage]({ ...stepContext, step, adopted });
  } catch (error) {
    logError('performing a step', error);
    stepContext.stop.throwIfAborted();
    outcome = { is: 'halted', problem: problemOf(error) };
  }
  const started = agents();
  return { outcome, agent: started.at(-1)?.name ?? null, cost: costOfAgents(started), ms: Date.now() - startedAt };
}
