import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { readState } from '../../core/fleet/state';
import { readableError } from '../../core/harness/api-error';
import { providerLimit } from '../../core/harness/provider-limit';
import { passGate } from '../../core/record/gate';
import { dropUnseen, noteHandled, takeNotes } from '../../core/record/inbox';
import { endSession, noteConversation } from '../../core/record/sessions';
import { noteReplyUsage, noteUsage } from '../../core/record/spending';
import { endRun, endTurn, notePrompt, startTurn, toolCall, toolResult } from '../../core/record/turns';
import { reportUsageLimit } from '../../core/runtime/usage-limit';
import { waitUntil } from '../../data/os/waiting';
import type { Usage } from '../../domain/usage';
import { type Handlers, InSessionSchema, type Link } from './link';
import { fileOf } from './messages';
import type { Additions } from './protocol';
import {
  ErrorSchema,
  hasFailed,
  type Info,
  InfoSchema,
  isTurn,
  type Part,
  PartSchema,
  SessionMessageSchema,
  textOf,
} from './schemas';

const RequestSchema = v.object({ ...InSessionSchema.entries, agent: v.string() });
export const ToolSchema = v.object({
  ...InSessionSchema.entries,
  tool: v.string(),
  callID: v.string(),
  args: v.unknown(),
});
const RefusalSchema = v.object({ headers: v.record(v.string(), v.string()), body: v.string() });
const StatusSchema = v.object({
  ...InSessionSchema.entries,
  status: v.object({ type: v.string(), message: v.optional(v.string(), 'the request failed') }),
});
const ABORTED = 'MessageAbortedError';

/** The work on one prompt. */
interface Run {
  /** The id of the open turn's reply. */
  turn?: string;
  /** A command's subagent is called with no request before it, and under the id of its part. */
  subtask?: string;
  hasBegun?: boolean;
  failure?: string;
  isAborted?: boolean;
  /** What the provider's last refusal meant, and whether the run ends for it. */
  refusal?: { resetsAt?: number };
  isAtLimit?: boolean;
}

function usageOf({ tokens, cost }: Part, model: string | undefined): Usage {
  if (!tokens) return { model };
  const { input, output, reasoning, cache } = tokens;
  const billed = { input, output: output + reasoning, cacheRead: cache.read, cacheWrite: cache.write };
  // OpenCode gives 0 for a model that has no price, and that is not the same as free.
  return { tokens: billed, cost: cost || undefined, model };
}

