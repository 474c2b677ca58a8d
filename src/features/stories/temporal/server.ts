import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { logError } from '../../../data/os/debug-log';
import { expandHome } from '../../../data/os/home';
import { configPath, readConfig } from '../../../data/store/config';
import { bundlePath } from '../../../data/store/paths';
import { messageOf, Refusal } from '../../../domain/refusal';
import { oneLine } from '../../../domain/text';

interface Sdk {
  activity: typeof import('@temporalio/activity');
  client: typeof import('@temporalio/client');
  worker: typeof import('@temporalio/worker');
}

const PARTS = ['activity', 'client', 'worker', 'workflow'].map((part) => `@temporalio/${part}@1`);
const requireBeside = createRequire(bundlePath('cli.js'));

let globalModules: string | undefined;

/** `npm install --global .` only links to the clone, and from there Node does not see the other global packages. */
function resolveGlobal(name: string): string {
  globalModules ??= execFileSync('npm', ['root', '--global'], { encoding: 'utf8', stdio: 'pipe' }).trim();
  return requireBeside.resolve(name, { paths: [dirname(globalModules)] });
}

function locate(file: string): string {
  for (const resolve of [requireBeside.resolve, resolveGlobal]) {
    try {
      return resolve(`@temporalio/${file}`);
    } catch (error) {
      logError("looking for Temporal's SDK", error);
    }
  }
  throw new Refusal(
    'temporal_missing',
    "Temporal's SDK is not installed. It is large, so it does not come with mission-control.",
    `Run \`npm install -g ${PARTS.join(' ')}\`. Leave out -g where mission-control is installed in a project.`,
  );
}

export function load<Part extends keyof Sdk>(part: Part): Sdk[Part] {
  return requireBeside(locate(part));
}

/** The node_modules that holds the SDK. */
export function sdkFolder(): string {
  return dirname(dirname(dirname(locate('workflow/package.json'))));
}

export interface Server {
  address: string;
  namespace: string;
  taskQueue: string;
}

const ANSWER_MS = 10_000;

/** A flag, else the config, else the variable that Temporal's own tools read. */
export function serverOf(root: string, flags: Partial<Server>): Server {
  const { temporal } = readConfig(root);
  const { TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE } = process.env;
  return {
    address: flags.address ?? temporal.address ?? (TEMPORAL_ADDRESS || 'localhost:7233'),
    namespace: flags.namespace ?? temporal.namespace ?? (TEMPORAL_NAMESPACE || 'default'),
    taskQueue: flags.taskQueue ?? temporal.taskQueue ?? 'mission-control',
  };
}

export function connectionTo(root: string, { address }: Server): TemporalConnectionOptions {
  const { tls } = readConfig(root).temporal;
  const read = (path: string): Buffer => {
    try {
      return readFileSync(resolve(root, expandHome(path)));
    } catch (error) {
      throw new Refusal('bad_config', `temporal.tls: ${messageOf(error)}.`, `Correct it in ${configPath(root)}.`);
    }
  };
  const clientCertPair = tls?.cert && tls.key ? { crt: read(tls.cert), key: read(tls.key) } : undefined;
  const serverRootCACertificate = tls?.ca ? read(tls.ca) : undefined;
  return {
    address,
    apiKey: process.env.TEMPORAL_API_KEY || undefined,
    tls: tls && { serverRootCACertificate, clientCertPair },
  };
}

export async function withClient<T>(root: string, server: Server, work: (client: Client) => Promise<T>): Promise<T> {
  const { Client, Connection } = load('client');
  const connection = Connection.lazy(connectionTo(root, server));
  try {
    return await work(new Client({ connection, namespace: server.namespace }));
  } finally {
    await connection.close();
  }
}

export function withDeadline<T>(client: Client, call: () => Promise<T>): Promise<T> {
  return client.withDeadline(Date.now() + ANSWER_MS, call);
}

/**
 * Changes whenever a workflow's state can have. Temporal Cloud bills each query, but not the description that this is
 * made from, so a query is sent only when this is new.
 */
export function versionOf({ runId, historyLength }: WorkflowExecutionDescription): string {
  return `${runId} ${historyLength}`;
}

/** Refuses a server that does not answer for this namespace. Gives whether a worker has lately asked it for work. */
export function requireServer(root: string, server: Server): Promise<boolean> {
  const { address, namespace, taskQueue } = server;
  return withClient(root, server, async (client) => {
    const request = { namespace, taskQueue: { name: taskQueue } };
    try {
      return (await withDeadline(client, () => client.workflowService.describeTaskQueue(request))).pollers.length > 0;
    } catch (error) {
      throw new Refusal(
        'temporal_unreachable',
        `Temporal at ${address} does not answer for the namespace ${namespace}: ${oneLine(messageOf(error))}`,
        `Start one with \`temporal server start-dev\`, or check --address, --namespace and "temporal" in ${configPath(root)}.`,
      );
    }
  });
}
