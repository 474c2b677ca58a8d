import { type AuditEvent, parseEvent, parseJson } from '../domain/events';
import { applyEvent, newSummary, type Summary } from '../domain/summary';
import { toolSubject } from '../domain/tools';
import { eventFold, type Fold } from './audit-tail';

/** Parses every line. The quick fold below must give the same, and hands it each line that it does not know. */
export const plainSummaryFold: Fold<Summary> = eventFold(newSummary, applyEvent, (summary) => {
  summary.badLines++;
});

const TEXT = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const COUNT = String.raw`(?:0|[1-9]\d{0,14})`;
const AMOUNT = String.raw`${COUNT}(?:\.\d+)?(?:e-\d+)?`;
const END = String.raw`\}\r?\n`;

/** What follows the `{"ts":N,"event":"` that each line begins with. */
function shape(event: string, rest: string): RegExp {
  return new RegExp(`${event}","agent":${TEXT},"turn":${rest}`, 'y');
}

const LINE_START = /\{"ts":[1-9]\d{0,14},"event":"/y;
const TOOL_CALL = shape('tool_call', `${COUNT},`);
const GOOD_RESULT = shape('tool_result', `${COUNT},"tool":${TEXT},"toolCallId":${TEXT},"error":false[,}]`);
const TURN_START = shape('turn_start', `(${COUNT})[,}]`);
const TURN_END = shape(
  'turn_end',
  [
    `${COUNT},"toolResultCount":(${COUNT})`,
    String.raw`(,"commit":"\w+","files":\[(?:${TEXT}(?:,${TEXT})*)?\],"added":${COUNT},"removed":${COUNT})?`,
    String.raw`(?:,"tokens":\{"input":(${COUNT}),"output":(${COUNT}),"cacheRead":(${COUNT}),"cacheWrite":(${COUNT})\})?`,
    `(?:,"cost":(${AMOUNT}))?(?:,"model":${TEXT})?(,"reply":${TEXT})?${END}`,
  ].join(''),
);
/** A regular expression recurses on each escape, so longer lines are left to the parser. */
const LONGEST_TURN_END = 20_000;
/** Stands in for a text that matters only if no later line replaces it. */
const LATER = '\0later';

function matches(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

function capture(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** One object for every line, with every field that a quick line can set, so that it keeps one shape. */
const quick: AuditEvent = {
  event: '',
  ts: 0,
  turn: 0,
  tool: LATER,
  toolResultCount: 0,
  commit: undefined,
  reply: undefined,
  cost: undefined,
  tokens: undefined,
};

/** Fills `quick` from the line's fixed beginning. Returns false for a line of any other shape. */
function readQuickly(text: string, start: number, end: number): boolean {
  const last = text.charCodeAt(end - 1) === 13 ? end - 2 : end - 1;
  if (text.charCodeAt(last) !== 125 || !matches(LINE_START, text, start)) return false;
  const at = LINE_START.lastIndex;
  let ts = 0;
  for (let digit = start + 6; digit < at - 10; digit++) ts = ts * 10 + (text.charCodeAt(digit) - 48);
  quick.ts = ts;
  const kind = text[at + 5];
  if (kind === 'c' || kind === 'r') {
    quick.event = kind === 'c' ? 'tool_call' : 'tool_result';
    return matches(kind === 'c' ? TOOL_CALL : GOOD_RESULT, text, at);
  }
  const found =
    kind === 's' ? capture(TURN_START, text, at) : end - start < LONGEST_TURN_END && capture(TURN_END, text, at);
  if (!found) return false;
  quick.event = kind === 's' ? 'turn_start' : 'turn_end';
  quick.turn = quick.toolResultCount = Number(found[1]);
  quick.commit = found[2] && LATER;
  quick.tokens = found[3]
    ? { input: Number(found[3]), output: Number(found[4]), cacheRead: Number(found[5]), cacheWrite: Number(found[6]) }
    : undefined;
  quick.cost = found[7] ? Number(found[7]) : undefined;
  quick.reply = found[8] && LATER;
  return true;
}

function foldLines(summary: Summary, bytes: Buffer): void {
  // One character for each byte, so that places in the text are places in the buffer.
  const text = bytes.toString('latin1');
  const lastAt = { call: 0, end: 0, commit: 0 };
  for (let start = 0, end = text.indexOf('\n'); end >= 0; start = end + 1, end = text.indexOf('\n', start)) {
    if (!readQuickly(text, start, end)) {
      plainSummaryFold.lines(summary, bytes.subarray(start, end));
      continue;
    }
    applyEvent(summary, quick);
    if (quick.event === 'tool_call') lastAt.call = start;
    else if (quick.event === 'turn_end') {
      lastAt.end = start;
      if (quick.commit) lastAt.commit = start;
    }
  }
  const eventAt = (start: number): Partial<AuditEvent> =>
    parseEvent(parseJson(bytes.toString('utf8', start, text.indexOf('\n', start)))) ?? {};
  if (summary.tool === LATER) {
    const { tool = 'tool', input } = eventAt(lastAt.call);
    Object.assign(summary, { tool, toolSubject: toolSubject(input) });
  }
  if (summary.reply === LATER) summary.reply = eventAt(lastAt.end).reply?.slice(0, 200) ?? null;
  if (summary.lastCommit?.commit === LATER) {
    const { commit = '', added = 0, removed = 0 } = eventAt(lastAt.commit);
    Object.assign(summary.lastCommit, { commit, added, removed });
  }
}

/** Reads the four common events by their fixed beginning, and parses only what it must. */
export const summaryFold: Fold<Summary> = { ...plainSummaryFold, lines: foldLines };
