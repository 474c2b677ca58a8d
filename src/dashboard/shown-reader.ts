import { isDeepStrictEqual } from 'node:util';
import { ConversationReader } from '../core/conversation/reader';
import { queuedMessages } from '../core/record/inbox';
import { logError } from '../data/os/debug-log';
import { statOf } from '../data/os/files';
import { type AuditTail, forEachEvent, timelineTail } from '../data/store/audit-tail';
import type { AgentPaths } from '../data/store/paths';
import type { AgentRef } from '../domain/agent';
import { isSameTurn, type ShownAgent, type TurnRef, type TurnWords } from '../domain/feed';
import type { Message } from '../domain/message';
import { messageOf } from '../domain/refusal';
import { applyToTimeline, frozen, newTimeline, type Timeline, type Turn } from '../domain/timeline';
import { HARNESSES } from '../harnesses/list';

/** A log up to this size is read whole at once. Of a longer one, this much of the end is read first. */
const FIRST_BYTES = 64 * 1024;
/** About what can be read between two keys without either being felt. */
const STEP_BYTES = 128 * 1024;

/** Follows an agent's turns. The newest are there at once, however long the log is. */
class TimelineReader {
  private readonly path: string;
  private readonly whole: AuditTail<Timeline>;
  private end: { size: number; timeline: Timeline } | undefined;

  constructor(path: string) {
    this.path = path;
    this.whole = timelineTail(path);
  }

  get timeline(): Timeline {
    return this.end?.timeline ?? this.whole.value;
  }

  get isWhole(): boolean {
    return !this.end;
  }

  /** Returns whether `timeline` has changed. */
  refresh(): boolean {
    const size = statOf(this.path)?.size ?? 0;
    const isBehind = size - this.whole.state.offset > FIRST_BYTES && (this.end || !this.whole.state.offset);
    if (!isBehind) return this.readAll();
    if (size === this.end?.size) return false;
    const timeline = this.lastTurns(size);
    // In an old log each prompt starts the numbers anew, so a turn's number takes the whole log to tell.
    if (timeline.turns.length < 2 || !timeline.turns.some(({ commit }) => commit)) return this.readAll();
    this.end = { size, timeline };
    return true;
  }

  /** Reads a little more of the older turns. Returns whether that was the last of them. */
  readMore(): boolean {
    if (!this.end) return false;
    const before = this.whole.state.offset;
    this.whole.refresh(STEP_BYTES);
    return this.whole.state.offset === before ? this.readAll() : this.refresh() && this.isWhole;
  }

  readAll(): boolean {
    const wasPartial = !this.isWhole;
    this.end = undefined;
    return this.whole.refresh() || wasPartial;
  }

  private lastTurns(size: number): Timeline {
    const timeline = newTimeline();
    forEachEvent(this.path, size - FIRST_BYTES, size, (event) => {
      if (timeline.turns.length || event.event === 'turn_start') applyToTimeline(timeline, event);
    });
    return timeline;
  }
}

/** Turns are read this many at a time, since whoever asks for one soon asks for its neighbours. */
const BATCH = 8;
const MOST_KEPT_TURNS = 300;
/** A harness may write a turn's last words to its transcript a moment after the turn has ended. */
const SETTLE_MS = 3000;

/** Follows one agent's turns, their words and its queue. */
export class ShownReader {
  shown: ShownAgent;
  words: readonly TurnWords[] = [];
  private readonly agent: AgentPaths;
  private readonly turns: TimelineReader;
  private readonly conversation: ConversationReader;
  /** The turns whose words may still change. */
  private readonly unsettled = new Set<Turn>();

  constructor(ref: AgentRef, agent: AgentPaths) {
    this.agent = agent;
    this.turns = new TimelineReader(agent.audit);
    this.conversation = new ConversationReader(agent, HARNESSES);
    this.shown = { agent: ref, timeline: frozen(this.turns.timeline), isWhole: true, queue: [] };
  }

  /** Both return whether `shown` was replaced. */
  refresh(needsAll: boolean): boolean {
    const hasGrown = needsAll ? this.turns.readAll() : this.turns.refresh();
    const hasNewWords = this.readUnsettled(hasGrown);
    if (hasGrown || hasNewWords) this.shown = this.snapshot(queuedMessages(this.agent));
    return hasGrown || hasNewWords;
  }

  readMore(): boolean {
    const isWhole = this.turns.readMore();
    if (isWhole) this.shown = this.snapshot(this.shown.queue);
    return isWhole;
  }

  /** Returns whether there is such a turn. */
  readWords(turn: TurnRef): boolean {
    const { turns } = this.turns.timeline;
    const at = turns.findLastIndex((each) => isSameTurn(each, turn));
    const first = at - (at % BATCH);
    if (at >= 0) this.read(turns.slice(first, first + BATCH).filter((each) => !this.messagesOf(each)));
    return at >= 0;
  }

  private snapshot(queue: ShownAgent['queue']): ShownAgent {
    return { ...this.shown, timeline: frozen(this.turns.timeline), isWhole: this.turns.isWhole, queue };
  }

  private messagesOf(turn: TurnRef): readonly Message[] | undefined {
    return this.words.findLast((each) => isSameTurn(each, turn))?.messages;
  }

  /** Returns whether any of their words had changed. */
  private read(turns: readonly Turn[]): boolean {
    for (const turn of turns) if (Date.now() - (turn.closedAt ?? Date.now()) < SETTLE_MS) this.unsettled.add(turn);
    const read = this.readOrExplain(turns);
    const changed = turns
      .map(({ turn, startedAt }, at) => ({ turn, startedAt, messages: read[at] ?? [] }))
      .filter((words) => !isDeepStrictEqual(this.messagesOf(words), words.messages));
    const others = this.words.filter((old) => !changed.some((words) => isSameTurn(words, old)));
    if (changed.length) this.words = [...others, ...changed].slice(-MOST_KEPT_TURNS);
    return changed.length > 0;
  }

  /** This runs while a frame is drawn, which an error must not end. */
  private readOrExplain(turns: readonly Turn[]): Message[][] {
    try {
      return this.conversation.read(this.turns.timeline, turns);
    } catch (error) {
      logError(`reading the conversation of ${this.agent.name}`, error);
      return turns.map(() => [{ role: 'assistant', text: `This turn cannot be read: ${messageOf(error)}` }]);
    }
  }

  /** A turn under way has nothing new until the log has. */
  private readUnsettled(hasGrown: boolean): boolean {
    const due = [...this.unsettled].filter(({ closedAt }) => hasGrown || closedAt !== null);
    if (!due.length) return false;
    const { turns } = this.turns.timeline;
    for (const turn of due) this.unsettled.delete(turn);
    // While only the end of a long log is read, each change gives new objects for the same turns.
    return this.read(due.flatMap((turn) => turns.findLast((each) => isSameTurn(each, turn)) ?? []));
  }
}
