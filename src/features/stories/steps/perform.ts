import { logError } from '../../../data/os/debug-log';
import type { AgentPaths } from '../../../data/store/paths';
import type { Outcome, RunStep, Stage, StepResult } from '../../../domain/pipeline/run';
import { problemOf, Refusal } from '../../../domain/refusal';
import { prdOf } from '../prd/stories';
import { fillPrompt } from '../prompts';
import { jsonObjectsIn } from '../verdict';
import { agentsOfStep, ask, canBeAdopted, endLeftovers, spendOfAgents } from './agent';
import { judge, review } from './assess';
import type { Job, StepContext } from './job';
import { join, recheck } from './join';
import { probe } from './probe';
import { pushRun } from './push';
import { checkOutWithPackages } from './set-up';
import { implement, writeTests } from './write';

async function plan(job: Job): Promise<Outcome> {
  const { step } = job;
  const { agent, reply, failure } = await ask(job, () =>
    fillPrompt('plan', step, { request: step.run.settings.from ?? '' }),
  );
  if (failure) return failure;
  const objects = jsonObjectsIn(reply).map(({ value }) => value);
  const isBareList = /^[^{]*\[\s*\{/.test(reply);
  const source = `The plan of ${agent.name}`;
  const { stories } = prdOf(source, isBareList ? objects : objects.at(-1));
  if (!stories.length || stories.some(({ criteria }) => !criteria.length))
    throw new Refusal('bad_prd', `${source} has a story with no acceptance criteria.`, 'A resume plans afresh.');
  // A planner cannot declare a story done.
  return { is: 'planned', stories: stories.map((story) => ({ ...story, status: 'pending' })) };
}

function push({ step, worktree, context: { root, progress }, stop, remote }: Job): Promise<Outcome> {
  return pushRun(step, worktree.target.project, remote, { root, progress, stop });
}

const STEPS: Record<Stage, (job: Job) => Outcome | Promise<Outcome>> = {
  probe,
  plan,
  tests: writeTests,
  implement,
  review,
  judge,
  join,
  recheck,
  push,
};

/** What goes wrong on our side halts the run, and costs no attempt. */
export function haltedBy(error: unknown, stop: AbortSignal): Outcome {
  logError('performing a step', error);
  stop.throwIfAborted();
  return { is: 'halted', problem: problemOf(error) };
}

/** Runs one step, and is safe to run again after a kill. */
export async function perform(step: RunStep, stepContext: StepContext): Promise<StepResult> {
  const startedAt = Date.now();
  const agents = (): AgentPaths[] => agentsOfStep(stepContext.context.root, step.run.uid, step.name);
  let outcome: Outcome;
  try {
    const last = stepContext.adopts ? agents().at(-1) : undefined;
    const adopted = last && canBeAdopted(last) ? last.name : undefined;
    if (last && !adopted) await endLeftovers(last);
    const job = { ...stepContext, step, adopted };
    if (!adopted && step.stage !== 'push') await checkOutWithPackages(job);
    outcome = await STEPS[step.stage](job);
  } catch (error) {
    outcome = haltedBy(error, stepContext.stop);
  }
  const started = agents();
  return { outcome, agent: started.at(-1)?.name ?? null, ...spendOfAgents(started), ms: Date.now() - startedAt };
}
