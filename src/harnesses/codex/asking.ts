import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import { readState } from '../../core/fleet/state';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { OptionSchema } from '../../core/harness/parsing';
import { steerThrough } from '../../core/record/inbox';
import { askUser } from '../../core/record/questions';
import { recordSafely } from '../../core/record/recording';
import { logError } from '../../data/os/debug-log';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { type Answer, type Asking, choiceAmong, permissionFor } from '../../domain/question';
import type { Connection, Notice } from './app-server';

/** Codex's app-server sends a question to all of a thread's clients, and takes the first answer. We are a second one. */

const CONFIRM_MS = 10_000;
const JOIN_TRIES = 20;
const StatusSchema = v.object({ threadId: v.string(), status: v.object({ type: v.string() }) });
const EditSchema = v.object({ type: v.literal('fileChange'), id: v.string(), changes: v.array(v.looseObject({})) });

const words = v.nullish(v.string());
const QuestionSchema = v.object({
  id: v.string(),
  question: v.string(),
  isOther: v.optional(v.boolean()),
  // Our answers are logged, so a secret is typed in Codex's own terminal.
  isSecret: v.optional(v.literal(false)),
  options: v.nullish(v.array(OptionSchema)),
});
/** The requests of the server that a person answers. */
const RequestSchema = v.variant('method', [
  v.object({
    method: v.literal('item/commandExecution/requestApproval'),
    params: v.object({
      command: v.string(),
      cwd: words,
      reason: words,
      networkApprovalContext: v.optional(v.unknown()),
      additionalPermissions: v.optional(v.unknown()),
    }),
  }),
  v.object({
    method: v.literal('item/fileChange/requestApproval'),
    params: v.object({ itemId: v.string(), reason: words, grantRoot: words }),
  }),
  v.object({
    method: v.literal('item/tool/requestUserInput'),
    params: v.object({ questions: v.array(QuestionSchema) }),
  }),
]);

interface Dialog {
  askings: Asking[];
  result(answers: Answer[]): object;
}

function approval(tool: string, input: object): Dialog {
  const given = Object.entries(input).filter(([, value]) => value !== null && value !== undefined);
  return {
    askings: [permissionFor(tool, Object.fromEntries(given))],
    result: ([answer]) => ({ decision: answer?.accepted ? 'accept' : 'decline' }),
  };
}

/** Gives nothing for a request that cannot be shown whole. `edits` has the changes of each edit under way, by its id. */
function dialogOf(notice: Notice, edits: ReadonlyMap<string, object[]>): Dialog | undefined {
  const parsed = v.safeParse(RequestSchema, notice);
  if (!parsed.success) return undefined;
  const { method, params } = parsed.output;
  if (method === 'item/commandExecution/requestApproval') return approval('Bash', params);
  if (method === 'item/fileChange/requestApproval') {
    const { itemId, reason, grantRoot } = params;
    const changes = edits.get(itemId);
    return changes && approval('apply_patch', { changes, reason, grantRoot });
  }
  const { questions } = params;
  return {
    askings: questions.map(({ question, options, isOther }) => ({
      ...choiceAmong(question, options ?? []),
      freeText: isOther,
    })),
    result: (answers) => ({
      answers: Object.fromEntries(questions.map(({ id }, at) => [id, { answers: answers[at]?.chosen ?? [] }])),
    }),
  };
}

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
