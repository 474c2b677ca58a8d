import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import { readState } from '../../core/fleet/state';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { askUser } from '../../core/record/questions';
import { recordSafely } from '../../core/record/recording';
import { steerThrough } from '../../core/record/steer';
import { logError } from '../../data/os/debug-log';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import type { Answer } from '../../domain/question';
import type { Connection, Notice } from './app-server';
import { dialogOf } from './requests';

/** Codex's app-server sends a question to all of a thread's clients, and takes the first answer. We are a second one. */

const CONFIRM_MS = 10_000;
const JOIN_TRIES = 20;
const StatusSchema = v.object({ threadId: v.string(), status: v.object({ type: v.string() }) });
const EditSchema = v.object({ type: v.literal('fileChange'), id: v.string(), changes: v.array(v.looseObject({})) });

/** Posts Codex's questions, and hands our answers back, for as long as the connection lasts. */
export function relayQuestions(agent: AgentPaths, { call, reply, listen }: Connection): void {
  const open = new Set<unknown>();
  const active = new Set<string>();
  const edits = new Map<string, object[]>();

  /** We are a thread's client only while it works, since a client keeps it loaded after /clear. */
  async function follow({ threadId, status }: v.InferOutput<typeof StatusSchema>): Promise<void> {
    if (status.type !== 'active') {
      if (active.delete(threadId)) await call('thread/unsubscribe', { threadId });
      return;
    }
    if (active.has(threadId)) return;
    active.add(threadId);
    for (let tries = 1; active.has(threadId); tries++) {
      try {
        await call('thread/resume', { threadId, excludeTurns: true });
        return;
      } catch (error) {
        // A new thread cannot be joined until its first prompt is on disk.
        if (tries === JOIN_TRIES) throw error;
        await delay(tries * 20);
      }
    }
  }

  /** A call that is declined fires no hook, through which the answer's message could go. */
  async function steer({ params: { threadId, turnId } }: Notice): Promise<void> {
    if (memoryOf(readState(agent)).session !== threadId) return;
    await steerThrough(agent, (text) =>
      call('turn/steer', { threadId, expectedTurnId: turnId, input: [{ type: 'text', text }] }),
    );
  }

  async function relay(request: Notice): Promise<void> {
    if (open.has(request.id)) return;
    open.add(request.id);
    const dialog = dialogOf(request, edits);
    if (!dialog) return;
    const isOver = (): boolean => !open.has(request.id);
    const hand = async (answers: Answer[]): Promise<boolean> => {
      await steer(request);
      reply(request.id, dialog.result(answers));
      return waitUntil(isOver, CONFIRM_MS);
    };
    // The dialog is ours to follow now. Otherwise the watch would take its last moments for a new one.
    recordSafely(agent, (recording) => {
      editMemory(recording).asked = undefined;
    });
    await askUser(agent, dialog.askings, { isOver, hand });
  }

  async function onNotice(notice: Notice): Promise<void> {
    const { id, method, params } = notice;
    if (method === 'serverRequest/resolved') open.delete(params.requestId);
    else if (method === 'thread/status/changed') await follow(v.parse(StatusSchema, params));
    else if (id !== undefined) await relay(notice);
    else if (v.is(EditSchema, params.item)) {
      if (method === 'item/started') edits.set(params.item.id, params.item.changes);
      else edits.delete(params.item.id);
    }
  }

  listen((notice) => onNotice(notice).catch((error) => logError("relaying Codex's question", error)));
}
