import { isInTurn, newAgentState, type StateDraft } from './agent-state';
import { type AgentEvent, type EventOf, numberTurn } from './events';
import { reduce } from './reducer';
import { shortSubject } from './tools';

export interface LastCommit {
  commit: string;
  turn: number;
  added: number;
  removed: number;
}

/** All that the grid and `status` need of one audit log. Its size does not grow with the log. */
export interface Summary {
  /** The state as the log alone tells it. */
  state: StateDraft;
  /** As the timeline numbers turns. */
  nextTurn: number;
  /** Lines that were not events. */
  badLines: number;
  /** One character a turn: a digit for its tool count, `!` for an error, `r` for a rollback, `b` for a branch. */
  cells: string;
  turnTools: number;
  turnFailed: boolean;
  tool: string | null;
  toolSubject: string;
  /** The first prompt of the conversation that stands. */
  task: string | null;
  /** It is at its start, so the next prompt is its task. */
  awaitsTask: boolean;
  /** The start and the end of the last reply. */
  reply: string | null;
  replyEnd: string | null;
  /** The turn of the last reply, until the user answers it or acts on the agent. */
  repliedTurn: number | null;
  lastCommit: LastCommit | null;
  recordingError: string | null;
}

const MOST_CELLS = 64;
const MOST_TASK = 4000;
export const REPLY_EXCERPT = 200;

export function newSummary(): Summary {
  return {
    state: newAgentState(),
    nextTurn: 0,
    badLines: 0,
    cells: '',
    turnTools: 0,
    turnFailed: false,
    tool: null,
    toolSubject: '',
    task: null,
    awaitsTask: true,
    reply: null,
    replyEnd: null,
    repliedTurn: null,
    lastCommit: null,
    recordingError: null,
  };
}

function addCell(summary: Summary, cell: string): void {
  const { cells } = summary;
  summary.cells = (cells.length >= 2 * MOST_CELLS ? cells.slice(-MOST_CELLS) : cells) + cell;
}

function beginTurn(summary: Summary, logged: number | undefined): void {
  summary.nextTurn = numberTurn(summary.nextTurn, logged) + 1;
  summary.repliedTurn = null;
  summary.turnTools = 0;
  summary.turnFailed = false;
  summary.tool = null;
  summary.toolSubject = '';
}

function noteTask(summary: Summary, prompt: string | undefined): void {
  if (!prompt || !summary.awaitsTask) return;
  summary.task = prompt.slice(0, MOST_TASK);
  summary.awaitsTask = false;
}

export function noteReply(summary: Summary, { reply, replyEnd }: Partial<EventOf<'turn_end'>>): void {
  summary.reply = reply?.slice(0, REPLY_EXCERPT) ?? null;
  summary.replyEnd = (replyEnd ?? reply)?.slice(-REPLY_EXCERPT) ?? null;
}

function endTurn(summary: Summary, event: EventOf<'turn_end'>): void {
  noteReply(summary, event);
  summary.repliedTurn = event.reply ? summary.nextTurn - 1 : null;
  addCell(summary, summary.turnFailed || event.error ? '!' : String(Math.min(summary.turnTools, 9)));
  if (!event.commit) return;
  const { commit, added = 0, removed = 0 } = event;
  summary.lastCommit = { commit, turn: summary.nextTurn - 1, added, removed };
  summary.recordingError = null;
}

/** Changes `summary` in place. */
export function applyToSummary(summary: Summary, event: AgentEvent): void {
  switch (event.event) {
    case 'turn_start':
      beginTurn(summary, event.turn);
      noteTask(summary, event.prompt);
      break;
    case 'message_queued':
      noteTask(summary, event.prompt);
      if (!event.cause) summary.repliedTurn = null;
      break;
    case 'merge':
      summary.repliedTurn = null;
      break;
    case 'tool_call':
      if (!isInTurn(summary.state)) beginTurn(summary, undefined);
      summary.turnTools++;
      summary.tool = event.tool ?? 'tool';
      summary.toolSubject = shortSubject(event.input);
      break;
    case 'tool_result':
      if (event.error) summary.turnFailed = true;
      break;
    case 'turn_end':
      if (!isInTurn(summary.state)) beginTurn(summary, undefined);
      endTurn(summary, event);
      break;
    case 'commit_error':
      summary.turnFailed = true;
      summary.recordingError = String(event.error ?? event.message).slice(0, 400);
      break;
    case 'rollback':
    case 'undo':
    case 'redo':
      noteReply(summary, { reply: event.message });
      summary.repliedTurn = null;
      if (event.to !== undefined) summary.awaitsTask = event.to === null;
      addCell(summary, 'r');
      break;
    case 'branch':
      addCell(summary, 'b');
      break;
    case 'branched':
      noteReply(summary, {});
      summary.repliedTurn = null;
      addCell(summary, 'b');
      break;
  }
  reduce(summary.state, event);
}
