import { type AuditEvent, totalTokens } from './events';
import { applyLife, type Life, newLife } from './status';
import { toolSubject } from './tools';

export interface LastCommit {
  commit: string;
  turn: number;
  added: number;
  removed: number;
}

/** All that the grid and `status` need of one audit log. Its size does not grow with the log. */
export interface Summary {
  life: Life;
  turns: number;
  nextTurn: number;
  toolCalls: number;
  errors: number;
  cost: number | null;
  tokens: number;
  recording: boolean;
  /** Lines that were not events. */
  badLines: number;
  /** One character a turn: a digit for its tool count, `!` for an error, `r` for a rollback, `b` for a branch. */
  cells: string;
  turnTools: number;
  turnFailed: boolean;
  tool: string | null;
  toolSubject: string;
  reply: string | null;
  lastCommit: LastCommit | null;
  recordingError: string | null;
}

const MOST_CELLS = 64;

export function newSummary(): Summary {
  return {
    life: newLife(),
    turns: 0,
    nextTurn: 0,
    toolCalls: 0,
    errors: 0,
    cost: null,
    tokens: 0,
    recording: true,
    badLines: 0,
    cells: '',
    turnTools: 0,
    turnFailed: false,
    tool: null,
    toolSubject: '',
    reply: null,
    lastCommit: null,
    recordingError: null,
  };
}

/** Old logs restart their numbers at each prompt, so a number is believed only when it moves forward. */
export function numberTurn(next: number, logged: number | undefined): number {
  return Math.max(next, logged ?? 0);
}

function addCell(summary: Summary, cell: string): void {
  const { cells } = summary;
  summary.cells = (cells.length >= 2 * MOST_CELLS ? cells.slice(-MOST_CELLS) : cells) + cell;
}

function addSpend(summary: Summary, event: AuditEvent): void {
  if (event.cost !== undefined) summary.cost = (summary.cost ?? 0) + event.cost;
  summary.tokens += totalTokens(event.tokens);
}

function beginTurn(summary: Summary, logged: number | undefined): void {
  summary.nextTurn = numberTurn(summary.nextTurn, logged) + 1;
  summary.turnTools = 0;
  summary.turnFailed = false;
  summary.tool = null;
  summary.toolSubject = '';
}

function endTurn(summary: Summary, event: AuditEvent): void {
  summary.turns++;
  summary.reply = event.reply?.slice(0, 200) ?? null;
  addSpend(summary, event);
  addCell(summary, summary.turnFailed || event.error ? '!' : String(Math.min(summary.turnTools, 9)));
  if (!event.commit) return;
  const { commit, added = 0, removed = 0 } = event;
  summary.lastCommit = { commit, turn: summary.nextTurn - 1, added, removed };
  summary.recordingError = null;
}

/** Changes `summary` in place. */
export function applyEvent(summary: Summary, event: AuditEvent): void {
  switch (event.event) {
    case 'turn_start':
      beginTurn(summary, event.turn);
      break;
    case 'tool_call':
      if (!summary.life.inTurn) beginTurn(summary, undefined);
      summary.toolCalls++;
      summary.turnTools++;
      summary.tool = event.tool ?? 'tool';
      summary.toolSubject = toolSubject(event.input);
      break;
    case 'tool_result':
      if (!event.error) break;
      summary.errors++;
      summary.turnFailed = true;
      break;
    case 'turn_end':
      if (!summary.life.inTurn) beginTurn(summary, undefined);
      endTurn(summary, event);
      break;
    case 'commit_error':
      summary.errors++;
      summary.turnFailed = true;
      summary.recordingError = String(event.error ?? event.message).slice(0, 400);
      break;
    case 'usage':
      addSpend(summary, event);
      break;
    case 'disabled':
    case 'enabled':
      summary.recording = event.event === 'enabled';
      break;
    case 'rollback':
    case 'undo':
    case 'redo':
      summary.reply = event.message ?? null;
      addCell(summary, 'r');
      break;
    case 'branch':
      addCell(summary, 'b');
      break;
    case 'branched':
      // What came before is the source's: its history counts here, its spending and its process do not.
      Object.assign(summary, { life: newLife(), cost: null, tokens: 0, recording: true, reply: null });
      addCell(summary, 'b');
      break;
  }
  applyLife(summary.life, event);
}
