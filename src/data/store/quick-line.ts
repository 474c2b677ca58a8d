import type { EventOf } from '../../domain/events';

const [QUOTE, BACKSLASH, DOT, ZERO, SPACE] = [34, 92, 46, 48, 32];
/** More digits than a double holds exactly. */
const MOST_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: MOST_DIGITS }, (_, power) => Number(`1e${power}`));

/** ASCII text of 4 bytes or more, kept as the 32-bit words that it is compared by. The last may overlap the one before. */
class Literal {
  readonly length: number;
  readonly words: Int32Array;

  constructor(text: string) {
    const bytes = Buffer.from(text);
    this.length = bytes.length;
    this.words = Int32Array.from({ length: Math.ceil(bytes.length / 4) }, (_, word) =>
      bytes.readInt32LE(Math.min(word * 4, bytes.length - 4)),
    );
  }
}

/** Reads JSON of a known shape straight from its bytes. A read that fails leaves the place undefined, unless it is `take`. */
export class ByteCursor {
  at = 0;
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly length: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.length = bytes.length;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  take({ length, words }: Literal): boolean {
    const { at, view } = this;
    const last = words.length - 1;
    if (at + length > this.length || view.getInt32(at + length - 4, true) !== words[last]) return false;
    for (let word = 0; word < last; word++) if (view.getInt32(at + word * 4, true) !== words[word]) return false;
    this.at = at + length;
    return true;
  }

  takeByte(byte: number): boolean {
    if (this.bytes[this.at] !== byte) return false;
    this.at++;
    return true;
  }

  /** A whole number, or -1. */
  count(): number {
    const { bytes, at: start } = this;
    let value = 0;
    let at = start;
    for (let digit = (bytes[at] as number) - ZERO; digit >= 0 && digit <= 9; digit = (bytes[++at] as number) - ZERO) {
      value = value * 10 + digit;
    }
    this.at = at;
    return at === start || at - start > MOST_DIGITS ? -1 : value;
  }

  /** A number with no sign or exponent, or -1. */
  amount(): number {
    const start = this.at;
    const whole = this.count();
    if (whole < 0 || !this.takeByte(DOT)) return whole;
    const fractionAt = this.at;
    const fraction = this.count();
    if (this.at === fractionAt) return -1;
    if (this.at - start > MOST_DIGITS) return Number(this.bytes.toString('latin1', start, this.at));
    const scale = POWERS_OF_TEN[this.at - fractionAt] as number;
    return (whole * scale + fraction) / scale;
  }

  /** Moves past the rest of a string whose opening quote was read. */
  skipText(): boolean {
    const { bytes } = this;
    let at = this.at;
    for (let byte = bytes[at] as number; byte !== QUOTE; byte = bytes[++at] as number) {
      if (byte === BACKSLASH) byte = bytes[++at] as number;
      if (!(byte >= SPACE)) return false;
    }
    this.at = at + 1;
    return true;
  }
}

/** Stands in for a text that matters only if no later line replaces it. */
export const LATER = '\0later';

const [NEWLINE, RETURN, COMMA, BRACKET, BRACE] = [10, 13, 44, 93, 125];
const key = (name: string, opening = ''): Literal => new Literal(`,"${name}":${opening}`);
const kind = (name: string): Literal => key('event', `"${name}","agent":"`);

const TS = new Literal('{"ts":');
const [TURN_START, TOOL_CALL, TOOL_RESULT, TURN_END] = [
  kind('turn_start'),
  kind('tool_call'),
  kind('tool_result'),
  kind('turn_end'),
];
const [TURN, TOOL, CALL_ID] = [key('turn'), key('tool', '"'), key('toolCallId', '"')];
const [NO_ERROR, ERROR] = [key('error', 'false'), key('error', 'true')];
const [RESULTS, COMMIT, FILES, ADDED, REMOVED] = [
  key('toolResultCount'),
  key('commit', '"'),
  key('files', '['),
  key('added'),
  key('removed'),
];
const [INPUT, OUTPUT, CACHE_READ, CACHE_WRITE] = [
  key('tokens', '{"input":'),
  key('output'),
  key('cacheRead'),
  key('cacheWrite'),
];
const [COST, MODEL, REPLY] = [key('cost'), key('model', '"'), key('reply', '"')];
const ESTIMATED = key('estimated', 'true');

const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

type CommonEvent = EventOf<'turn_start' | 'tool_call' | 'tool_result' | 'turn_end'>;
type QuickEvent = Omit<EventOf<'turn_end'>, 'event'> & { event: CommonEvent['event']; tool: string };

