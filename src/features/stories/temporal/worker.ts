import { once } from 'node:events';
import { hostname } from 'node:os';
import type { Client, WorkflowHandle } from '@temporalio/client';
import * as v from 'valibot';
import type { OperationContext } from '../../../core/runtime/context';
import { logError } from '../../../data/os/debug-log';
import { startJob } from '../../../data/os/jobs';
import { connectToChild, hangUp } from '../../../data/os/rpc';
import { bundlePath } from '../../../data/store/paths';
import { setUpWorkspace } from '../../../data/store/workspace';
import { addCost, type RunStep, type StepResult } from '../../../domain/pipeline/run';
import { oneLine } from '../../../domain/text';
import { runnerEnvironment } from '../../automation/runner/presence';
import {
  connectionTo,
  load,
  requireServer,
  type Server,
  sdkFolder,
  serverOf,
  versionOf,
  withClient,
  withDeadline,
} from './server';
import type { StepCalls, WorkerCalls } from './step';

const LOOK_MS = 1000;
/** With this share of its time-out between two heartbeats, one of them may be lost. */
const HEARTBEAT_SHARE = 0.4;
/** What tries at this step have cost, by workspace. It travels in the heartbeats, so a lost try still counts. */
const SpentSchema = v.fallback(v.record(v.string(), v.nullable(v.number())), {});

/** Tells the workflow what a step has cost, and returns what it may cost beside the other stories' steps. */
function budgetAsker(client: Client, handle: WorkflowHandle, { name }: RunStep): (cost: number) => Promise<number> {
  let told = 0;
  let known: { version: string; budget: number } | undefined;
  return (cost) =>
    withDeadline(client, async () => {
      if (cost !== told) await handle.signal('cost', name, cost);
      told = cost;
      const version = versionOf(await handle.describe());
      if (known?.version !== version)
        known = { version, budget: v.parse(v.number(), await handle.query('budget', name)) };
      return known.budget;
    });
}

/**
 * Temporal Cloud bills each heartbeat. So besides those that keep the step alive, one is sent only when its cost has
 * changed, or when the workflow has ended: the answer to that one cancels the step. Gives a way to stop.
 */
function startHeartbeats(client: Client, handle: WorkflowHandle, spent: object): () => void {
  const activity = load('activity').Context.current();
  let last = { at: Date.now(), details: JSON.stringify(spent) };
  let [hasEnded, isAsking] = [false, false];
  async function lookAtWorkflow(): Promise<void> {
    isAsking = true;
    const description = await withDeadline(client, () => handle.describe()).catch((error) =>
      logError('asking whether a run has ended', error),
    );
    [hasEnded, isAsking] = [!!description && description.status.name !== 'RUNNING', false];
  }
  const timer = setInterval(() => {
    if (!isAsking) void lookAtWorkflow();
    const now = { at: Date.now(), details: JSON.stringify(spent) };
    const isDue = now.at - last.at >= activity.info.heartbeatTimeoutMs * HEARTBEAT_SHARE;
    if (!isDue && !hasEnded && now.details === last.details) return;
    activity.heartbeat(spent);
    last = now;
  }, LOOK_MS);
  return () => clearInterval(timer);
}

async function performStep({ root, progress }: OperationContext, client: Client, step: RunStep): Promise<StepResult> {
  const activity = load('activity').Context.current();
  const here = `${hostname()}:${root}`;
  const spent = { ...v.parse(SpentSchema, activity.info.heartbeatDetails) };
  const elsewhere = Object.values({ ...spent, [here]: null }).reduce(addCost, null);
  progress(oneLine(`${step.name} (${step.run.title})`));
  const sharesBudget = step.budget !== null && step.run.settings.parallel > 1;
  const handle = client.workflow.getHandle(activity.info.workflowExecution.workflowId);
  const askBudget = budgetAsker(client, handle, step);
  const child = startJob('step', [root], { env: runnerEnvironment(root), stderr: 'inherit' });
  const peer = connectToChild<StepCalls>(child, {
    async noteCost(cost): Promise<number | undefined> {
      spent[here] = cost;
      return sharesBudget ? (await askBudget(addCost(cost, elsewhere) ?? 0)) - (elsewhere ?? 0) : undefined;
    },
  } satisfies WorkerCalls);
  const performed = peer
    .perform({ ...step, budget: step.budget === null ? null : step.budget - (elsewhere ?? 0) })
    .catch((error) => logError('waiting for a step', error))
    .finally(() => hangUp(child));
  activity.cancellationSignal.addEventListener('abort', () => hangUp(child));
  const stopHeartbeats = startHeartbeats(client, handle, spent);
  const [result, [code, signal]] = await Promise.all([performed, once(child, 'exit')]).finally(stopHeartbeats);
  if (result) return { ...result, cost: addCost(result.cost, elsewhere) };
  activity.heartbeat(spent);
  activity.cancellationSignal.throwIfAborted();
  throw new Error(`its process on ${hostname()} ended with ${code ?? signal}`);
}

async function takeSteps(server: Server, slots: number, client: Client, context: OperationContext): Promise<void> {
  const { DefaultLogger, NativeConnection, Runtime, Worker } = load('worker');
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const connection = await NativeConnection.connect(connectionTo(context.root, server));
  const { address, namespace, taskQueue } = server;
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    activities: { performStep: (step: RunStep) => performStep(context, client, step) },
    workflowsPath: bundlePath('workflow.js'),
    bundlerOptions: {
      webpackConfigHook(config) {
        config.resolve.modules.push(sdkFolder());
        return config;
      },
    },
    maxConcurrentActivityTaskExecutions: slots,
    maxHeartbeatThrottleInterval: LOOK_MS,
  });
  context.progress(`Taking steps from ${taskQueue} at ${address}. Ctrl-C ends it`);
  await worker.run().finally(() => connection.close());
}

/** Runs up to `slots` steps at once. Returns after INT or TERM, once its steps have been handed back. */
export async function runWorker(
  flags: Partial<Server> & { slots: number },
  context: OperationContext,
): Promise<Server> {
  const { root, workspace } = context;
  const server = serverOf(root, flags);
  await requireServer(root, server);
  setUpWorkspace(workspace);
  await withClient(root, server, (client) => takeSteps(server, flags.slots, client, context));
  return server;
}