/** Turns OpenCode's hooks and events into the record. One reply of the model is one turn. */
export function recordTurns(link: Link): Handlers {
  let run: Run | undefined;
  /** The reply of a compaction that belongs to no prompt, once it has ended. */
  let summary: Info | undefined;
  /** The model of each reply that is being given. A fork repeats the parts of old replies, which must not count again. */
  const models = new Map<string, string | undefined>();

  function closeTurn(): void {
    const { session } = link;
    const reply = run?.turn && session?.message(run.turn);
    if (!run || !session || !reply) return;
    run.turn = undefined;
    if (!reply.info.time.completed || (run.isAborted && !run.isAtLimit)) return;
    const end = { reply: textOf(reply.parts), error: run.failure };
    link.record((recording) =>
      endTurn(recording, { ...end, conversation: session.save(recording, { last: reply.info.id }) }),
    );
  }

  function closeRun(): void {
    const { session } = link;
    closeTurn();
    const [ended, compacted] = [run, summary];
    run = summary = undefined;
    link.record((recording) => {
      if (session) noteConversation(recording, session.save(recording));
      const { error } = compacted ?? {};
      if (!ended && compacted && recording.state.inbox.prompt?.isCommand)
        noteHandled(recording, error && readableError(error.data?.message ?? error.name));
      if (!ended) return;
      if (ended.isAtLimit) reportUsageLimit(recording, ended.refusal?.resetsAt);
      if (!recording.state.hold) dropUnseen(recording);
      endRun(recording, { error: ended.failure, interrupted: ended.isAborted && !ended.isAtLimit });
    });
  }

  /** After a failure, OpenCode says that it is idle before it has finished the reply, and again after that. */
  function closeRunIfOver(): void {
    const isYetToBegin = run && !run.hasBegun && !run.failure;
    if (!link.isBusy && !isYetToBegin && !(run?.turn && link.session?.openReply())) closeRun();
  }

  function noteFailure(current: Run, message: string): void {
    current.failure = readableError(message);
    current.isAtLimit = current.refusal !== undefined;
  }

  async function beginReply(sessionID: string): Promise<void> {
    const session = link.session ? link.own(sessionID) : await link.follow(sessionID);
    const reply = session?.openReply();
    // The same reply is asked for again after a failure.
    if (reply && reply.id === run?.turn) return void Object.assign(run, { refusal: undefined });
    if (session) closeTurn();
    if (session) link.isBusy = true;
    const turn = reply && isTurn(reply) ? reply.id : undefined;
    if (turn) run ??= { hasBegun: true };
    const current = run;
    const isAbandoned = (): boolean => run !== current || !link.isBusy;
    const mayGo = await passGate(
      link.agent,
      (recording) => {
        if (!session || !current || !turn || isAbandoned()) return;
        Object.assign(current, { turn, failure: undefined, refusal: undefined });
        // First, since a retry goes back to the checkpoint that this takes, which must not hold the prompt.
        startTurn(recording);
        noteConversation(recording, session.save(recording, { next: turn }));
      },
      { isAbandoned, isTurn: turn !== undefined },
    );
    if (!mayGo) await waitUntil(isAbandoned, Number.POSITIVE_INFINITY, 50);
  }

  return {
    async prompt(data): Promise<Additions | undefined> {
      const { info, parts } = v.parse(SessionMessageSchema, data);
      const before = link.session;
      const session = await link.follow(info.sessionID);
      if (!session) return undefined;
      if (session !== before) run = undefined;
      if (!textOf(parts) && parts.every(({ type }) => type === 'text' || type === 'compaction')) return undefined;
      const isSteering = run !== undefined;
      run ??= {};
      return link.record((recording) => {
        if (!isSteering) noteConversation(recording, session.save(recording, { next: info.id }));
        notePrompt(recording, textOf(parts));
        const images = (recording.state.inbox.prompt?.images ?? []).map(({ path, mediaType }) =>
          fileOf({ mediaType, data: readFileSync(path, 'base64') }),
        );
        return { images, notes: takeNotes(recording) };
      });
    },

    async request(data): Promise<void> {
      const { sessionID, agent } = v.parse(RequestSchema, data);
      if (agent !== 'title') await beginReply(sessionID);
    },

    async tool(data): Promise<void> {
      const { sessionID, tool, callID: toolCallId, args: input } = v.parse(ToolSchema, data);
      if (tool === 'task' && run && (link.own(sessionID)?.openReply()?.id ?? run.turn) !== run.turn) {
        run.subtask = toolCallId;
        await beginReply(sessionID);
      }
      if (link.own(sessionID) && run) link.record((recording) => toolCall(recording, { tool, toolCallId, input }));
    },

    'message.updated'(data): void {
      const { info } = v.parse(v.object({ info: InfoSchema }), data);
      const wasOpen = models.has(info.id);
      if (info.time.completed) models.delete(info.id);
      else if (info.role === 'assistant') models.set(info.id, info.modelID);
      link.own(info.sessionID)?.putInfo(info);
      if (info.summary === true && info.time.completed && !run && link.own(info.sessionID)) summary = info;
      if (wasOpen && link.own(info.sessionID)) closeRunIfOver();
    },

    'message.part.updated'(data): void {
      const { sessionID, part } = v.parse(v.object({ ...InSessionSchema.entries, part: PartSchema }), data);
      const { id, type, messageID, tool, callID, state } = part;
      const isOfTurn = messageID === run?.turn;
      link.own(sessionID)?.putPart(part);
      if (type === 'step-finish' && models.has(messageID))
        link.record((recording) =>
          (isOfTurn ? noteReplyUsage : noteUsage)(recording, usageOf(part, models.get(messageID))),
        );
      if (type !== 'tool' || !isOfTurn) return;
      const toolCallId = id === run?.subtask ? id : callID;
      const result = { tool, toolCallId, error: hasFailed(part), message: state?.error ?? state?.output };
      link.record((recording) => toolResult(recording, result));
    },

    'message.removed'(data): void {
      const { sessionID, messageID } = v.parse(v.object({ ...InSessionSchema.entries, messageID: v.string() }), data);
      link.own(sessionID)?.remove(messageID);
    },

    refused(data): void {
      const { headers, body } = v.parse(RefusalSchema, data);
      const refusal = providerLimit(`429 ${body}`, headers);
      // A compaction that we asked for must not wait for hours either.
      if (refusal && link.isBusy && readState(link.agent).inbox.prompt) run ??= { hasBegun: true };
      if (run) run.refusal = refusal;
    },

    async 'session.status'(data): Promise<void> {
      const { sessionID, status } = v.parse(StatusSchema, data);
      if (link.own(sessionID)) {
        link.isBusy = status.type !== 'idle';
        if (run && link.isBusy) run.hasBegun = true;
        closeRunIfOver();
      }
      if (status.type !== 'retry' || !run?.refusal) return;
      // OpenCode would go on trying for hours, and would then work in an agent that was continued elsewhere.
      noteFailure(run, status.message);
      await link.api.post(`/session/${link.session?.id}/abort`);
    },

    'session.error'(data): void {
      const { sessionID, error } = v.parse(v.object({ sessionID: v.optional(v.string()), error: ErrorSchema }), data);
      if (!link.own(sessionID ?? '')) return;
      // It may refuse a message of ours before any hook has told of it.
      if (readState(link.agent).inbox.prompt) run ??= {};
      if (!run) return;
      // Not every limit comes as a 429: Anthropic's may be a 400, and one in the middle of a stream has no status.
      run.refusal ??= providerLimit(String(error.data?.responseBody));
      if (error.name === ABORTED) run.isAborted = true;
      else noteFailure(run, error.data?.message ?? error.name);
      closeRunIfOver();
    },

    goodbye(): void {
      if (!link.isBusy || run?.failure) closeRun();
      if (!link.isReloading) link.record((recording) => endSession(recording));
    },
  };
}
