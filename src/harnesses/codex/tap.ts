import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import * as v from 'valibot';
import { type WebSocket, WebSocketServer } from 'ws';
import { logError } from '../../data/os/debug-log';
import { parseJson } from '../../domain/events';
import { type Connection, linkTo, type Notice, NoticeSchema, withServer } from './app-server';
import type { Opening } from './arguments';
import { OpenedSchema, SettingsSchema, type Thread, TurnSchema } from './thread';

/**
 * Codex's terminal interface reaches its server through us. The server does not say which thread is on the screen, and
 * the interface refuses some of the user's arguments, so we read the one here and add the others.
 */

const OPENS = ['thread/start', 'thread/resume', 'thread/fork'];
const RequestSchema = v.looseObject(NoticeSchema.entries);
const ReplySchema = v.object({ id: NoticeSchema.entries.id, result: OpenedSchema });

export interface Tap extends Connection {
  /** The thread on the screen, with the id of the turn that it is running. */
  thread?: Thread & { turn?: string };
  /** Each thread is opened with this. What the user changes in the interface is taken out. */
  opening: Opening;
  /** Hears all that the server tells the interface, and `opened` when that has opened a thread. */
  listen(listener: (notice: Notice) => unknown): void;
  /** Answers a request of the server's. */
  reply(id: Notice['id'], result: object): void;
  close(): void;
}

function withOpening(params: Notice['params'], opening: Opening): object {
  const given = Object.entries(opening).filter(([, value]) => value !== undefined);
  // The server takes a sandbox or a profile of permissions, and not both.
  return { ...params, ...(opening.sandbox && { permissions: undefined }), ...Object.fromEntries(given) };
}

function followUser({ opening }: Tap, change: Notice['params']): void {
  if (change.model) opening.model = undefined;
  if (change.permissions || change.sandboxPolicy || change.approvalPolicy || change.approvalsReviewer)
    opening.sandbox = opening.approvalPolicy = opening.approvalsReviewer = undefined;
}

function followThread({ thread }: Tap, { method, params }: Notice): void {
  if (!thread || params.threadId !== thread.id) return;
  if (method === 'thread/settings/updated') thread.settings = v.parse(SettingsSchema, params.threadSettings);
  else if (method === 'turn/started') thread.turn = v.parse(TurnSchema, params).turn.id;
  else if (method === 'turn/completed') thread.turn = undefined;
}

/** Listens on `socket`, and passes all on to the server at `server`. */
export async function openTap(socket: string, server: string, opening: Opening): Promise<Tap> {
  const notices = new EventEmitter();
  const web = createServer();
  let asker: WebSocket | undefined;
  const tap: Tap = {
    opening,
    call: (method, params) => withServer(server, (call) => call(method, params)),
    next: (method, threadId) =>
      new Promise((resolve) => {
        const look = (notice: Notice): void => {
          if (notice.method !== method || notice.params.threadId !== threadId) return;
          notices.off('notice', look);
          resolve(notice);
        };
        notices.on('notice', look);
      }),
    listen: (listener) =>
      notices.on('notice', async (notice: Notice) => {
        try {
          await listener(notice);
        } catch (error) {
          logError(`following Codex's ${notice.method}`, error);
        }
      }),
    reply: (id, result) => asker?.send(JSON.stringify({ id, result })),
    close: () => web.close(),
  };
  tap.listen((notice) => followThread(tap, notice));

  async function pass(client: WebSocket): Promise<void> {
    client.pause();
    const link = await linkTo(server);
    const openings = new Map<unknown, string>();
    for (const [side, other] of [[client, link] as const, [link, client] as const])
      side.on('error', (error) => logError("passing on Codex's calls", error)).on('close', () => other.terminate());
    link.on('open', () => client.resume());
    client.on('message', (bytes) => {
      const request = parseJson(String(bytes));
      if (!v.is(RequestSchema, request)) return link.send(String(bytes));
      const { id, method, params } = request;
      if (method === 'thread/settings/update') followUser(tap, params);
      const isKnown = tap.thread && method === 'thread/resume' && params.threadId === tap.thread.id;
      // Such a thread makes up a title, and has no permissions.
      const isHelper = method === 'thread/start' && params.ephemeral;
      if (!OPENS.includes(method) || isHelper || isKnown) return link.send(String(bytes));
      openings.set(id, method);
      link.send(JSON.stringify({ ...request, params: withOpening(params, opening) }));
    });
    link.on('message', (bytes) => {
      client.send(String(bytes));
      const message = parseJson(String(bytes));
      if (v.is(NoticeSchema, message)) {
        if (message.id !== undefined) asker = link;
        notices.emit('notice', message);
        return;
      }
      const reply = v.safeParse(ReplySchema, message);
      if (!reply.success || !openings.has(reply.output.id)) return;
      const params = { by: openings.get(reply.output.id), isFirst: !tap.thread };
      tap.thread = reply.output.result;
      notices.emit('notice', { method: 'opened', params });
    });
  }

  new WebSocketServer({ server: web, maxPayload: 0 }).on('connection', pass);
  await once(web.listen(socket), 'listening');
  return tap;
}
