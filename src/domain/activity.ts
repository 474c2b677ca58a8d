import { type AgentEvent, type EventOf, failureOf, type StopReason, type Tokens, totalTokens } from './events';
import type { ProcessRef } from './process';
import { addTokens, NO_TOKENS } from './usage';
import type { UsageLimit } from './usage-limit';

export const PHASES = ['new', 'pending', 'working', 'waiting', 'held', 'idle', 'ended', 'stopped', 'crashed'] as const;
type Phase = (typeof PHASES)[number];

/** The part of an agent's state that its status and its cost are read from. A log alone is enough to build it. */
export interface Activity {
  phase: Phase;
  /** When the phase began. */
  since: number;
  /** The time of the newest event. */
  lastAt: number;
  /** The question, or why it stopped, in words. */
  reason: string | null;
  stopReason: StopReason | null;
  failure: string | null;
  /** A turn began and never ended. It stays true after a crash. */
  inTurn: boolean;
  /** The last turn called tools, so the model has yet to answer. */
  awaitingModel: boolean;
  pauseAsked: boolean;
  /** We are ending its process, so that its end is no crash. */
  stopping: boolean;
  /** It was stopped or rolled back, and only a person's message may start it again. */
  awaitsUser: boolean;
  /** The process exits when its prompt is done. */
  oneShot: boolean;
  /** The session is open, and has had no turn yet. */
  isNewSession: boolean;
  /** The killswitch is not on. */
  recording: boolean;
  queued: number;
  /** Messages that never reached it, since a person last sent one. */
  dropped: number;
  process: ProcessRef | null;
  supervisor: ProcessRef | null;
  cost: number | null;
  tokens: number;
  costEstimated: boolean;
  /** The tokens that `cost` lacks, by model. */
  unpriced: readonly { model?: string; tokens: Tokens }[];
  /** Why some of its work is not being recorded. */
  unobserved: string | null;
  /** The usage limit that ended its last run. It stays after the reset, until the agent is set going again. */
  limit: UsageLimit | null;
  /** The process that will have it go on after that limit. */
  limitWatcher: ProcessRef | null;
}

export function newActivity(): Activity {
  return {
    phase: 'new',
    since: 0,
    lastAt: 0,
    reason: null,
    stopReason: null,
    failure: null,
    inTurn: false,
    awaitingModel: false,
    pauseAsked: false,
    stopping: false,
    awaitsUser: false,
    oneShot: false,
    isNewSession: false,
    recording: true,
    queued: 0,
    dropped: 0,
    process: null,
    supervisor: null,
    cost: null,
    tokens: 0,
    costEstimated: false,
    unpriced: [],
    unobserved: null,
    limit: null,
    limitWatcher: null,
  };
}

export function isMidRun({ inTurn, awaitingModel, phase }: Activity): boolean {
  return inTurn || awaitingModel || phase === 'pending' || phase === 'held';
}

/** The undo of a merge names no turn: it changes the user's checkout, and leaves the agent as it is. */
export function movesAgent(event: EventOf<'rollback' | 'undo' | 'redo'>): boolean {
  return event.event === 'rollback' || event.to !== undefined;
}

function enter(state: Activity, phase: Phase, reason: string | null = null): void {
  if (state.phase !== phase) state.since = state.lastAt;
  state.phase = phase;
  state.reason = reason;
  state.stopReason = null;
}

function leaveTurn(state: Activity): void {
  state.inTurn = false;
  state.awaitingModel = false;
}

function stop(state: Activity, reason: StopReason, message: string | undefined): void {
  enter(state, 'stopped', message);
  state.stopReason = reason;
}

/** Version 0.1.0 logged no `reason`, so for its lines the message has to tell. */
function stopReasonOf({ reason, message }: EventOf<'stopped'>): StopReason {
  return reason ?? (message?.startsWith('reached its limit') ? 'limit' : 'user');
}

function processOf({
  pid,
  pidStart,
}: EventOf<'session_start' | 'supervised' | 'launched' | 'limit_watched'>): ProcessRef | null {
  return pid ? { pid, start: pidStart ?? null } : null;
}

function addUsage(state: Activity, event: EventOf<'turn_end' | 'usage'>): void {
  const { tokens, cost, model } = event;
  state.tokens += totalTokens(tokens);
  state.costEstimated ||= event.estimated === true;
  if (cost !== undefined) state.cost = (state.cost ?? 0) + cost;
  else if (tokens && totalTokens(tokens)) {
    const before = state.unpriced.find((entry) => entry.model === model)?.tokens ?? NO_TOKENS;
    state.unpriced = [
      ...state.unpriced.filter((entry) => entry.model !== model),
      { model, tokens: addTokens(before, tokens) },
    ];
  }
  if (event.event !== 'usage' || cost === undefined || tokens) return;
  if (event.backlog) state.unpriced = state.unpriced.filter((entry) => entry.model !== model);
  // A bare cost is the total that a harness named for the turns before it.
  else if (!model) state.unpriced = [];
}

function exit(state: Activity, failure: string | null, wasKilled: boolean): void {
  state.process = null;
  state.isNewSession = false;
  if (state.phase === 'stopped' || state.stopping) return;
  if (state.inTurn || state.awaitingModel || (wasKilled && isMidRun(state))) enter(state, 'crashed', failure);
  else if (state.phase !== 'crashed') {
    state.failure ??= failure;
    enter(state, state.queued ? 'pending' : 'ended');
  }
}

