import { type AgentEvent, type EventOf, parseEvent, parseJson } from '../../domain/events';
import { applyToSummary, newSummary, noteReply, type Summary } from '../../domain/summary';
import { shortSubject } from '../../domain/tools';
import { eventFold, type Fold } from './audit-tail';
import { ByteCursor, LATER, quickEvent, readQuickLine } from './quick-line';

/** Parses every line. The quick fold below must give the same, and hands it each line that it does not know. */
export const plainSummaryFold: Fold<Summary> = eventFold(newSummary, applyToSummary, (summary) => {
  summary.badLines++;
});

interface LastLines {
  call: number;
  end: number;
  commit: number;
}

/** Parses the few lines whose texts the summary still shows. */
function fillInTexts(summary: Summary, bytes: Buffer, lastAt: LastLines): void {
  const eventAt = (start: number): AgentEvent | null =>
    parseEvent(parseJson(bytes.toString('utf8', start, bytes.indexOf('\n', start))));
  const endAt = (start: number): Partial<EventOf<'turn_end'>> => {
    const event = eventAt(start);
    return event?.event === 'turn_end' ? event : {};
  };
  const { report } = summary.state;
  if (report.lastTool === LATER) {
    const call = eventAt(lastAt.call);
    const { tool = 'tool', input } = call?.event === 'tool_call' ? call : {};
    report.lastTool = tool;
    if (summary.tool === LATER) Object.assign(summary, { tool, toolSubject: shortSubject(input) });
  }
  if (summary.reply === LATER) noteReply(summary, endAt(lastAt.end));
  if (summary.lastCommit?.commit === LATER) {
    const { commit, added = 0, removed = 0 } = endAt(lastAt.commit);
    summary.lastCommit = { commit: commit ?? '', turn: summary.lastCommit.turn, added, removed };
  }
}

function foldLines(summary: Summary, bytes: Buffer): void {
  const cursor = new ByteCursor(bytes);
  const lastAt: LastLines = { call: 0, end: 0, commit: 0 };
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    cursor.at = start;
    end = readQuickLine(cursor, bytes);
    const mayHoldTask = summary.awaitsTask && quickEvent.event === 'turn_start' && end > cursor.at + 1;
    if (end < 0 || (mayHoldTask && bytes.subarray(start, end).includes('"prompt"'))) {
      end = bytes.indexOf('\n', start);
      plainSummaryFold.lines(summary, bytes.subarray(start, end));
      continue;
    }
    applyToSummary(summary, quickEvent);
    if (quickEvent.event === 'tool_call') lastAt.call = start;
    else if (quickEvent.event === 'turn_end') {
      lastAt.end = start;
      if (quickEvent.commit) lastAt.commit = start;
    }
  }
  fillInTexts(summary, bytes, lastAt);
}

/** Reads the four common events by their fixed beginning, and parses only what it must. */
export const summaryFold: Fold<Summary> = { ...plainSummaryFold, lines: foldLines };
