import { isDeepStrictEqual } from 'node:util';
import { ConversationReader } from '../core/conversation/reader';
import { queuedMessages } from '../core/record/inbox';
import { logError } from '../data/os/debug-log';
import type { AgentPaths } from '../data/store/paths';
import type { AgentRef } from '../domain/agent';
import { isSameTurn, type ShownAgent, type TurnRef, type TurnWords } from '../domain/feed';
import type { Message } from '../domain/message';
import { messageOf } from '../domain/refusal';
import { frozen, type Turn } from '../domain/timeline';
import { HARNESSES } from '../harnesses/list';
import { TimelineReader } from './timeline-reader';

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
