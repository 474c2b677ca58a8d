import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Client } from '@temporalio/client';
import { expandHome } from '../../../data/os/home';
import { configPath, readConfig } from '../../../data/store/config';
import { messageOf, Refusal } from '../../../domain/refusal';
import { oneLine } from '../../../domain/text';
import { load } from './sdk';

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
