import * as v from 'valibot';
import { SortedLines } from '../../data/os/sorted-lines';
import type { AgentPaths } from '../../data/store/paths';
import { lenient } from '../../domain/events';
import type { Message, TranscriptItem } from '../../domain/message';
import type { Turn } from '../../domain/timeline';
import { parseAs, text } from '../harness/parsing';

/** A turn as the audit log has it, for where there is no transcript. */

const LineSchema = v.object({
  ts: v.number(),
  event: v.string(),
  turn: lenient(v.number()),
  toolCallId: text,
  input: v.optional(v.unknown()),
  output: text,
  wholeReply: text,
});
type Line = v.InferOutput<typeof LineSchema>;

export function openLog(agent: AgentPaths): SortedLines {
  return new SortedLines(agent.audit, (line) => Number(/"ts": ?(\d+)/.exec(line)?.[1]) || undefined);
}

function linesOf(log: SortedLines, { startedAt, closedAt, loggedAs }: Turn): Line[] {
  const lines: Line[] = [];
  for (const { text: source } of startedAt ? log.between(log.offsetAfter(startedAt - 1)) : []) {
    const line = parseAs(LineSchema, source);
    if (!line) continue;
    if (line.ts > (closedAt ?? line.ts) || (lines.length && line.event === 'turn_start')) break;
    // The turn before may have ended in the same millisecond.
    if (!lines.length && !(line.turn === loggedAs[0] && /^(turn_|tool_call)/.test(line.event))) continue;
    lines.push(line);
    if (line.event === 'turn_end') break;
  }
  return lines;
}

/** Its tools and its reply. The timeline has them in short, and the log's own lines have the rest. */
export function loggedWork(log: SortedLines, turn: Turn): Message[] {
  const lines = linesOf(log, turn);
  const take = (wanted: string, id?: string): Line | undefined => {
    const at = lines.findIndex(({ event, toolCallId }) => event === wanted && toolCallId === id);
    return at < 0 ? undefined : lines.splice(at, 1)[0];
  };
  const tools = turn.tools.map(
    ({ id, tool, subject, state, message }): Message => ({
      role: 'tool',
      text: take('tool_result', id)?.output ?? message ?? '',
      tool,
      input: take('tool_call', id)?.input ?? (subject || undefined),
      error: state === 'failed',
      callId: id,
      unfinished: (state === 'running' && turn.endedAt === null) || undefined,
    }),
  );
  const reply = take('turn_end')?.wholeReply ?? turn.reply;
  return reply ? [{ role: 'assistant', text: reply }, ...tools] : tools;
}

/** Puts the calls that only the log has in the place of what stands for them. */
export function withLoggedCalls(entries: TranscriptItem[], turn: Turn, log: SortedLines): TranscriptItem[] {
  const standIn = entries.find(({ standsIn }) => standsIn);
  if (!standIn) return entries;
  const listed = new Set(entries.flatMap(({ role, standsIn, callId }) => (role === 'tool' && !standsIn ? callId : [])));
  const calls = loggedWork(log, turn).filter(({ role, callId }) => role === 'tool' && !listed.has(callId));
  if (!calls.length && !listed.size) return entries;
  const told = calls.map((call) => {
    const runsOn = turn.tools.some(({ id, state, goesOn }) => id === call.callId && state === 'ok' && goesOn);
    const printed = calls.length === 1 &&
      !call.error && { text: standIn.text, images: standIn.images, error: standIn.error };
    return { ...call, ...printed, unfinished: call.unfinished || runsOn || undefined };
  });
  const isKept = ({ standsIn, error }: TranscriptItem): boolean => !standsIn || (!!error && !calls.length);
  return entries.flatMap((entry) => [...(entry === standIn ? told : []), ...(isKept(entry) ? [entry] : [])]);
}
