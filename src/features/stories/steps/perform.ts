import { setupInputsOf } from '../../../core/checkout/setup-inputs';
import { preparationFor } from '../../../core/lifecycle/preparation';
import { entriesAt } from '../../../data/git/commits';
import { logError } from '../../../data/os/debug-log';
import { readConfig } from '../../../data/store/config';
import type { AgentPaths } from '../../../data/store/paths';
import { withTrusted } from '../../../data/store/project';
import type { RunStep, Stage, StepOutcome, StepResult } from '../../../domain/pipeline/run';
import { problemOf, Refusal } from '../../../domain/refusal';
import { prdOf } from '../prd/stories';
import { fillPrompt } from '../prompts';
import { jsonObjectsIn } from '../verdict';
import { agentsOfStep, ask, canBeAdopted, endLeftovers, spendOfAgents } from './agent';
import { judge, review } from './assess';
import { probe } from './checks';
import type { Job, StepContext } from './job';
import { join, recheck } from './join';
import { push } from './push';
import { implement, writeTests } from './write';

/**
 * Checks out the step's commit for its agent. A story in another worktree may have added a package, which this one must
 * then install too. The set-up runs outside a sandbox here, so with one it gets no code that an agent wrote.
 */
async function checkOutWithPackages({ context, step, worktree, tag, stop }: Job): Promise<void> {
  const { parallel, sandbox } = step.run.settings;
  const { base, commit, conflicts } = step.work;
  const { setup, setupInputs } = withTrusted(readConfig(context.root), worktree.target.project);
  const inputsAt = (at: string): string => setupInputsOf(entriesAt(worktree.path, at), setupInputs) ?? at;
  const isWriting = step.stage === 'tests' || step.stage === 'implement';
  const mayBeStale = setup && isWriting && parallel > 1 && !sandbox && !conflicts.length;
  if (mayBeStale && inputsAt(worktree.preparedAt() ?? step.run.base) !== inputsAt(base)) {
    // If a story has broken the set-up, its checks fail, and that is for its implementer to mend.
    await worktree
      .prepareAt(base, { ...preparationFor(context, sandbox), stop, tag })
      .catch((error) => logError('running the set-up again', error));
  }
  stop.throwIfAborted();
  worktree.checkOut(commit);
}

async function plan(job: Job): Promise<StepOutcome> {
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

const STEPS: Record<Stage, (job: Job) => StepOutcome | Promise<StepOutcome>> = {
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
export function haltedBy(error: unknown, stop: AbortSignal): StepOutcome {
  logError('performing a step', error);
  stop.throwIfAborted();
  return { is: 'halted', problem: problemOf(error) };
}

/** Runs one step, and is safe to run again after a kill. */
export async function perform(step: RunStep, stepContext: StepContext): Promise<StepResult> {
  const startedAt = Date.now();
  const agents = (): AgentPaths[] => agentsOfStep(stepContext.context.root, step.run.uid, step.name);
  let outcome: StepOutcome;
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
