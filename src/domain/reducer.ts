import { applyToActivity, movesAgent } from './activity';
import type { AgentState, StateDraft } from './agent-state';
import type { AgentEvent } from './events';
import { isNews, type ListedStatus, listedStatus, recordedStatus, type Status } from './status';
import { numberTurn } from './summary';

export type Effect =
  /** Write the status to the manifest and to state.json. */
  | { effect: 'list'; status: ListedStatus }
  /** Run the user's notify command. */
  | { effect: 'notify'; status: Status; detail: string };

/** Only these run the notify command. What a user's own command changes is no news to that user. */
const NOTIFYING = new Set<AgentEvent['event']>(['waiting', 'agent_end', 'exited', 'session_shutdown']);

function openTurn(state: StateDraft, logged: number | undefined): NonNullable<StateDraft['open']> {
  const turn = numberTurn(state.nextTurn, logged);
  state.open = { turn, tools: 0, results: 0, logged: state.recording };
  state.nextTurn = turn + 1;
  state.prompt = null;
  state.betweenPrompts = false;
  state.waiting = false;
  state.spent.turns++;
  if (state.recording) state.head = turn;
  return state.open;
}

function leavePrompt(state: StateDraft): void {
  state.open = null;
  state.betweenPrompts = true;
  state.waiting = false;
}

function applyToBookkeeping(state: StateDraft, event: AgentEvent): void {
  switch (event.event) {
    case 'turn_start':
      // A request that fails and is retried is one failure to tell of.
      if (state.told !== 'error' || event.prompt !== undefined) state.told = null;
      openTurn(state, event.turn);
      break;
    case 'tool_call':
      (state.open ?? openTurn(state, undefined)).tools++;
      state.stats.toolCalls++;
      state.lastTool = event.tool ?? 'tool';
      break;
    case 'tool_result':
      if (state.open) state.open.results++;
      if (event.error) state.errors++;
      break;
    case 'turn_end':
      if (!state.open) openTurn(state, undefined);
      state.open = null;
      state.waiting = false;
      // Its usage is in this line, also where the recorder was killed before it saved its state.
      state.replyUsage = null;
      state.stats.turns++;
      state.spent.cost += event.cost ?? 0;
      if (!event.error) state.told = null;
      break;
    case 'usage':
      state.spent.cost += event.cost ?? 0;
      break;
    case 'agent_end':
      leavePrompt(state);
      // The user who interrupted it knows that it is done.
      if (event.interrupted) state.told = 'done';
      break;
    case 'waiting':
      state.waiting = true;
      break;
    case 'answered':
      state.waiting = false;
      state.told = null;
      break;
    case 'session_start':
      leavePrompt(state);
      state.claimed = event.pid !== undefined;
      state.rewound = false;
      state.home = event.home ?? state.home;
      // The manifest is written again, for the new pid.
      state.listed = null;
      break;
    case 'launched':
      state.claimed = false;
      state.ours = true;
      break;
    case 'exited':
      state.claimed = false;
      state.prompt = null;
      state.waiting = false;
      break;
    case 'rollback':
    case 'undo':
    case 'redo':
      if (!movesAgent(event)) break;
      leavePrompt(state);
      if (event.to !== undefined) state.head = event.to;
      break;
    case 'branched':
      leavePrompt(state);
      state.head = event.to ?? null;
      state.spent = { turns: 0, cost: 0, unpriced: false };
      state.claimed = false;
      state.ours = false;
      break;
    case 'patch_captured':
      state.stats.patchesCaptured++;
      break;
    case 'commit_error':
      state.stats.commitErrors++;
      state.errors++;
      break;
  }
}

function listing(state: StateDraft): Effect[] {
  const status = listedStatus(state);
  if (status === state.listed) return [];
  state.listed = status;
  return [{ effect: 'list', status }];
}

function notification(state: StateDraft, before: Status, { event }: AgentEvent): Effect[] {
  const now = recordedStatus(state);
  const status = now === 'idle' ? 'done' : now;
  if (!NOTIFYING.has(event) || state.intent || !isNews(before, now) || status === state.told) return [];
  state.told = status;
  return [{ effect: 'notify', status, detail: (now === 'error' ? state.failure : state.reason) ?? '' }];
}

/** What an event does to an agent: its next state, and what must then happen outside. */
export function reduce(state: AgentState, event: AgentEvent): { state: AgentState; effects: Effect[] } {
  const { open, stats, spent, base } = state;
  const next = { ...state, open: open && { ...open }, stats: { ...stats }, spent: { ...spent }, base: [...base] };
  applyToBookkeeping(next, event);
  applyToActivity(next, event);
  next.spent.unpriced = next.unpriced.length > 0;
  return { state: next, effects: [...listing(next), ...notification(next, recordedStatus(state), event)] };
}
