import { isInTurn, owesAnswer, type StateDraft } from './agent-state';
import type { Author, Checkpoint, Conversation, TreeState } from './checkpoint';
import type { AgentEvent } from './events';
import type { Pane, ProcessRef } from './process';
import type { Prompt } from './prompt';
import type { Account } from './quota';
import type { Usage } from './usage';

/** A point of its history that an agent is set to. */
interface Place {
  /** The turn that the agent now stands on; null is the start. */
  head: number | null;
  notes: string[];
  /** Left out when only files were restored. */
  conversation?: Conversation | null;
}

/** What happens to an agent and has no line in its log. Only its saved state keeps it. */
export type UnloggedEvent =
  // What keeps turns from starting.
  | { event: 'held_for_stop'; isLongPause?: boolean }
  | { event: 'held_for_rewind' | 'came_to_rest' | 'rewind_over' | 'turns_allowed' }
  // How it is run. A launch with no pane is headless, and a branch opens beside the pane that it inherits.
  | { event: 'launch_planned'; pane?: Pane }
  | { event: 'pane_inherited'; pane: Pane | null }
  | { event: 'started_by_hand'; pane: Pane | null; oneShot: boolean }
  | { event: 'account_chosen'; account: Account }
  | { event: 'served'; by: ProcessRef | null }
  | { event: 'terminal_lost' | 'harness_changed' | 'processes_ended' }
  // Its prompts and turns.
  | { event: 'prompt_handed'; prompt: Prompt }
  | { event: 'reply_billed'; usage: Usage }
  | { event: 'prompt_dropped' | 'notes_told' | 'reply_counted' | 'cut_short' | 'turn_logged_late' }
  // Its conversation.
  | { event: 'conversation_moved' | 'rewind_followed'; conversation: Conversation | null }
  | { event: 'memory_kept'; memory: Record<string, unknown> }
  | ({ event: 'restored' } & Place)
  | ({ event: 'relocated' } & Required<Place>)
  // Its checkpoints. After a `gap`, others may have edited a shared target, however recent the last one is.
  | { event: 'changes_unsaved'; author: Author }
  | { event: 'checkpoint_numbered' | 'gap' }
  | { event: 'checkpoint_taken'; checkpoint: Checkpoint }
  // What is found on disk beyond the saved state. `isInherited`: another agent or program spent those turns.
  | { event: 'turns_found'; nextTurn: number }
  | { event: 'ledger_found'; ledger: readonly Checkpoint[]; isInherited: boolean };

function withoutModes(trees: readonly TreeState[]): TreeState[] {
  return trees.map((tree) => ({ ...tree, modes: [], changedAt: undefined }));
}

function cutShort(state: StateDraft): void {
  const cutIn = isInTurn(state) ? 'open' : 'between';
  state.turn = { stage: 'rest', cutIn: owesAnswer(state) ? cutIn : null };
}

function skipTo(state: StateDraft, nextTurn: number): void {
  state.spent.turns += Math.max(0, nextTurn - state.nextTurn);
  state.nextTurn = Math.max(state.nextTurn, nextTurn);
}

function takeUpLedger(state: StateDraft, ledger: readonly Checkpoint[], isInherited: boolean): void {
  const last = ledger.at(-1);
  if (!last || last.id < state.checkpoints.next) return;
  const nextTurn = ledger.reduce((most, { turn }) => Math.max(most, (turn ?? -1) + 1), 0);
  if (nextTurn > state.nextTurn) state.head = last.turn;
  skipTo(state, nextTurn);
  if (isInherited) state.spent.turns = 0;
  state.stats.commits = ledger.filter(({ commit }) => commit).length;
  state.checkpoints.next = last.id + 1;
  state.checkpoints.base = withoutModes(last.trees);
  state.conversation = last.conversation;
}

/** The reducer's cases for these events. It passes over any other. */
export function applyUnlogged(state: StateDraft, event: UnloggedEvent | AgentEvent): void {
  const { launch, inbox, checkpoints } = state;
  switch (event.event) {
    case 'held_for_stop':
      state.hold = { for: 'stop' };
      state.pause = event.isLongPause ? 'suspended' : state.pause && 'asked';
      break;
    case 'held_for_rewind':
      state.hold = { for: 'rewind', isStill: false };
      break;
    case 'came_to_rest':
      if (state.hold?.for === 'rewind') state.hold.isStill = true;
      break;
    case 'rewind_over':
      if (state.hold?.for === 'rewind') state.hold = null;
      break;
    case 'turns_allowed':
      if (state.hold?.for === 'stop') state.hold = null;
      state.pause &&= 'asked';
      break;
    case 'launch_planned':
      state.launch = { ...launch, pane: event.pane ?? launch.pane, oneShot: !event.pane };
      state.hold = null;
      break;
    case 'pane_inherited':
      launch.pane = event.pane;
      break;
    case 'started_by_hand':
      state.launch = { ...launch, ours: false, pane: event.pane, oneShot: event.oneShot };
      state.hold = state.account = null;
      break;
    case 'account_chosen':
      state.account = event.account;
      break;
    case 'served':
      state.server = event.by;
      break;
    case 'terminal_lost':
      launch.oneShot = true;
      break;
    case 'harness_changed':
      launch.home = null;
      break;
    case 'processes_ended':
      state.process = null;
      cutShort(state);
      break;
    case 'prompt_handed':
      inbox.prompt = event.prompt;
      break;
    case 'prompt_dropped':
      inbox.prompt = null;
      break;
    case 'notes_told':
      inbox.notes = [];
      break;
    case 'reply_billed':
      state.spent.reply = event.usage;
      break;
    case 'reply_counted':
      state.spent.reply = null;
      break;
    case 'cut_short':
      cutShort(state);
      break;
    case 'turn_logged_late':
      state.head = state.nextTurn - 1;
      break;
    case 'conversation_moved':
    case 'rewind_followed':
      state.conversation = event.conversation;
      state.rewound &&= event.event === 'conversation_moved';
      break;
    case 'memory_kept':
      state.harness = event.memory;
      break;
    case 'restored':
      cutShort(state);
      state.head = event.head;
      inbox.notes = event.notes;
      state.pause &&= 'asked';
      if (event.conversation === undefined) break;
      state.conversation = event.conversation;
      state.rewound = true;
      state.harness = {};
      break;
    case 'relocated':
      if (state.turn.stage === 'open') cutShort(state);
      state.head = event.head;
      inbox.notes = event.notes;
      state.conversation = event.conversation;
      break;
    case 'changes_unsaved':
      checkpoints.unsaved = event.author;
      break;
    case 'checkpoint_numbered':
      checkpoints.next++;
      break;
    case 'checkpoint_taken': {
      const { commit, at, kind, trees } = event.checkpoint;
      const base = kind === 'manual' && state.turn.stage === 'open' ? checkpoints.base : withoutModes(trees);
      state.checkpoints = { next: checkpoints.next, lastAt: at, base, unsaved: null };
      if (commit) state.stats.commits++;
      break;
    }
    case 'gap':
      checkpoints.lastAt = 0;
      break;
    case 'turns_found':
      skipTo(state, event.nextTurn);
      break;
    case 'ledger_found':
      takeUpLedger(state, event.ledger, event.isInherited);
      break;
  }
}
