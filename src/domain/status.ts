import type { AuditEvent } from './events';
import type { ProcessRef } from './process';

export const STATUSES = [
  'waiting',
  'crashed',
  'error',
  'running',
  'pending',
  'paused',
  'idle',
  'unknown',
  'done',
  'stopped',
] as const;
export type Status = (typeof STATUSES)[number];

type Phase = 'new' | 'pending' | 'working' | 'waiting' | 'held' | 'idle' | 'ended' | 'stopped' | 'crashed';

/** What the events say about an agent's run. Its status also depends on whether the process lives. */
export interface Life {
  phase: Phase;
  /** When the phase began. */
  since: number;
  lastAt: number;
  /** The question, or why it stopped. */
  reason: string | null;
  failure: string | null;
  inTurn: boolean;
  /** The last turn called tools, so the model owes an answer. */
  awaitingModel: boolean;
  pauseAsked: boolean;
  /** We are ending its process, so that its end is no crash. */
  stopping: boolean;
  /** It was stopped or rolled back, and only a person's message may set it going again. */
  awaitsUser: boolean;
  /** The process exits when its prompt is done. */
  oneShot: boolean;
  queued: number;
  process: ProcessRef | null;
  supervisor: ProcessRef | null;
}

const SILENCE_MS = 10 * 60_000;

export function newLife(): Life {
  return {
    phase: 'new',
    since: 0,
    lastAt: 0,
    reason: null,
    failure: null,
    inTurn: false,
    awaitingModel: false,
    pauseAsked: false,
    stopping: false,
    awaitsUser: false,
    oneShot: false,
    queued: 0,
    process: null,
    supervisor: null,
  };
}

function enter(life: Life, phase: Phase, reason: string | null = null): void {
  if (life.phase !== phase) life.since = life.lastAt;
  life.phase = phase;
  life.reason = reason;
}

function leaveTurn(life: Life): void {
  life.inTurn = false;
  life.awaitingModel = false;
}

function processOf(event: AuditEvent): ProcessRef | null {
  return event.pid ? { pid: event.pid, start: event.pidStart ?? null } : null;
}

function failureOf(event: AuditEvent): string | null {
  if (!event.error) return null;
  return event.error === true ? (event.message ?? 'failed') : event.error;
}

function isMidRun(life: Life): boolean {
  return life.inTurn || life.awaitingModel || life.phase === 'pending' || life.phase === 'held';
}

function applyExit(life: Life, event: AuditEvent): void {
  const failure = failureOf(event);
  life.process = null;
  if (life.phase === 'stopped' || life.stopping) return;
  const wasKilled = event.signal !== undefined;
  if (life.inTurn || life.awaitingModel || (wasKilled && isMidRun(life))) enter(life, 'crashed', failure);
  else if (life.phase !== 'crashed') {
    life.failure ??= failure;
    enter(life, life.queued ? 'pending' : 'ended');
  }
}

