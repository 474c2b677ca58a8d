import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import * as v from 'valibot';
import { hasPrePush } from '../../../core/landing/push';
import { inspectTarget } from '../../../data/git/repo';
import { logError } from '../../../data/os/debug-log';
import { AnyRunSchema } from '../../../data/store/migrate/run';
import type { Run } from '../../../domain/pipeline/run';
import { messageOf, type Problem, Refusal } from '../../../domain/refusal';
import { type Exchange, receive, remoteUrl, send, withdraw } from './exchange';
import { type Server, versionOf, withClient, withDeadline } from './server';

/** The engine of a run on Temporal: it hands the run over, and keeps this workspace's copy and branches up to date. */

const POLL_MS = 500;
const AnswerSchema = v.nullable(v.object({ run: v.unknown(), done: v.number() }));

function workflowId({ uid, lease }: Run): string {
  return `mission-control-${uid}-${lease}`;
}

function exchangeOf({ uid, settings: { project, remote } }: Run): Exchange {
  return { repo: project, url: remoteUrl(project, remote), uid };
}

function commitsOf({ head, stories }: Run): string[] {
  return [head, ...stories.flatMap(({ work, dropped }) => [...dropped, ...(work ? [work.commit] : [])])];
}

function withPush(run: Run, push: boolean): Run {
  const open = run.open.filter(({ stage }) => push || stage !== 'push');
  return { ...run, open, settings: { ...run.settings, push } };
}

function isNamed(error: unknown, name: string): boolean {
  return error instanceof Error && error.name === name;
}

function logRunError({ id }: Run, error: unknown): void {
  process.stderr.write(`${new Date().toISOString()} Goal ${id}: ${messageOf(error)}\n`);
}

/** How far the workflow was followed. */
interface Seen {
  done: number;
  version?: string;
}

/** The workflow's state, if it has done more steps than were seen. It is started where the server does not know it. */
async function pollWorkflow(
  client: Client,
  { taskQueue }: Server,
  run: Run,
  seen: Seen,
): Promise<Seen & { run?: unknown }> {
  const handle = client.workflow.getHandle(workflowId(run));
  try {
    const description = await handle.describe();
    const [{ name }, version] = [description.status, versionOf(description)];
    if (name === 'COMPLETED') return { run: await handle.result(), done: Number.POSITIVE_INFINITY };
    if (name === 'RUNNING' || name === 'CONTINUED_AS_NEW') {
      // A pending task is about to change it again, or else no worker is there to answer.
      if (version === seen.version || description.raw.pendingWorkflowTask) return seen;
      return { ...seen, ...v.parse(AnswerSchema, await handle.query('since', seen.done)), version };
    }
    throw new Refusal(
      'workflow_ended',
      `Its workflow on Temporal is ${name.toLowerCase()}.`,
      'A resume starts a new one.',
    );
  } catch (error) {
    if (!isNamed(error, 'WorkflowNotFoundError')) throw error;
  }
  const options = { workflowId: workflowId(run), taskQueue, args: [run, seen.done] };
  await client.workflow.start('storyRun', { ...options, workflowIdReusePolicy: 'REJECT_DUPLICATE' });
  return seen;
}

export async function follow(
  root: string,
  server: Server,
  first: Run,
  save: (run: Run) => void,
  stop: AbortSignal,
): Promise<void> {
  const exchange = exchangeOf(first);
  await send(exchange, commitsOf(first));
  // No worker has the user's pre-push hook, so with one the push is left to this machine.
  const needsHook = hasPrePush(inspectTarget(first.settings.project));
  await withClient(root, server, async (client) => {
    let [run, trouble] = [withPush(first, first.settings.push && !needsHook), ''];
    let seen: Seen = { done: 0 };
    // The workers go on while this machine is offline or the server restarts, so only a refusal ends the run.
    const tolerateOutage = (error: unknown): null => {
      if (error instanceof Refusal && error.code !== 'remote_failed') throw error;
      if (messageOf(error) !== trouble) logRunError(first, error);
      trouble = messageOf(error);
      return null;
    };
    while (seen.done !== Number.POSITIVE_INFINITY) {
      await delay(POLL_MS, undefined, { signal: stop });
      const news = await withDeadline(client, () => pollWorkflow(client, server, run, seen)).catch(tolerateOutage);
      if (!news) continue;
      if (news.run) {
        const newer = v.parse(AnyRunSchema, news.run);
        if ((await receive(exchange, commitsOf(newer)).catch(tolerateOutage)) === null) continue;
        save(withPush(newer, first.settings.push));
        run = newer;
      }
      seen = { done: news.done, version: news.version };
    }
  });
}

/** Ends the workflow, and so the step on its worker. Returns a problem if Temporal could not be reached. */
export async function endWorkflow(root: string, server: Server, run: Run): Promise<Problem | undefined> {
  const id = workflowId(run);
  try {
    await withClient(root, server, (client) =>
      withDeadline(client, () => client.workflow.getHandle(id).terminate('Its run has ended.')),
    );
    return undefined;
  } catch (error) {
    if (isNamed(error, 'WorkflowNotFoundError')) return undefined;
    const message = `Temporal could not be told to end it, so its workers may go on: ${messageOf(error)}.`;
    return { code: 'temporal_unreachable', message, hint: `Run \`temporal workflow terminate -w ${id}\`.` };
  }
}

/** Removes the run's refs from the remote. A failure is only logged, since leftover refs do no harm. */
export async function clearRemote(run: Run): Promise<void> {
  try {
    await withdraw(exchangeOf(run));
  } catch (error) {
    logError('following a run on Temporal', error);
    logRunError(run, error);
  }
}