/** One half of `reduce`. It changes `state` in place, since a cold `status` folds a million events with it. */
export function applyToActivity(state: Activity, event: AgentEvent): void {
  state.lastAt = event.ts ?? state.lastAt;
  switch (event.event) {
    case 'turn_start':
      state.limit = null;
      state.failure = null;
      state.inTurn = true;
      state.awaitsUser = false;
      state.isNewSession = false;
      enter(state, 'working');
      break;
    case 'tool_call':
      state.inTurn = true;
      if (state.phase !== 'waiting') enter(state, 'working');
      break;
    case 'turn_end':
      state.inTurn = false;
      state.awaitingModel = (event.toolResultCount ?? 0) > 0;
      state.failure = failureOf(event);
      if (!state.failure) state.limitWatcher = null;
      addUsage(state, event);
      if (state.phase !== 'stopped') enter(state, 'working');
      break;
    case 'usage':
      addUsage(state, event);
      break;
    case 'agent_end':
      if (!state.limit) state.limitWatcher = null;
      leaveTurn(state);
      state.isNewSession = false;
      state.failure = failureOf(event) ?? state.failure;
      if (state.phase !== 'stopped') enter(state, state.queued ? 'pending' : 'idle');
      break;
    case 'session_start':
      state.process = processOf(event);
      state.stopping = false;
      state.isNewSession = true;
      state.unobserved = null;
      state.oneShot = event.oneShot ?? state.oneShot;
      leaveTurn(state);
      if (state.phase !== 'pending') enter(state, state.queued ? 'pending' : 'idle');
      break;
    case 'session_shutdown':
      // Old logs can lack agent_end, so only an open turn proves that the run was cut short.
      if (!state.process) state.awaitingModel = false;
      if (state.phase !== 'stopped' && !state.supervisor) exit(state, null, false);
      break;
    case 'supervised':
      state.supervisor = processOf(event);
      break;
    case 'launched':
      leaveTurn(state);
      state.failure = null;
      state.stopping = false;
      state.process = processOf(event);
      state.oneShot = event.oneShot ?? false;
      enter(state, 'pending');
      break;
    case 'exited':
      exit(state, failureOf(event), event.signal !== undefined);
      break;
    case 'message_queued':
      state.limit = null;
      state.queued = event.queued ?? state.queued;
      if (!event.cause) state.dropped = 0;
      state.awaitsUser = false;
      state.stopping = false;
      if (state.phase !== 'working' && state.phase !== 'waiting' && state.phase !== 'held') enter(state, 'pending');
      break;
    case 'message_delivered':
      state.queued = event.queued ?? state.queued;
      if (!state.inTurn) enter(state, 'pending');
      break;
    case 'message_withdrawn':
      state.queued = event.queued ?? state.queued;
      break;
    case 'messages_dropped':
      state.queued = event.queued ?? 0;
      state.dropped += event.count ?? 0;
      break;
    case 'idle':
      if (!state.inTurn) enter(state, 'idle', event.message);
      break;
    case 'waiting':
      enter(state, 'waiting', event.message ?? 'a question');
      break;
    case 'answered':
      if (state.phase === 'waiting') enter(state, state.inTurn ? 'working' : 'pending');
      break;
    case 'pause_requested':
      state.pauseAsked = true;
      break;
    case 'paused':
      enter(state, 'held');
      break;
    case 'resumed':
      state.pauseAsked = false;
      if (state.phase === 'held') enter(state, 'working');
      break;
    case 'stopping':
      state.limitWatcher = null;
      state.stopping = true;
      state.awaitsUser = true;
      break;
    case 'dismissed':
      state.limitWatcher = null;
      state.awaitsUser = true;
      break;
    case 'stopped':
      state.stopping = false;
      state.awaitsUser = true;
      leaveTurn(state);
      stop(state, stopReasonOf(event), event.message);
      break;
    case 'rollback':
    case 'undo':
    case 'redo':
      if (!movesAgent(event)) break;
      state.limit = null;
      state.limitWatcher = null;
      state.failure = null;
      state.awaitsUser = true;
      if (state.phase === 'crashed' || state.stopping || isMidRun(state)) stop(state, 'rollback', 'rolled back');
      state.stopping = false;
      leaveTurn(state);
      break;
    case 'enabled':
    case 'disabled':
      state.recording = event.event === 'enabled';
      break;
    case 'unobserved':
      state.unobserved = event.message ?? null;
      break;
    case 'usage_limit':
      state.limit = { at: state.lastAt, resetsAt: event.resetsAt ?? null, isHandled: false, continuedAs: null };
      break;
    case 'limit_watched':
      state.limit &&= { ...state.limit, isHandled: true, continuedAs: null };
      state.limitWatcher = processOf(event);
      state.awaitsUser = false;
      break;
    case 'limit_left':
      state.limit &&= { ...state.limit, isHandled: true, continuedAs: event.other ?? null };
      state.limitWatcher = null;
      state.failure = failureOf(event) ?? state.failure;
      break;
    case 'unrecorded':
      applyToActivity(state, event.missed);
      break;
    case 'branched':
      // The lines before this one were copied from the source, whose processes and cost are not ours.
      Object.assign(state, newActivity(), { lastAt: state.lastAt });
      break;
  }
}
