import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import { parseJson } from '../../domain/events';

/** A client of Codex's app-server, which speaks JSON-RPC over a WebSocket on a Unix socket. */

const ANSWER_MS = 20_000;

/** The server sends requests of its own, which also have an id. */
const ReplySchema = v.union([
  v.object({ id: v.number(), error: v.object({ message: v.string() }) }),
  v.object({ id: v.number(), result: v.looseObject({}) }),
]);
const LoadedSchema = v.object({ data: v.array(v.string()) });
const ThreadSchema = v.object({
  id: v.string(),
  ephemeral: v.boolean(),
  parentThreadId: v.nullish(v.string()),
  status: v.object({ type: v.string() }),
});
type Thread = v.InferOutput<typeof ThreadSchema>;

export type ServerCall = (method: string, params: object) => Promise<unknown>;

/** The server answered with an error, so it has not done what was asked. After any other failure it may have. */
export class RejectedCall extends Error {}

export const CLIENT = { clientInfo: { name: 'mission-control', version: '1' } };

/** A request or a notification from the server. */
const NoticeSchema = v.object({
  id: v.optional(v.union([v.number(), v.string()])),
  method: v.string(),
  params: v.looseObject({}),
});
export type Notice = v.InferOutput<typeof NoticeSchema>;

export interface Connection {
  call: ServerCall;
  /** Answers a request of the server's. */
  reply(id: Notice['id'], result: object): void;
  listen(listener: (notice: Notice) => void): void;
  close(): void;
}

export async function connectTo(socket: string): Promise<Connection> {
  // Loaded here, so that no command pays for it at its start.
  const { WebSocket } = await import('ws');
  const link = new WebSocket('ws://localhost/', { createConnection: () => connect(socket), perMessageDeflate: false });
  const failure = new Promise<never>((_, reject) => {
    link.on('error', reject).on('close', () => reject(new Error("Codex's app-server hung up")));
  });
  const inTime = <T>(answer: Promise<T>): Promise<T> => {
    const isLate = delay(ANSWER_MS, undefined, { ref: false }).then(() => {
      throw new Error("Codex's app-server did not answer");
    });
    return Promise.race([answer, failure, isLate]);
  };
  let lastId = 0;
  const call: ServerCall = (method, params) => {
    const id = ++lastId;
    const answer = new Promise((resolve, reject) => {
      const onMessage = (bytes: unknown): void => {
        const reply = parseJson(String(bytes));
        if (!v.is(ReplySchema, reply) || reply.id !== id) return;
        link.off('message', onMessage);
        if ('error' in reply) reject(new RejectedCall(`${method}: ${reply.error.message}`));
        else resolve(reply.result);
      };
      link.on('message', onMessage).send(JSON.stringify({ id, method, params }));
    });
    return inTime(answer);
  };
  try {
    await inTime(once(link, 'open'));
    await call('initialize', { ...CLIENT, capabilities: { experimentalApi: true } });
  } catch (error) {
    link.terminate();
    throw error;
  }
  link.send(JSON.stringify({ method: 'initialized' }));
  return {
    call,
    reply: (id, result) => link.send(JSON.stringify({ id, result })),
    listen: (listener) =>
      link.on('message', (bytes) => {
        const notice = parseJson(String(bytes));
        if (v.is(NoticeSchema, notice)) listener(notice);
      }),
    close: () => link.terminate(),
  };
}

/** Runs `work` with a connection to the server at `socket`. */
export async function withServer<T>(socket: string, work: (call: ServerCall) => Promise<T>): Promise<T> {
  const { call, close } = await connectTo(socket);
  return work(call).finally(close);
}

/** The user's conversations that the server has loaded. Codex's own helpers and subagents are left out. */
export async function openThreads(call: ServerCall): Promise<Thread[]> {
  const threads: Thread[] = [];
  for (const threadId of v.parse(LoadedSchema, await call('thread/loaded/list', {})).data)
    threads.push(v.parse(v.object({ thread: ThreadSchema }), await call('thread/read', { threadId })).thread);
  return threads.filter(({ ephemeral, parentThreadId }) => !ephemeral && !parentThreadId);
}