/** The event that was read last. It is one object for all lines, with every field from the start so that it keeps its shape. */
export const quickEvent: QuickEvent = {
  event: 'turn_start',
  ts: 0.5,
  turn: 0,
  tool: LATER,
  error: false,
  toolResultCount: 0,
  commit: undefined,
  estimated: undefined,
  reply: undefined,
  cost: undefined,
  tokens: undefined,
};

function countAfter(cursor: ByteCursor, label: Literal): number {
  return cursor.take(label) ? cursor.count() : -1;
}

function readCommit(cursor: ByteCursor): boolean {
  const start = cursor.at;
  if (!cursor.skipText() || cursor.at === start + 1 || !cursor.take(FILES)) return false;
  while (cursor.takeByte(QUOTE) && cursor.skipText() && cursor.takeByte(COMMA));
  return cursor.takeByte(BRACKET) && countAfter(cursor, ADDED) >= 0 && countAfter(cursor, REMOVED) >= 0;
}

function readTokens(cursor: ByteCursor): boolean {
  tokens.input = cursor.count();
  tokens.output = countAfter(cursor, OUTPUT);
  tokens.cacheRead = countAfter(cursor, CACHE_READ);
  tokens.cacheWrite = countAfter(cursor, CACHE_WRITE);
  return Math.min(tokens.input, tokens.output, tokens.cacheRead, tokens.cacheWrite) >= 0 && cursor.takeByte(BRACE);
}

/** Every field of it counts, so it is read to its end. */
function readTurnEnd(cursor: ByteCursor): boolean {
  const event = quickEvent;
  event.toolResultCount = countAfter(cursor, RESULTS);
  event.commit = cursor.take(COMMIT) ? LATER : undefined;
  if (event.toolResultCount < 0 || (event.commit && !readCommit(cursor))) return false;
  event.tokens = cursor.take(INPUT) ? tokens : undefined;
  if (event.tokens && !readTokens(cursor)) return false;
  event.cost = cursor.take(COST) ? cursor.amount() : undefined;
  const hasModel = cursor.take(MODEL);
  if (event.cost === -1 || (hasModel && !cursor.skipText())) return false;
  // Tokens with no price are summed by model, whose name this reader skips.
  if (event.tokens && event.cost === undefined && hasModel) return false;
  event.estimated = cursor.take(ESTIMATED) || undefined;
  event.reply = cursor.take(REPLY) ? LATER : undefined;
  return (!event.reply || cursor.skipText()) && cursor.takeByte(BRACE);
}

function readToolResult(cursor: ByteCursor): boolean {
  if (!cursor.take(TOOL) || !cursor.skipText() || !cursor.take(CALL_ID) || !cursor.skipText()) return false;
  quickEvent.error = !cursor.take(NO_ERROR);
  return !quickEvent.error || cursor.take(ERROR);
}

function readKind(cursor: ByteCursor): CommonEvent['event'] | undefined {
  if (cursor.take(TOOL_CALL)) return 'tool_call';
  if (cursor.take(TOOL_RESULT)) return 'tool_result';
  if (cursor.take(TURN_START)) return 'turn_start';
  return cursor.take(TURN_END) ? 'turn_end' : undefined;
}

/**
 * Reads a line of one of the four common events into `quickEvent`, and returns the place of its newline.
 * For a line of any other shape it returns -1. What no summary needs is passed over unread.
 */
export function readQuickLine(cursor: ByteCursor, bytes: Buffer): number {
  const ts = countAfter(cursor, TS);
  const event = readKind(cursor);
  const turn = ts >= 0 && event && cursor.skipText() ? countAfter(cursor, TURN) : -1;
  if (!event || turn < 0) return -1;
  quickEvent.event = event;
  quickEvent.ts = ts;
  quickEvent.turn = turn;
  quickEvent.error = false;
  if (event === 'turn_end') {
    if (!readTurnEnd(cursor)) return -1;
    cursor.takeByte(RETURN);
    return bytes[cursor.at] === NEWLINE ? cursor.at : -1;
  }
  if (event === 'tool_result' && !readToolResult(cursor)) return -1;
  const { at } = cursor;
  if (bytes[at] === BRACE && bytes[at + 1] === NEWLINE) return at + 1;
  const end = bytes[at] === COMMA ? bytes.indexOf(NEWLINE, at) : -1;
  return end >= 0 && bytes[bytes[end - 1] === RETURN ? end - 2 : end - 1] === BRACE ? end : -1;
}
