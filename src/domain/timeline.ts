import type { Point } from './checkpoint';
import { type AgentEvent, type EventOf, failureOf, numberTurn, totalTokens } from './events';
import type { Image, Mode } from './prompt';
import { reachOf, runsInBackground, shortSubject, type ToolReach } from './tools';

export interface ToolUse {
  id: string | undefined;
  tool: string;
  subject: string;
  reach: ToolReach;
  /** The folder that its harness was in, where the log has that. */
  cwd?: string;
  /** It has left something running in the background. */
  goesOn: boolean;
  startedAt: number;
  endedAt?: number;
  state: 'running' | 'ok' | 'failed';
  message?: string;
}

export interface Turn {
  turn: number;
  /** The turn that it went on from; null is the start. */
  parent: number | null;
  /** The numbers on its first and last line, which an old commit subject may carry. */
  loggedAs: (number | undefined)[];
  startedAt: number;
  endedAt: number | null;
  /** When it ended, or was found cut short. */
  closedAt: number | null;
  prompt: string | null;
  cause: string | null;
  /** These two are known of a prompt that we sent. */
  isCommand?: boolean;
  images?: Image[];
  /** The mode that the user had chosen as it began. */
  mode?: Mode;
  reply: string | null;
  tools: ToolUse[];
  /** More tools ran than were reported. */
  hasUnseenTools: boolean;
  errors: number;
  /** A failed model request or checkpoint. */
  problem: string | null;
  commit: string | null;
  files: string[];
  skipped: string[];
  /** What vanished in it, and is in no checkpoint. */
  lost: string[];
  added: number;
  removed: number;
  cost: number | null;
  tokens: number;
}

/** Something done to the agent, shown below the turn `after`. */
export interface Mark {
  after: number | null;
  at: number;
  kind: string;
  /** The id of the checkpoint that it took, or that it saved first. A rollback can go there. */
  checkpoint?: string;
  text: string;
  files: string[];
}

export interface Timeline {
  turns: Turn[];
  marks: Mark[];
  /** The turn that the agent stands on; null is the start. */
  head: number | null;
}

export function newTimeline(): Timeline {
  return { turns: [], marks: [], head: null };
}

export function openTurn(timeline: Timeline): Turn | undefined {
  const last = timeline.turns.at(-1);
  return last?.closedAt === null ? last : undefined;
}

function closeTurn(timeline: Timeline, event: AgentEvent): void {
  const turn = openTurn(timeline);
  if (turn) turn.closedAt = event.ts ?? 0;
}

function beginTurn(timeline: Timeline, event: AgentEvent): Turn {
  const start = event.event === 'turn_start' ? event : undefined;
  closeTurn(timeline, event);
  const turn: Turn = {
    turn: numberTurn((timeline.turns.at(-1)?.turn ?? -1) + 1, start?.turn),
    parent: timeline.head,
    loggedAs: [event.turn],
    startedAt: event.ts ?? 0,
    endedAt: null,
    closedAt: null,
    prompt: start?.prompt ?? null,
    cause: start?.cause ?? null,
    isCommand: start?.isCommand,
    images: start?.images,
    mode: start?.mode,
    reply: null,
    tools: [],
    hasUnseenTools: false,
    errors: 0,
    problem: null,
    commit: null,
    files: [],
    skipped: [],
    lost: [],
    added: 0,
    removed: 0,
    cost: null,
    tokens: 0,
  };
  timeline.turns.push(turn);
  timeline.head = turn.turn;
  return turn;
}

function noteCheckpoint(
  turn: Turn,
  { commit, files = [], skipped = [], lost = [], added = 0, removed = 0 }: EventOf<'turn_end' | 'checkpoint'>,
): void {
  Object.assign(turn, { commit: commit ?? null, files, skipped, lost, added, removed });
}

function endTurn(turn: Turn, event: EventOf<'turn_end'>): void {
  turn.endedAt = event.ts ?? 0;
  turn.closedAt = turn.endedAt;
  turn.loggedAs.push(event.turn);
  turn.hasUnseenTools = (event.toolResultCount ?? 0) > turn.tools.length;
  turn.reply = event.reply ?? null;
  turn.cost = event.cost ?? null;
  turn.tokens = totalTokens(event.tokens);
  if (typeof event.error === 'string') turn.problem = event.error;
  noteCheckpoint(turn, event);
}

function noteResult(turn: Turn, event: EventOf<'tool_result'>): void {
  if (event.error) turn.errors++;
  const use = turn.tools.find(({ id, state }) => state === 'running' && id === event.toolCallId);
  if (use) Object.assign(use, { state: event.error ? 'failed' : 'ok', message: event.message, endedAt: event.ts });
  if (use && event.goesOn) use.goesOn = true;
}

type Marked = { event: string; ts?: number; message?: string; files?: readonly string[]; checkpoint?: string };

