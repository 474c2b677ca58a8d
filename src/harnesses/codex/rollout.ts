import { join } from 'node:path';
import * as v from 'valibot';
import { unknownFormat } from '../../core/harness/conversation';
import { steeringIn } from '../../core/harness/hooks/steering';
import { knownLines, parseAs, text } from '../../core/harness/parsing';
import { makeFolder, readEnd, readLastBytes, readRange, sizeOf, statOf, writePrivate } from '../../data/os/files';
import { readLines } from '../../data/store/transcripts';
import type { Conversation } from '../../domain/checkpoint';
import { lenient, parseJson } from '../../domain/events';
import { folders } from './folders';
import { BaseSchema, standingAlone } from './history';

/** A rollout is what Codex calls its transcript. */

const HEADER_BYTES = 1024 * 1024;
/** More than the work on one prompt is likely to take. */
const PROMPT_BYTES = 16 * 1024 * 1024;
const TAIL_BYTES = 256 * 1024;
const GOAL_GAP_MS = 2000;

const HeaderSchema = v.object({
  type: v.literal('session_meta'),
  payload: v.object({
    id: v.pipe(v.string(), v.uuid()),
    source: v.optional(v.unknown()),
    history_base: lenient(BaseSchema),
    parent_thread_id: text,
  }),
});
const ItemSchema = v.object({ type: v.literal('response_item') });
const ReplySchema = v.object({
  payload: v.union([
    v.object({ role: v.literal('assistant') }),
    v.object({ type: v.pipe(v.string(), v.endsWith('_call')) }),
  ]),
});
const ResultSchema = v.object({ payload: v.object({ type: v.pipe(v.string(), v.endsWith('_call_output')) }) });
const ContextSchema = v.object({
  payload: v.object({ role: v.literal('developer'), content: v.tuple([v.object({ text: v.string() })]) }),
});

const RunEdgeSchema = v.object({
  payload: v.object({
    type: v.picklist(['task_started', 'task_complete', 'turn_aborted']),
    turn_id: v.string(),
    error: v.nullish(v.object({ message: v.string(), codex_error_info: v.optional(v.unknown()) })),
    turn_attribution: v.nullish(v.object({ turn_trigger: v.nullish(v.string()) })),
  }),
});
type RunEdge = v.InferOutput<typeof RunEdgeSchema>['payload'];
const ReviewerSchema = v.object({ payload: v.object({ approvals_reviewer: v.string() }) });

const WindowSchema = v.nullish(v.object({ used_percent: v.number(), resets_at: v.nullish(v.number()) }));
const LimitsSchema = v.object({
  payload: v.object({ rate_limits: v.object({ primary: WindowSchema, secondary: WindowSchema }) }),
});

export function headerOf(file: string): v.InferOutput<typeof HeaderSchema>['payload'] | undefined {
  const size = Math.min(sizeOf(file), HEADER_BYTES);
  return size ? parseAs(HeaderSchema, readRange(file, 0, size).toString().split('\n', 1)[0] ?? '')?.payload : undefined;
}

function isItem(line: string): boolean {
  return v.is(ItemSchema, parseJson(line));
}

export function hasBegun(file: string): boolean {
  return !!headerOf(file)?.history_base || readLines(file).lines.some(isItem);
}

export function recentLines(file: string): string[] {
  return readEnd(file, TAIL_BYTES).split('\n');
}

/** The lines of the current prompt that hold `word`. Only those are decoded, since a hook waits for this. */
export function promptLinesWith(file: string, word: string): string[] {
  const bytes = readLastBytes(file, PROMPT_BYTES);
  const lines: string[] = [];
  for (let at = bytes.indexOf(word); at >= 0; ) {
    const end = bytes.indexOf('\n', at) + 1 || bytes.length;
    lines.push(bytes.toString('utf8', bytes.lastIndexOf('\n', at) + 1, end));
    at = bytes.indexOf(word, end);
  }
  return lines;
}

