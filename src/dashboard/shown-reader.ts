import { isDeepStrictEqual } from 'node:util';
import QuickLRU from 'quick-lru';
import { ConversationReader } from '../core/conversation/reader';
import { queuedMessages } from '../core/record/inbox';
import { logError } from '../data/os/debug-log';
import type { AgentPaths } from '../data/store/paths';
import type { QueuedMessage, ShownAgent } from '../domain/feed';
import type { Message } from '../domain/message';
import { messageOf } from '../domain/refusal';
import type { Turn } from '../domain/timeline';
import { HARNESSES } from '../harnesses/list';
import { TimelineReader } from './timeline-reader';

/** Turns are read this many at a time, since whoever asks for one soon asks for its neighbours. */
const BATCH = 8;
const MOST_KEPT_TURNS = 200;
/** A harness may write a turn's last words to its transcript a moment after the turn has ended. */
const SETTLE_MS = 3000;

function keyOf({ turn, startedAt }: Turn): string {
  return `${turn} ${startedAt}`;
}

/** Follows one agent's turns, their words and its queue. */
export class ShownReader {
  shown: ShownAgent;
  private readonly agent: AgentPaths;
  private readonly turns: TimelineReader;
  private readonly conversation: ConversationReader;
  private readonly words = new QuickLRU<string, readonly Message[]>({ maxSize: MOST_KEPT_TURNS });
  /** The turns whose words may still change. */
  private readonly unsettled = new Set<Turn>();

  constructor(agent: AgentPaths) {
    this.agent = agent;
    this.turns = new TimelineReader(agent.audit);
    this.conversation = new ConversationReader(agent, HARNESSES);
    this.shown = this.snapshot([]);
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

  private snapshot(queue: readonly QueuedMessage[]): ShownAgent {
    const { timeline, isWhole } = this.turns;
    return { agent: this.agent.name, timeline, isWhole, messagesOf: (turn) => this.messagesOf(turn), queue };
  }

  private messagesOf(turn: Turn): readonly Message[] {
    if (!this.words.has(keyOf(turn))) {
      const { turns } = this.turns.timeline;
      const first = Math.floor(turns.lastIndexOf(turn) / BATCH) * BATCH;
      this.read(
        [...new Set([...turns.slice(first, first + BATCH), turn])].filter((each) => !this.words.has(keyOf(each))),
      );
    }
    return this.words.get(keyOf(turn)) ?? [];
  }

  /** Returns whether any of their words had changed. */
  private read(turns: readonly Turn[]): boolean {
    const read = this.readOrExplain(turns);
    const changed = turns.filter((turn, at) => {
      if (Date.now() - (turn.closedAt ?? Date.now()) < SETTLE_MS) this.unsettled.add(turn);
      const isSame = isDeepStrictEqual(this.words.get(keyOf(turn)), read[at]);
      if (!isSame) this.words.set(keyOf(turn), read[at] ?? []);
      return !isSame;
    });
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
    return this.read(due.flatMap((turn) => turns.findLast((each) => keyOf(each) === keyOf(turn)) ?? []));
  }
}