/** Changes `life` in place: a cold start folds a million events. */
export function applyLife(life: Life, event: AuditEvent): void {
  life.lastAt = event.ts ?? life.lastAt;
  if (event.queued !== undefined && event.event.startsWith('message')) life.queued = event.queued;
  switch (event.event) {
    case 'turn_start':
      life.failure = null;
      life.inTurn = true;
      life.awaitsUser = false;
      enter(life, 'working');
      break;
    case 'tool_call':
      life.inTurn = true;
      if (life.phase !== 'waiting') enter(life, 'working');
      break;
    case 'turn_end':
      life.inTurn = false;
      life.awaitingModel = (event.toolResultCount ?? 0) > 0;
      life.failure = failureOf(event);
      if (life.phase !== 'stopped') enter(life, 'working');
      break;
    case 'agent_end':
      leaveTurn(life);
      life.failure = failureOf(event) ?? life.failure;
      if (life.phase !== 'stopped') enter(life, life.queued ? 'pending' : 'idle');
      break;
    case 'session_start':
      life.process = processOf(event);
      life.stopping = false;
      life.oneShot = event.oneShot ?? life.oneShot;
      leaveTurn(life);
      if (life.phase !== 'pending') enter(life, life.queued ? 'pending' : 'idle');
      break;
    case 'session_shutdown':
      // Old logs can lack agent_end, so only an open turn proves that the run was cut short.
      if (!life.process) life.awaitingModel = false;
      if (life.phase !== 'stopped' && !life.supervisor) applyExit(life, { event: event.event });
      break;
    case 'supervised':
      life.supervisor = processOf(event);
      break;
    case 'launched':
      leaveTurn(life);
      life.failure = null;
      life.stopping = false;
      life.process = processOf(event);
      life.oneShot = event.oneShot ?? false;
      enter(life, 'pending');
      break;
    case 'exited':
      applyExit(life, event);
      life.oneShot = false;
      break;
    case 'message_queued':
      life.awaitsUser = false;
      life.stopping = false;
      if (life.phase !== 'working' && life.phase !== 'waiting' && life.phase !== 'held') enter(life, 'pending');
      break;
    case 'message_delivered':
      if (!life.inTurn) enter(life, 'pending');
      break;
    case 'idle':
      if (!life.inTurn) enter(life, 'idle', event.message);
      break;
    case 'waiting':
      enter(life, 'waiting', event.message ?? 'a question');
      break;
    case 'answered':
      if (life.phase === 'waiting') enter(life, life.inTurn ? 'working' : 'pending');
      break;
    case 'pause_requested':
      life.pauseAsked = true;
      break;
    case 'paused':
      enter(life, 'held');
      break;
    case 'resumed':
      life.pauseAsked = false;
      if (life.phase === 'held') enter(life, 'working');
      break;
    case 'stopping':
      life.stopping = true;
      life.awaitsUser = true;
      break;
    case 'dismissed':
      life.awaitsUser = true;
      break;
    case 'unrecorded':
      if (event.other !== event.event) applyLife(life, { ...event, event: event.other ?? '' });
      break;
    case 'stopped':
      life.stopping = false;
      life.awaitsUser = true;
      leaveTurn(life);
      enter(life, 'stopped', event.message);
      break;
    case 'rollback':
    case 'undo':
    case 'redo':
      life.failure = null;
      life.awaitsUser = true;
      if (life.phase === 'crashed' || life.stopping || isMidRun(life)) enter(life, 'stopped', 'rolled back');
      life.stopping = false;
      leaveTurn(life);
      break;
  }
}

/** `alive` is null where there is no process to check. */
export function statusOf(life: Life, alive: boolean | null, now: number): Status {
  const status = runStatus(life, alive, now);
  const atRest = status === 'idle' || status === 'done' || status === 'stopped' || life.queued > 0;
  return life.pauseAsked && atRest && !life.inTurn && status !== 'running' ? 'paused' : status;
}

function runStatus(life: Life, alive: boolean | null, now: number): Status {
  const { phase } = life;
  const finished = life.failure ? 'error' : 'done';
  if (phase === 'stopped' || phase === 'crashed') return phase;
  if (phase === 'ended') return finished;
  if (life.stopping && !alive) return 'stopped';
  if (alive === false) return isMidRun(life) || phase === 'new' ? 'crashed' : finished;
  if (phase === 'new' || phase === 'pending') return 'pending';
  if (phase === 'waiting') return 'waiting';
  if (phase === 'held') return 'paused';
  if (phase === 'idle') {
    if (alive === null) return finished;
    if (life.oneShot) return 'running';
    return life.failure ? 'error' : 'idle';
  }
  if (alive || now - life.lastAt < SILENCE_MS) return 'running';
  return isMidRun(life) ? 'unknown' : finished;
}

export function isBusy(status: Status): boolean {
  return status === 'pending' || status === 'running';
}

export function needsPerson(status: Status): boolean {
  return status === 'waiting' || status === 'crashed' || status === 'error';
}
