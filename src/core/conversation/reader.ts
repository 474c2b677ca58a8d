import { logError } from '../../data/os/debug-log';
import { SortedLines } from '../../data/os/sorted-lines';
import { checkpointsAround, openLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { transcriptSource } from '../../data/store/transcripts';
import type { Checkpoint, Conversation } from '../../domain/checkpoint';
import { joinResults, type Message, type TranscriptItem } from '../../domain/message';
import type { Timeline, Turn } from '../../domain/timeline';
import { readState } from '../fleet/state';
import type { Harnesses } from '../harness/harness';
import { memoryOf } from '../harness/hooks/memory';
import { harnessOf } from '../harness/lookup';
import type { TranscriptFormat } from '../harness/transcript';
import { specOf } from '../record/recording';
import { loggedWork, openLog, withLoggedCalls } from './logged';
import { type ByteRange, recordedOnly, unrecordedSpans } from './unrecorded';

/** The files as they are during one call of `read`. */
interface Sources {
  timeline: Timeline;
  harness: string;
  ledger: SortedLines;
  log: SortedLines;
  transcripts: Map<string, SortedLines>;
  unrecorded: ByteRange[];
}

function isWork({ role }: TranscriptItem | Message): boolean {
  return role === 'assistant' || role === 'tool';
}

/**
 * Where a turn begins in its transcript: at the length that the checkpoint before it noted. pi notes no length, and
 * the first turn after a rollback is in a new file that starts with a copy of the old turns. Then the time tells.
 */
function startOf(transcript: SortedLines, file: string, before: readonly Checkpoint[]): number {
  const place = before.at(-1)?.conversation;
  if (place?.file === file && place.bytes !== undefined) return place.bytes;
  // Any other checkpoint can come between a prompt and its turn.
  const last = before.findLast(({ kind }) => kind === 'start' || kind === 'turn' || kind === 'restored');
  return transcript.offsetAfter(last?.at ?? 0);
}

/** Results that the harness wrote only after the turn's end was noted. */
function lateResults(format: TranscriptFormat, transcript: SortedLines, end: number): TranscriptItem[] {
  const results: TranscriptItem[] = [];
  for (const { text } of transcript.between(end)) {
    const entries = format.read([text]);
    if (entries.some(({ role }) => role !== 'result')) break;
    results.push(...entries);
  }
  return results;
}

/** A turn that was cut short has no checkpoint at its end, so its entries lie before those of the next. */
function withoutEarlierTurns(
  entries: TranscriptItem[],
  { prompt, startedAt }: Turn,
  previous: Turn | undefined,
): TranscriptItem[] {
  const cutAt = previous?.endedAt === null ? (previous.closedAt ?? 0) : 0;
  const isEarlier = (entry: TranscriptItem): boolean => {
    const { at = startedAt } = entry;
    // A prompt is written before its turn begins, and the answer to it only after.
    if (prompt !== null && isWork(entry)) return at < startedAt;
    return at < cutAt && (prompt === null || cutAt < startedAt);
  };
  return entries.slice(entries.findLastIndex(isEarlier) + 1);
}

function toMessage({ role, text, images = [], at: _, standsIn: __, ...call }: TranscriptItem, turn: Turn): Message[] {
  const words = [text, ...images.map(({ mediaType }) => `[${mediaType}]`)].filter(Boolean).join('\n');
  // Some harnesses trim a prompt, or need a space before it.
  if (role === 'user') return [{ role, text: words.trim() === turn.prompt?.trim() ? turn.prompt : words }];
  if (role === 'assistant') return [{ role, text: words }];
  if (role !== 'tool') return [];
  const hasFailed = turn.tools.some(({ id, state }) => id === call.callId && state === 'failed');
  return [{ role, text: words, ...call, error: call.error || hasFailed }];
}

/**
 * Reads the conversation of one agent, a few turns at a time. It bisects the ledger, the log and the transcripts, so
 * its cost follows the turns that are asked for, and it keeps nothing between calls. It never writes.
 */
export class ConversationReader {
  private readonly agent: AgentPaths;
  private readonly harnesses: Harnesses;

  constructor(agent: AgentPaths, harnesses: Harnesses) {
    this.agent = agent;
    this.harnesses = harnesses;
  }

  /** The messages of each of `turns`, which are turns of `timeline`. An image is a line such as `[image/png]`. */
  read(timeline: Timeline, turns: readonly Turn[]): Message[][] {
    const sources = this.sourcesFor(timeline);
    return turns.map((turn) => this.messagesOf(turn, sources));
  }

  /** How many images the user sent in a turn. */
  imagesOfPrompt(timeline: Timeline, turn: Turn): number {
    const said = this.readableEntries(turn, this.sourcesFor(timeline)).filter(({ role }) => role === 'user');
    return said.flatMap(({ images = [] }) => images).length;
  }

  private sourcesFor(timeline: Timeline): Sources {
    const { agent } = this;
    return {
      timeline,
      harness: specOf(agent).harness,
      ledger: openLedger(agent),
      log: openLog(agent),
      transcripts: new Map(),
      unrecorded: unrecordedSpans(timeline),
    };
  }

  private readableEntries(turn: Turn, sources: Sources): TranscriptItem[] {
    try {
      return this.entriesOf(turn, sources).filter(({ isEarly }) => !isEarly);
    } catch (error) {
      logError(`reading turn ${turn.turn} of ${this.agent.name}`, error);
      return [];
    }
  }

  /** The log fills in what the transcript lacks: it may be gone, unknown to us, or not yet written. */
  private messagesOf(turn: Turn, sources: Sources): Message[] {
    const entries = this.readableEntries(turn, sources);
    const { prompt, tools, reply } = turn;
    const messages = withLoggedCalls(entries, turn, sources.log).flatMap((entry) => toMessage(entry, turn));
    const hasPrompt = entries.some(({ role, text }) => role === 'user' || (role === 'note' && text === prompt));
    if (prompt !== null && !hasPrompt) messages.unshift({ role: 'user', text: prompt });
    const isLacking = tools.length ? !messages.some(({ role }) => role === 'tool') : reply && !messages.some(isWork);
    if (!isLacking) return messages;
    const hasReply = messages.some(isWork);
    return [...messages, ...loggedWork(sources.log, turn).filter(({ role }) => role === 'tool' || !hasReply)];
  }

  private entriesOf(turn: Turn, sources: Sources): TranscriptItem[] {
    const { startedAt, closedAt } = turn;
    const around = checkpointsAround(sources.ledger, turn.turn);
    const ending = around.find((checkpoint) => checkpoint.kind === 'turn' && checkpoint.turn === turn.turn);
    const before = around.filter((checkpoint) => checkpoint.at <= startedAt && checkpoint !== ending);
    const last = ending ?? around.findLast(({ at }) => at <= (closedAt ?? at));
    const place = closedAt === null ? this.currentPlace() : last?.conversation;
    const format = harnessOf(this.harnesses, { harness: place?.harness ?? sources.harness })?.transcript;
    if (!place || place.origin || !format) return [];

    const path = transcriptSource(this.agent, place);
    const transcript = sources.transcripts.get(path) ?? new SortedLines(path, (line) => format.read([line])[0]?.at);
    sources.transcripts.set(path, transcript);
    const endedAt = ending?.at ?? closedAt;
    const end = (ending && place.bytes) ?? (endedAt === null ? transcript.size : transcript.offsetAfter(endedAt));
    const lines = Array.from(transcript.between(startOf(transcript, place.file, before), end), ({ text }) => text);
    const entries = format.read(lines);
    if (joinResults(entries).some(({ unfinished }) => unfinished))
      entries.push(...lateResults(format, transcript, end));
    const spans = sources.unrecorded.filter(({ from, to }) => to >= (before[0]?.at ?? 0) && from <= (closedAt ?? from));
    const followsEnd = before[0]?.kind === 'turn' && before[0].turn === turn.turn - 1;
    const previous = followsEnd ? undefined : sources.timeline.turns.findLast((each) => each.turn < turn.turn);
    return withoutEarlierTurns(joinResults(recordedOnly(entries, spans)), turn, previous);
  }

  /** A fork has a transcript of its own before the state names it. */
  private currentPlace(): Conversation | null {
    const state = readState(this.agent);
    const { transcript: file } = memoryOf(state);
    return file ? { file } : state.conversation;
  }
}
