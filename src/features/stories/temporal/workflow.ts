import {
  continueAsNew,
  defineQuery,
  isCancellation,
  proxyActivities,
  rootCause,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Run, RunStep, StepResult } from '../../../domain/pipeline/run';
import { apply, next } from '../definition';

const { performStep } = proxyActivities<{ performStep(step: RunStep): Promise<StepResult> }>({
  // A step keeps its own time limits, and an agent may be paused for long.
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '15 seconds',
  retry: { maximumAttempts: 10, maximumInterval: '1 minute' },
});

function resultOfLostStep(error: unknown): StepResult {
  if (isCancellation(error)) throw error;
  const message = `No worker could finish the step: ${rootCause(error)}`;
  const problem = { code: 'workers_fail', message, hint: "See the workers' output." };
  return { outcome: { is: 'halted', problem }, agent: null, cost: null, ms: 0 };
}

/** Runs the steps of a run on Temporal. `done` counts them, so that a query returns the state only when it has changed. */
export async function storyRun(first: Run, doneBefore = 0): Promise<Run> {
  let [run, done] = [first, doneBefore];
  setHandler(defineQuery('since'), (seen: number) => (done > seen ? { run, done } : null));
  for (let step = next(run); step; step = next(run)) {
    if (workflowInfo().continueAsNewSuggested) await continueAsNew(run, done);
    run = apply(run, step, await performStep(step).catch(resultOfLostStep));
    done++;
  }
  return run;
}