function recentEdges(file: string): RunEdge[] {
  const lines = recentLines(file).filter((line) => /"(task_started|task_complete|turn_aborted)"/.test(line));
  return knownLines(RunEdgeSchema, lines).map(({ payload }) => payload);
}

function isEnd({ type }: RunEdge): boolean {
  return type !== 'task_started';
}

export function isAtRest(file: string): boolean {
  return recentEdges(file).slice(-1).some(isEnd);
}

/** How the work on a prompt ended, once it has. With a goal that is not yet met, Codex goes straight on. */
export function endOfRun(file: string, run: string): RunEdge | undefined {
  const edges = recentEdges(file);
  const at = edges.findLastIndex(({ turn_id }) => turn_id === run);
  if (at < 0 || edges.at(-1)?.turn_attribution?.turn_trigger === 'goal') return undefined;
  // A review ends under another id than it began with.
  return edges.slice(at, at + 2).find(isEnd);
}

/** Between the end of one step towards a goal and the start of the next, nothing tells that more will come. */
export function mayGoOnToGoal(file: string): boolean {
  const isFresh = Date.now() - (statOf(file)?.mtimeMs ?? 0) < GOAL_GAP_MS;
  return isFresh && /"turn_trigger":"goal"|"name":"goal_objective"/.test(readEnd(file, PROMPT_BYTES));
}

/** Whether a model, and not the user, is first asked for a permission. */
export function hasReviewer(file: string): boolean {
  const settings = knownLines(ReviewerSchema, promptLinesWith(file, '"turn_context"')).at(-1);
  return (settings?.payload.approvals_reviewer ?? 'user') !== 'user';
}

/** When the windows of usage that are full have all reset, in epoch milliseconds. */
export function resetOfLimit(file: string): number | undefined {
  const limits = knownLines(LimitsSchema, recentLines(file), '"rate_limits"').at(-1);
  const { primary, secondary } = limits?.payload.rate_limits ?? {};
  const full = [primary, secondary].flatMap((window) =>
    window && window.used_percent >= 100 ? (window.resets_at ?? []) : [],
  );
  return full.length ? Math.max(...full) * 1000 : undefined;
}

/** Codex writes a message that was sent with `--now` before the result of the call that it follows. */
function withoutUnseenSteering(lines: string[]): string[] {
  const lastReply = lines.findLastIndex((line) => v.is(ReplySchema, parseJson(line)));
  const seenUpTo = lines.findLastIndex((line, at) => at < lastReply && v.is(ResultSchema, parseJson(line)));
  return lines.filter((line, at) => {
    const item = at > seenUpTo && parseJson(line);
    return !(v.is(ContextSchema, item) && steeringIn(item.payload.content[0].text) !== undefined);
  });
}

export function cut(stored: string[], { file }: Conversation): string[] {
  const lines = standingAlone(stored, file);
  if (lines.length && !(v.is(HeaderSchema, parseJson(lines[0] ?? '')) && lines.some(isItem))) {
    throw unknownFormat('Codex');
  }
  return withoutUnseenSteering(lines);
}

/**
 * Codex forks only at whole prompts, so a cut is put among its sessions as a new one. Gives that session's id.
 * Codex resumes a session only with the provider that it names, so `provider` takes that one's place.
 */
export function installSession(file: string, provider?: string): string {
  const old = headerOf(file)?.id;
  if (!old) throw unknownFormat('Codex');
  const id = crypto.randomUUID();
  const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '-');
  const folder = makeFolder(join(folders().home, 'sessions', ...stamp.slice(0, 10).split('-')), 0o700);
  const moved = (line: string): string =>
    provider ? line.replace(/("model_provider(?:_id)?":)"[^"]*"/g, (_, key) => key + JSON.stringify(provider)) : line;
  const lines = readLines(file).lines.map((line) => `${moved(line).replaceAll(`"${old}"`, `"${id}"`)}\n`);
  writePrivate(join(folder, `rollout-${stamp}-${id}.jsonl`), lines.join(''));
  return id;
}
