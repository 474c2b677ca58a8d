import { fork } from 'node:child_process';
import { once } from 'node:events';
import { hostname } from 'node:os';
import * as v from 'valibot';
import type { OperationContext } from '../../../core/operations/context';
import { bundlePath } from '../../../data/store/paths';
import { setUpWorkspace } from '../../../data/store/workspace';
import type { RunStep, StepResult } from '../../../domain/pipeline/run';
import { addCost } from '../../../domain/pipeline/run';
import { oneLine } from '../../../domain/text';
import { runnerEnvironment } from '../../automation/runner/presence';
import { load, sdkFolder } from './sdk';
import { connectionTo, requireServer, type Server, serverOf } from './server';
import type { Report } from './step';

const HEARTBEAT_MS = 1000;
/** A run has one step under way, so this many runs can share a worker. */
const MOST_STEPS = 4;
/** What tries at this step have cost, by workspace. It travels in the heartbeats, so a lost try still counts. */
const SpentSchema = v.fallback(v.record(v.string(), v.nullable(v.number())), {});

async function performStep({ root, progress }: OperationContext, step: RunStep): Promise<StepResult> {
  const activity = load('activity').Context.current();
  const here = `${hostname()}:${root}`;
  const spent = { ...v.parse(SpentSchema, activity.info.heartbeatDetails) };
  const elsewhere = Object.values({ ...spent, [here]: null }).reduce(addCost, null);
  progress(oneLine(`${step.name} (${step.run.title})`));
  const child = fork(bundlePath('step.js'), [root], { detached: true, env: runnerEnvironment(root) });
  const hangUp = (): unknown => child.connected && child.disconnect();
  let result: StepResult | undefined;
  child.on('message', (report: Report) => {
    spent[here] = report.cost;
    result ??= report.result;
    if (result) hangUp();
  });
  child.send({ ...step, budget: step.budget === null ? null : step.budget - (elsewhere ?? 0) });
  activity.cancellationSignal.addEventListener('abort', hangUp);
  const timer = setInterval(() => activity.heartbeat(spent), HEARTBEAT_MS);
  const [code, signal] = await once(child, 'exit').finally(() => clearInterval(timer));
  if (result) return { ...result, cost: addCost(result.cost, elsewhere) };
  activity.heartbeat(spent);
  activity.cancellationSignal.throwIfAborted();
  throw new Error(`its process on ${hostname()} ended with ${code ?? signal}`);
}

/** Returns after INT or TERM, once its steps have been handed back. */
export async function runWorker(flags: Partial<Server>, context: OperationContext): Promise<Server> {
  const { DefaultLogger, NativeConnection, Runtime, Worker } = load('worker');
  const { root, workspace, progress } = context;
  const server = serverOf(root, flags);
  await requireServer(root, server);
  setUpWorkspace(workspace);
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const connection = await NativeConnection.connect(connectionTo(root, server));
  const { address, namespace, taskQueue } = server;
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    activities: { performStep: (step: RunStep) => performStep(context, step) },
    workflowsPath: bundlePath('workflow.js'),
    bundlerOptions: {
      webpackConfigHook(config) {
        config.resolve.modules.push(sdkFolder());
        return config;
      },
    },
    maxConcurrentActivityTaskExecutions: MOST_STEPS,
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
  });
  progress(`Taking steps from ${taskQueue} at ${address}. Ctrl-C ends it`);
  await worker.run().finally(() => connection.close());
  return server;
}
