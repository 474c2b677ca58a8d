import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import type { WebSocket } from 'ws';
import { logError } from '../../data/os/debug-log';
import { parseJson } from '../../domain/events';
import { lastLines } from '../../domain/text';

/** A client of Codex's app-server, which speaks JSON-RPC: over a WebSocket on a Unix socket, or in lines. */

const ANSWER_MS = 30_000;
const LEAVE_MS = 5000;

/** The server sends requests of its own, which also have an id. */
const ReplySchema = v.union([
  v.object({ id: v.number(), error: v.object({ message: v.string() }) }),
  v.object({ id: v.number(), result: v.looseObject({}) }),
]);

/** A request or a notification. */
export const NoticeSchema = v.object({
  id: v.optional(v.union([v.number(), v.string()])),
  method: v.string(),
  params: v.looseObject({}),
});
export type Notice = v.InferOutput<typeof NoticeSchema>;

export type ServerCall = (method: string, params: object) => Promise<unknown>;

export interface Connection {
  call: ServerCall;
  /** The server's next notification of this kind about that thread. */
  next(method: string, threadId: string): Promise<Notice>;
}

/** `heard` has a `message` for each text from the server, and `failure` rejects once no more can come. */
async function greet(send: (text: string) => void, heard: EventEmitter, failure: Promise<never>): Promise<Connection> {
  function first<T>(isIt: (message: unknown) => message is T): Promise<T> {
    const found = new Promise<T>((resolve) => {
      const onMessage = (bytes: unknown): void => {
        const message = parseJson(String(bytes));
        if (!isIt(message)) return;
        heard.off('message', onMessage);
        resolve(message);
      };
      heard.on('message', onMessage);
    });
    return Promise.race([found, failure]);
  }
  let lastId = 0;
  const call: ServerCall = async (method, params) => {
    const id = ++lastId;
    const answer = first(
      (reply): reply is v.InferOutput<typeof ReplySchema> => v.is(ReplySchema, reply) && reply.id === id,
    );
    send(JSON.stringify({ id, method, params }));
    const reply = await Promise.race([answer, delay(ANSWER_MS, undefined, { ref: false })]);
    if (!reply) throw new Error("Codex's app-server did not answer");
    if ('error' in reply) throw new Error(reply.error.message);
    return reply.result;
  };
  const clientInfo = { name: 'mission-control', version: '1' };
  await call('initialize', { clientInfo, capabilities: { experimentalApi: true } });
  send(JSON.stringify({ method: 'initialized' }));
  return {
    call,
    next: (method, threadId) =>
      first(
        (notice): notice is Notice =>
          v.is(NoticeSchema, notice) && notice.method === method && notice.params.threadId === threadId,
      ),
  };
}

/** A WebSocket that is still opening. */
export async function linkTo(socket: string): Promise<WebSocket> {
  // Loaded here, so that no command pays for it at its start.
  const { WebSocket } = await import('ws');
  const options = { createConnection: () => connect(socket), perMessageDeflate: false, maxPayload: 0 };
  return new WebSocket('ws://localhost/', options);
}

/** Runs `work` with a connection to the server at `socket`. */
export async function withServer<T>(socket: string, work: (call: ServerCall) => Promise<T>): Promise<T> {
  const link = await linkTo(socket);
  const failure = new Promise<never>((_, reject) => {
    link.on('error', reject).on('close', () => reject(new Error("Codex's app-server hung up")));
  });
  try {
    await Promise.race([once(link, 'open'), failure]);
    return await work((await greet((text) => link.send(text), link, failure)).call);
  } finally {
    link.terminate();
  }
}

/** Where a server runs. */
export interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Runs `work` with a server that is started for it. That has saved all and is gone when this returns. */
export async function withOwnServer<T>(
  args: string[],
  { cwd, env }: Place,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const child = spawn('codex', [...args, 'app-server'], { cwd, env });
  let said = '';
  const hear = (words: unknown): void => {
    said = `${said}${words}\n`.slice(-4000);
  };
  const closed = new Promise((resolve) => child.on('close', resolve).on('error', hear));
  const failure = closed.then(() => {
    throw new Error(lastLines(said, 6).join('\n') || 'it gave no answer');
  });
  child.stderr.on('data', hear);
  child.stdin.on('error', (error) => logError('writing to Codex', error));
  const heard = new EventEmitter();
  createInterface(child.stdout).on('line', (line) => (line.startsWith('{') ? heard.emit('message', line) : hear(line)));
  try {
    return await work(await greet((text) => child.stdin.write(`${text}\n`), heard, failure));
  } finally {
    child.stdin.end();
    const impatience = setTimeout(() => child.kill('SIGTERM'), LEAVE_MS);
    await closed;
    clearTimeout(impatience);
  }
}
