import { type AgentState, isInTurn, isMidRun, newAgentState, owesAnswer, type StateDraft } from './agent-state';
import { type AgentEvent, type EventOf, failureOf, movesAgent, numberTurn, type StopReason } from './events';
import type { ProcessRef } from './process';
import { applyUnlogged, type UnloggedEvent } from './unlogged-events';
import { addUsage } from './usage';

type Phase = AgentState['phase']['name'];

function enter({ phase, lastAt }: StateDraft, name: Phase, reason?: string | null, stopReason?: StopReason): void {
  if (phase.name !== name) phase.since = lastAt;
  phase.name = name;
  phase.reason = reason ?? null;
  phase.stopReason = stopReason ?? null;
}

function openTurn(state: StateDraft, logged: number | undefined, tools: number): void {
  state.turn = { stage: 'open', tools, results: 0, isHalted: false };
  state.nextTurn = numberTurn(state.nextTurn, logged) + 1;
  state.inbox.prompt = null;
  state.spent.turns++;
  if (state.recording) state.head = state.nextTurn - 1;
}

function endPrompt(state: StateDraft): void {
  state.turn = { stage: 'rest', cutIn: null };
}

/** The model owes no answer any more. An open turn still needs its checkpoint. */
function haltTurn({ turn }: StateDraft): void {
  if (turn.stage === 'open') turn.isHalted = true;
  else if (turn.stage === 'between') turn.awaitsModel = false;
  else turn.cutIn = null;
}

function processOf({ pid, pidStart }: Omit<EventOf<'supervised'>, 'event'>): ProcessRef | null {
  return pid ? { pid, start: pidStart ?? null } : null;
}

function startProcess(state: StateDraft, event: EventOf<'session_start' | 'launched'>): void {
  const process = processOf(event);
  if (process?.pid !== state.process?.pid) state.waitsFor = [];
  state.process = process && { ...process, claimed: event.event === 'session_start' };
  state.dismissal &&= 'done';
}

function exit(state: StateDraft, failure: string | null, wasKilled: boolean): void {
  state.process = null;
  state.waitsFor = [];
  state.isNewSession = false;
  if (state.phase.name === 'stopped' || state.dismissal === 'ending') return;
  if (wasKilled ? isMidRun(state) : owesAnswer(state)) enter(state, 'crashed', failure);
  else if (state.phase.name !== 'crashed') {
    state.failure ??= failure;
    enter(state, state.inbox.queued ? 'pending' : 'ended');
  }
}

/** Version 0.1.0 logged no `reason`, so for its lines the message has to tell. */
function stopReasonOf({ reason, message }: EventOf<'stopped'>): StopReason {
  return reason ?? (message?.startsWith('reached its limit') ? 'limit' : 'user');
}

