import { type AgentState, isInTurn, isMidRun } from './agent-state';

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

const SILENCE_MS = 10 * 60_000;

/** The one place that decides a status. `alive` is null where there is no process to check. */
export function statusOf(state: AgentState, alive: boolean | null, now: number): Status {
  const status = runStatus(state, alive, now);
  const atRest = status === 'idle' || status === 'done' || status === 'stopped' || state.inbox.queued > 0;
  return state.pause && atRest && !isInTurn(state) && status !== 'running' ? 'paused' : status;
}

function runStatus(state: AgentState, alive: boolean | null, now: number): Status {
  const phase = state.phase.name;
  const finished = state.failure ? 'error' : 'done';
  if (phase === 'stopped' || phase === 'crashed') return phase;
  if (phase === 'ended') return finished;
  if (state.dismissal === 'ending' && !alive) return 'stopped';
  if (alive === false) return isMidRun(state) || phase === 'new' ? 'crashed' : finished;
  if (phase === 'new' || phase === 'pending') return 'pending';
  if (phase === 'waiting') return 'waiting';
  if (phase === 'held') return 'paused';
  if (phase === 'idle') {
    if (alive === null) return finished;
    if (state.launch.oneShot) return 'running';
    return state.failure ? 'error' : 'idle';
  }
  if (alive || now - state.lastAt < SILENCE_MS) return 'running';
  return isMidRun(state) ? 'unknown' : finished;
}

export function isBusy(status: Status): boolean {
  return status === 'pending' || status === 'running';
}

export function needsPerson(status: Status): boolean {
  return status === 'waiting' || status === 'crashed' || status === 'error';
}

/** The status as the process that records sees it: what it has not seen exit is alive. */
export function recordedStatus(state: AgentState): Status {
  return statusOf(state, state.process || state.supervisor ? true : null, state.lastAt);
}

/** The four words that the manifest and state.json have, as in pi-shadow-git. */
export type ListedStatus = 'pending' | 'running' | 'done' | 'error';

const LISTED: Record<Status, ListedStatus> = {
  pending: 'pending',
  running: 'running',
  waiting: 'running',
  paused: 'running',
  unknown: 'running',
  idle: 'done',
  done: 'done',
  stopped: 'done',
  error: 'error',
  crashed: 'error',
};

export function listedStatus(state: AgentState): ListedStatus {
  const status = recordedStatus(state);
  // Scripts wait for `done`, so a session that has just opened must not look finished.
  const isStarting = state.isNewSession && !state.dismissal && (status === 'idle' || status === 'done');
  return isStarting ? 'running' : LISTED[status];
}

/** Whether a change of status rings the bell and runs the notify command. The exit of an idle agent does not. */
export function isNews(before: Status | undefined, now: Status): boolean {
  if (before === now) return false;
  if (now === 'idle') return before === 'running';
  return needsPerson(now) || (now === 'done' && before !== 'idle');
}

/** It has begun a prompt, and has not ended it. */
export function isUnderWay(status: Status): boolean {
  return status === 'running' || status === 'waiting' || status === 'paused';
}
