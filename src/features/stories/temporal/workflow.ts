import {
  continueAsNew,
  defineQuery,
  defineSignal,
  isCancellation,
  proxyActivities,
  rootCause,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import * as v from 'valibot';
import { AnyRunSchema } from '../../../data/store/migrate/run';
import type { Run, RunStep, StepResult } from '../../../domain/pipeline/run';
import { Schedule } from '../definition/schedule';

const { performStep } = proxyActivities<{ performStep(step: RunStep): Promise<StepResult> }>({
  // A step keeps its own time limits, and an agent may be paused for long.
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '20 seconds',
  retry: { maximumAttempts: 10, maximumInterval: '1 minute' },
});

function resultOfLostStep(error: unknown): StepResult {
  if (isCancellation(error)) throw error;
  const message = `No worker could finish the step: ${rootCause(error)}`;
  const problem = { code: 'workers_fail', message, hint: "See the workers' output." };
  return { outcome: { is: 'halted', problem }, agent: null, cost: null, ms: 0 };
}

/** Runs the steps of a run on Temporal. `done` counts its changes, so that a query returns the state only when it is new. */
export async function storyRun(first: unknown, doneBefore = 0): Promise<Run> {
  const schedule = new Schedule(v.parse(AnyRunSchema, first));
  let done = doneBefore;
  setHandler(defineQuery('since'), (seen: number) => (done > seen ? { run: schedule.run, done } : null));
  setHandler(defineQuery('budget'), (name: string) => schedule.budgetOf(name));
  setHandler(defineSignal('cost'), (name: string, cost: number) => schedule.noteCost(name, cost));
  await schedule.runSteps({
    perform: (step) => performStep(step).catch(resultOfLostStep),
    save: () => done++,
    now: () => Date.now(),
    sleepUntil: (time) => sleep(Math.max(1, time - Date.now())),
    isDraining: () => workflowInfo().continueAsNewSuggested,
  });
  const { run } = schedule;
  return run.open.length || run.waitsUntil ? continueAsNew(run, done) : run;
}