function addMark(timeline: Timeline, event: Marked, after = timeline.turns.at(-1)?.turn ?? null): void {
  const { ts = 0, event: kind, message = kind, files = [], checkpoint } = event;
  timeline.marks.push({ after, at: ts, kind, text: message, checkpoint, files: [...files] });
}

/** A copy that later events leave as it is. */
export function frozen({ turns, marks, head }: Timeline): Timeline {
  return { turns: turns.slice(0, -1).concat(structuredClone(turns.slice(-1))), marks: [...marks], head };
}

/** Changes `timeline` in place, and of its turns only the last. */
export function applyToTimeline(timeline: Timeline, event: AgentEvent): void {
  const last = timeline.turns.at(-1);
  const current = (): Turn => openTurn(timeline) ?? beginTurn(timeline, event);
  switch (event.event) {
    case 'turn_start':
      beginTurn(timeline, event);
      break;
    case 'tool_call': {
      const { toolCallId: id, tool = 'tool', input, cwd, ts: startedAt = 0 } = event;
      const [subject, reach] = [shortSubject(input), reachOf(tool, input)];
      const goesOn = reach.anywhere && runsInBackground(input);
      current().tools.push({ id, tool, subject, reach, goesOn, cwd, startedAt, state: 'running' });
      break;
    }
    case 'tool_result':
      if (last) noteResult(last, event);
      break;
    case 'turn_end':
      endTurn(current(), event);
      break;
    case 'commit_error':
      if (!last) break;
      last.errors++;
      last.problem = `checkpoint failed: ${event.error}`;
      break;
    case 'checkpoint':
      if (last?.endedAt === null && last.turn === event.turn && event.files) noteCheckpoint(last, event);
      addMark(timeline, event);
      break;
    case 'agent_end':
    case 'session_start':
    case 'launched':
      closeTurn(timeline, event);
      break;
    case 'stopped':
      closeTurn(timeline, event);
      addMark(timeline, { ...event, message: event.message ?? 'stopped' });
      break;
    case 'rollback':
    case 'undo':
    case 'redo':
      closeTurn(timeline, event);
      if (event.to !== undefined) timeline.head = event.to;
      addMark(timeline, event);
      break;
    case 'branch':
      addMark(timeline, event, event.to);
      break;
    case 'branched':
      closeTurn(timeline, event);
      timeline.turns = timeline.turns.map((turn) => ({ ...turn, cost: null, tokens: 0 }));
      addMark(timeline, event);
      break;
    case 'merge':
      addMark(timeline, event);
      break;
    case 'answered':
      if (event.choice)
        addMark(timeline, {
          ...event,
          message: [`you answered ${event.choice}`, event.message].filter(Boolean).join(': '),
        });
      break;
    case 'handled':
      if (event.error) addMark(timeline, { ...event, message: `${event.prompt} failed: ${failureOf(event)}` });
      else if (event.isCommand) addMark(timeline, { ...event, message: `ran ${event.prompt}` });
      break;
    case 'settings':
      if (event.message) addMark(timeline, event);
      break;
    case 'messages_dropped':
      for (const prompt of event.prompts ?? []) addMark(timeline, { ...event, message: `not delivered: ${prompt}` });
      break;
    case 'disabled':
    case 'enabled':
      addMark(timeline, { ...event, message: event.event === 'enabled' ? 'recording on' : 'recording off' });
      break;
  }
}

/** The turns that lead to `head`. Every other turn is undone. */
export function lineOf(timeline: Timeline, head = timeline.head): Set<number> {
  const line = new Set<number>();
  let wanted = head;
  for (const turn of timeline.turns.toReversed()) {
    if (turn.turn !== wanted) continue;
    line.add(turn.turn);
    wanted = turn.parent;
  }
  return line;
}

/** The turn whose prompt led to `turn`. There is none across turns that were not recorded. */
export function promptTurnOf({ turns }: Timeline, turn: number | null): Turn | undefined {
  let wanted = turn;
  for (const each of turns.toReversed()) {
    if (each.turn !== wanted) continue;
    if (each.prompt !== null) return each;
    wanted = each.parent === each.turn - 1 ? each.parent : null;
  }
  return undefined;
}

export function pointName(point: Point): string {
  if (point === null) return 'the start';
  return typeof point === 'number' ? `turn ${point}` : `checkpoint ${point}`;
}

/** "turn 4", or "turns 2–4, 7". */
export function turnRanges(turns: number[]): string {
  const sorted = turns.toSorted((a, b) => a - b);
  const runs: [number, number][] = [];
  for (const turn of sorted) {
    const run = runs.at(-1);
    if (run?.[1] === turn - 1) run[1] = turn;
    else runs.push([turn, turn]);
  }
  const text = runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(', ');
  return `${sorted.length === 1 ? 'turn' : 'turns'} ${text}`;
}
