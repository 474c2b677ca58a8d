import { knownLines } from '../../core/harness/parsing';
import type { Recording } from '../../core/record/recording';
import type { AgentPaths } from '../../data/store/paths';
import { extendTranscript, readTranscript } from '../../data/store/transcripts';
import type { Conversation } from '../../domain/checkpoint';
import { type Info, LineSchema, type Part, type SessionMessage } from './schemas';

const PREFIX = 'opencode:';
export const NOTHING_TO_COMPACT = 'there is no conversation to compact';

/** The id of the session that a place is in. A cut of ours is in none yet. */
export function sessionAt(place: Conversation | null): string | undefined {
  return place?.file.startsWith(PREFIX) ? place.file.slice(PREFIX.length) : undefined;
}

/** OpenCode keeps its sessions in a database. This follows one, and writes its messages to a transcript of ours. */
export class Session {
  readonly id: string;
  lastPrompt: Info | undefined;
  hasReplies = false;
  private readonly written = new Set<string>();
  private readonly unwritten = new Map<string, SessionMessage>();
  private removed: string[] = [];
  private lastAt = 0;

  constructor(agent: AgentPaths, id: string, history: readonly SessionMessage[]) {
    this.id = id;
    // No file has this name, so any length leads to our copy.
    for (const line of knownLines(LineSchema, readTranscript(agent, { file: PREFIX + id }))) {
      if ('info' in line) this.written.add(line.info.id);
      this.lastAt = line.at;
    }
    for (const { info, parts } of history) {
      this.putInfo(info);
      for (const part of parts) this.putPart(part);
    }
  }

  putInfo(info: Info): void {
    const isPrompt = info.role === 'user';
    this.hasReplies ||= !isPrompt;
    if (isPrompt && info.time.created >= (this.lastPrompt?.time.created ?? 0)) this.lastPrompt = info;
    if (this.written.has(info.id)) return;
    const parts = this.unwritten.get(info.id)?.parts ?? [];
    this.unwritten.set(info.id, { info: isPrompt ? { ...info, summary: undefined } : info, parts });
  }

  putPart(part: Part): void {
    const parts = this.unwritten.get(part.messageID)?.parts ?? [];
    const at = parts.findIndex(({ id }) => id === part.id);
    parts[at < 0 ? parts.length : at] = part;
  }

  remove(id: string): void {
    this.unwritten.delete(id);
    if (this.written.has(id)) this.removed.push(id);
  }

  message(id: string): SessionMessage | undefined {
    return this.unwritten.get(id);
  }

  /** The reply that the model is asked for, or is giving. */
  openReply(): Info | undefined {
    const last = [...this.unwritten.values()].findLast(({ info }) => info.role === 'assistant')?.info;
    return last?.time.completed ? undefined : last;
  }

  /** Writes the messages up to one with the id `last`, or those before `next`, or else all. Returns the place after them. */
  save({ agent, isOff }: Recording, { last, next }: { last?: string; next?: string } = {}): Conversation {
    const lines: object[] = [];
    if (!isOff) for (const removed of this.removed.splice(0)) lines.push({ at: this.lastAt, removed });
    for (const [id, message] of isOff ? [] : this.unwritten) {
      if (id === next) break;
      const { created, completed = created } = message.info.time;
      // Readers bisect by time, and a message that steers is older than the end of the reply before it.
      this.lastAt = Math.max(this.lastAt, completed);
      lines.push({ at: this.lastAt, ...message, parts: message.parts.toSorted((a, b) => (a.id < b.id ? -1 : 1)) });
      this.written.add(id);
      this.unwritten.delete(id);
      if (id === last) break;
    }
    return extendTranscript(agent, PREFIX + this.id, lines);
  }
}
