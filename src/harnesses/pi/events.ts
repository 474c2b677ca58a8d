import * as v from 'valibot';
import { readableError } from '../../core/harness/api-error';
import { chosenHome } from '../../core/harness/folders';
import { agentVariables, identify } from '../../core/harness/identity';
import { providerLimit } from '../../core/harness/provider-limit';
import { passGate } from '../../core/record/gate';
import { dropUnseen, takeSteering } from '../../core/record/inbox';
import { recordSafely } from '../../core/record/recording';
import { endSession, noteConversation, startSession } from '../../core/record/sessions';
import { noteReplyUsage, noteUsage } from '../../core/record/spending';
import { endRun, endTurn, startTurn, type TurnEnd, toolCall, toolResult } from '../../core/record/turns';
import { reportUsageLimit } from '../../core/runtime/usage-limit';
import { logError } from '../../data/os/debug-log';
import { refOf } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { messageOf } from '../../domain/refusal';
import { listen, type Pi, type PiContext, type PiEvent } from './api';
import { folders } from './folders';
import { type Link, placeOf, record } from './link';
import { followPrompts } from './prompts';
import { followReadings } from './readings';
import { retryWindowMs } from './retries';
import { onStreamNews } from './stream';
import { sideRequestReader, usageOf } from './usage';

const StampedSchema = v.object({ timestamp: v.number() });

function turnEndOf({ message, toolResults }: PiEvent): TurnEnd {
  return {
    toolResultCount: toolResults.length,
    ...usageOf(message ?? {}),
    reply: message?.content,
    error: message?.stopReason === 'error' ? readableError(message.errorMessage ?? 'the request failed') : undefined,
  };
}

function openSession(link: Link, context: PiContext): void {
  const self = refOf(process.pid);
  const identity = link.agent ? undefined : identify('pi', self, context.cwd);
  link.agent ??= identity?.agent;
  if (!link.agent) return;
  const conversation = placeOf(context);
  recordSafely(link.agent, (recording) => {
    noteConversation(recording, conversation ?? null);
    identity?.introduce(recording, { headless: !context.hasUI });
    startSession(recording, { process: self, conversation, oneShot: !context.hasUI, home: chosenHome(folders()) });
    Object.assign(process.env, agentVariables(recording.agent, recording.spec));
  });
}

interface Turn {
  /** pi has announced it, and it has yet to pass the gate. */
  isDue: boolean;
  isOpen: boolean;
  model?: string;
  /** pi holds a message of ours for the next turn. */
  isSteered?: boolean;
  failure?: string;
  /** Of the provider's last response. Only the new line gives those of a refusal. */
  headers?: Record<string, string>;
  /** The event with which the provider's stream failed, as JSON. */
  streamError?: string;
  limit?: { resetsAt?: number };
}

/** The work on one prompt. */
interface Run {
  cwd: string;
  /** Failed requests in a row. */
  failures: number;
  /** The new line sends `agent_settled` when it is really done. */
  saysWhenSettled: boolean;
  /** Set from `agent_end` until the end is recorded, or pi goes on. */
  messageCount?: number;
  timer?: NodeJS.Timeout;
}