/** Every change of an agent's state is made here. It works in place, since a cold `status` folds a million events. */
export function reduce(state: StateDraft, event: AgentEvent | (UnloggedEvent & { ts?: never })): void {
  state.lastAt = event.ts ?? state.lastAt;
  const { turn, inbox, stats, report, launch } = state;
  const phase = state.phase.name;
  switch (event.event) {
    case 'turn_start':
      // A request that fails and is retried is one failure to tell of.
      if (report.told !== 'error' || event.prompt !== undefined) report.told = null;
      openTurn(state, event.turn, 0);
      if (launch.oneShot) state.waitsFor = [];
      state.limit = null;
      state.failure = null;
      state.isNewSession = false;
      if (state.dismissal === 'done') state.dismissal = null;
      enter(state, 'working');
      break;
    case 'tool_call':
      if (turn.stage !== 'open') openTurn(state, undefined, 1);
      else {
        turn.tools++;
        turn.isHalted = false;
      }
      stats.toolCalls++;
      report.lastTool = event.tool ?? 'tool';
      if (phase !== 'waiting') enter(state, 'working');
      break;
    case 'tool_result':
      if (turn.stage === 'open') turn.results++;
      if (event.error) report.errors++;
      break;
    case 'turn_end':
      if (turn.stage !== 'open') openTurn(state, undefined, 0);
      state.turn = { stage: 'between', awaitsModel: (event.toolResultCount ?? 0) > 0 };
      stats.turns++;
      // Its usage is in this line, also where the recorder was killed before it saved its state.
      state.spent.reply = null;
      addUsage(state.spent, event);
      state.failure = failureOf(event);
      if (!state.failure) state.limitWatcher = report.told = null;
      if (phase !== 'stopped') enter(state, 'working');
      break;
    case 'usage':
      addUsage(state.spent, event);
      break;
    case 'agent_end':
      endPrompt(state);
      if (!state.limit) state.limitWatcher = null;
      state.isNewSession = false;
      state.failure = failureOf(event) ?? state.failure;
      // The user who interrupted it knows that it is done.
      if (event.interrupted) report.told = 'done';
      if (phase !== 'stopped') enter(state, inbox.queued ? 'pending' : 'idle');
      break;
    case 'handled':
      inbox.prompt = null;
      if (turn.stage !== 'rest' || (phase !== 'pending' && phase !== 'waiting' && phase !== 'idle')) break;
      state.failure = failureOf(event) ?? (state.limit && state.failure);
      enter(state, inbox.queued ? 'pending' : 'idle');
      break;
    case 'waits_for':
      state.waitsFor = [...(event.tasks ?? [])];
      break;
    case 'settings':
      state.mode = event.mode ?? state.mode;
      state.model = event.model ?? state.model;
      break;
    case 'context':
      state.context = event.context ?? null;
      break;
    case 'session_start':
      startProcess(state, event);
      endPrompt(state);
      state.isNewSession = true;
      state.rewound = false;
      state.unobserved = null;
      state.launch = { ...launch, oneShot: event.oneShot ?? launch.oneShot, home: event.home ?? launch.home };
      // The manifest is written again, for the new pid.
      report.listed = null;
      if (phase !== 'pending') enter(state, inbox.queued ? 'pending' : 'idle');
      break;
    case 'session_shutdown':
      // Old logs can lack agent_end, so only an open turn proves that the run was cut short.
      if (!state.process && !isInTurn(state)) haltTurn(state);
      if (phase !== 'stopped' && !state.supervisor) exit(state, null, false);
      break;
    case 'supervised':
      state.supervisor = processOf(event);
      break;
    case 'launched':
      startProcess(state, event);
      haltTurn(state);
      state.failure = null;
      state.launch = { ...launch, ours: true, oneShot: event.oneShot ?? false };
      enter(state, 'pending');
      break;
    case 'exited':
      inbox.prompt = null;
      exit(state, failureOf(event), event.signal !== undefined);
      break;
    case 'message_queued':
      // A change of mode or model alone does not set it going.
      if (event.prompt !== '') state.limit = state.dismissal = null;
      inbox.queued = event.queued ?? inbox.queued;
      if (!event.cause) inbox.dropped = 0;
      if (phase !== 'working' && phase !== 'waiting' && phase !== 'held') enter(state, 'pending');
      break;
    case 'message_delivered':
    case 'message_withdrawn':
      inbox.queued = event.queued ?? inbox.queued;
      if (event.event === 'message_delivered' && !isInTurn(state)) enter(state, 'pending');
      break;
    case 'messages_dropped':
      inbox.queued = event.queued ?? 0;
      inbox.dropped += event.count ?? 0;
      break;
    case 'idle':
      if (!isInTurn(state)) enter(state, 'idle', event.message);
      break;
    case 'waiting':
      enter(state, 'waiting', event.message ?? 'a question');
      break;
    case 'answered':
      report.told = null;
      if (phase === 'waiting') enter(state, isInTurn(state) ? 'working' : 'pending');
      break;
    case 'pause_requested':
      state.pause ??= 'asked';
      break;
    case 'paused':
      enter(state, 'held');
      break;
    case 'resumed':
      state.pause = null;
      if (phase === 'held') enter(state, 'working');
      break;
    case 'stopping':
    case 'dismissed':
      state.limitWatcher = null;
      state.dismissal = event.event === 'stopping' ? 'ending' : (state.dismissal ?? 'done');
      break;
    case 'stopped':
      state.dismissal = 'done';
      haltTurn(state);
      enter(state, 'stopped', event.message, stopReasonOf(event));
      break;
    case 'rollback':
    case 'undo':
    case 'redo':
      if (!movesAgent(event)) break;
      if (phase === 'crashed' || state.dismissal === 'ending' || isMidRun(state))
        enter(state, 'stopped', 'rolled back', 'rollback');
      endPrompt(state);
      state.limit = state.limitWatcher = state.failure = state.context = null;
      state.dismissal = 'done';
      if (event.to !== undefined) state.head = event.to;
      break;
    case 'branched': {
      // The lines before this one were copied from the source, whose processes and cost are not ours.
      const { lastAt, nextTurn, checkpoints, conversation } = state;
      Object.assign(state, newAgentState(), { lastAt, nextTurn, checkpoints, conversation, stats, report });
      state.head = event.to ?? null;
      state.inbox.notes = inbox.notes;
      state.launch.home = launch.home;
      break;
    }
    case 'enabled':
    case 'disabled':
      state.recording = event.event === 'enabled';
      break;
    case 'unrecorded': {
      // It tells the status and counts for nothing, since only the last of each kind is logged.
      const { nextTurn, head } = state;
      const counts = { nextTurn, head, stats: { ...stats }, report: { ...report }, spent: { ...state.spent } };
      reduce(state, event.missed);
      Object.assign(state, counts);
      break;
    }
    case 'unobserved':
      state.unobserved = event.message ?? null;
      break;
    case 'usage_limit':
      state.limit = { at: state.lastAt, resetsAt: event.resetsAt ?? null, isHandled: false, continuedAs: null };
      break;
    case 'limit_watched':
      state.limit &&= { ...state.limit, isHandled: true, continuedAs: null };
      state.limitWatcher = processOf(event);
      if (state.dismissal === 'done') state.dismissal = null;
      break;
    case 'limit_left':
      state.limit &&= { ...state.limit, isHandled: true, continuedAs: event.other ?? null };
      state.limitWatcher = null;
      state.failure = failureOf(event) ?? state.failure;
      break;
    case 'patch_captured':
      stats.patchesCaptured++;
      break;
    case 'commit_error':
      stats.commitErrors++;
      report.errors++;
      break;
    default:
      applyUnlogged(state, event);
  }
}