/** Turns pi's events into the record. Each handler records before it first yields, since the old line does not wait. */
export function recordEvents(pi: Pi, link: Link): void {
  const turn: Turn = { isDue: false, isOpen: false };
  const run: Run = { cwd: '', failures: 0, saysWhenSettled: false };
  let readSideRequests = sideRequestReader(undefined);
  let session: PiContext['sessionManager'] | undefined;

  listen(pi, 'session_start', (_, context) => {
    link.rewind = undefined;
    // Kept apart from the context, which throws once the old line has begun to shut down.
    session = context.sessionManager;
    run.cwd = context.cwd;
    readSideRequests = sideRequestReader(session.getSessionFile());
    try {
      openSession(link, context);
    } catch (error) {
      logError('starting to record pi', error);
      context.ui.notify(`mission-control is not recording: ${messageOf(error)}`, 'warning');
    }
  });

  followPrompts(pi, link);
  followReadings(pi, link);

  listen(pi, 'turn_start', () => {
    turn.isDue = true;
  });

  listen(pi, 'context', async ({ messages }, context) => {
    const { agent, rewind } = link;
    const { signal } = context;
    const isAbandoned = (): boolean => signal?.aborted === true;
    // On the old line this can come before the last turn's end has reached us.
    if (agent && (await waitUntil(() => turn.isDue, 2000, 2))) {
      Object.assign(turn, { isDue: false, isSteered: false });
      turn.isOpen = await passGate(agent, (recording) => startTurn(recording), { isAbandoned });
      if (!turn.isOpen) await waitUntil(isAbandoned, Number.POSITIVE_INFINITY, 50);
    }
    const isLater = (message: unknown): boolean =>
      v.is(StampedSchema, message) && message.timestamp >= (rewind?.at ?? 0);
    return rewind && { messages: [...rewind.kept, ...messages.filter(isLater)] };
  });

  // Only with a handler here does the old line hold a tool until the events before it were handled.
  pi.on('tool_call', () => undefined);

  listen(pi, 'tool_execution_start', ({ toolName = 'tool', toolCallId, args }) => {
    record(link, (recording) => toolCall(recording, { tool: toolName, toolCallId, input: args }));
  });

  link.steer = (): void => {
    const text = turn.isOpen ? record(link, takeSteering) : undefined;
    if (text === undefined) return;
    turn.isSteered = true;
    pi.sendUserMessage(text, { deliverAs: 'steer' });
  };
  // Both lines of pi wait for this event, so the message is there before the next request.
  listen(pi, 'tool_result', link.steer);

  listen(pi, 'tool_execution_end', ({ toolName, toolCallId, isError, result }) => {
    record(link, (recording) =>
      toolResult(recording, { tool: toolName, toolCallId, error: isError, message: result?.content }),
    );
  });

  listen(pi, 'after_provider_response', ({ headers }) => {
    turn.headers = headers;
  });

  onStreamNews(pi, (data) => {
    if (data.type !== 'codex.rate_limits') turn.streamError = JSON.stringify(data);
  });

  listen(pi, 'message_end', ({ message }) => {
    if (message?.role !== 'assistant') return;
    turn.model = message.model;
    record(link, (recording) => noteReplyUsage(recording, usageOf(message)));
  });

  listen(pi, 'turn_end', (event) => {
    run.saysWhenSettled = event.messageEntryId !== undefined;
    if (!turn.isOpen) return;
    const end = { ...turnEndOf(event), conversation: session && placeOf({ sessionManager: session }) };
    const said = `${event.message?.errorMessage} ${turn.streamError ?? ''}`;
    const limit = end.error ? providerLimit(said, turn.headers) : undefined;
    Object.assign(turn, { isOpen: false, failure: end.error, limit, headers: undefined, streamError: undefined });
    run.failures = end.error ? run.failures + 1 : 0;
    record(link, (recording) => endTurn(recording, end));
    countSideRequests();
  });

  function countSideRequests(): void {
    for (const usage of readSideRequests(turn.model)) record(link, (recording) => noteUsage(recording, usage));
  }

  function finishRun(): void {
    const { messageCount } = run;
    clearTimeout(run.timer);
    Object.assign(run, { messageCount: undefined, failures: 0 });
    countSideRequests();
    if (messageCount === undefined) return;
    record(link, (recording) => {
      if (turn.limit) reportUsageLimit(recording, turn.limit.resetsAt);
      if (turn.isSteered) dropUnseen(recording);
      endRun(recording, { error: turn.failure, messageCount });
    });
    turn.isSteered = false;
  }

  // pi may go on after `agent_end`: it retries a failed request, and compacts.
  listen(pi, 'agent_end', ({ messages }) => {
    run.messageCount = messages.length;
    if (run.saysWhenSettled) return;
    const waitMs = run.failures && retryWindowMs(run.failures, run.cwd);
    if (waitMs) run.timer = setTimeout(finishRun, waitMs).unref();
    else finishRun();
  });
  listen(pi, 'agent_settled', finishRun);
  listen(pi, 'agent_start', () => {
    clearTimeout(run.timer);
    run.messageCount = undefined;
  });

  // After these, pi has rebuilt its messages from the session.
  for (const name of ['session_compact', 'session_tree']) {
    listen(pi, name, (_, context) => {
      link.rewind = undefined;
      countSideRequests();
      record(link, (recording) => noteConversation(recording, placeOf(context) ?? null));
    });
  }

  listen(pi, 'session_shutdown', () => {
    finishRun();
    record(link, (recording) => endSession(recording));
  });
}
