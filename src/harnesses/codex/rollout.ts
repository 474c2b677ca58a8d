import { join } from 'node:path';
import * as v from 'valibot';
import { unknownFormat } from '../../core/harness/conversation';
import { steeringIn } from '../../core/harness/hooks/steering';
import { text } from '../../core/harness/parsing';
import { makeFolder, readEnd, readRange, sizeOf, writePrivate } from '../../data/os/files';
import { readLines } from '../../data/store/transcripts';
import { parseJson } from '../../domain/events';
import { folders } from './folders';

/** A rollout is what Codex calls its transcript. */

const HEADER_BYTES = 1024 * 1024;
const TAIL_BYTES = 256 * 1024;

const HeaderSchema = v.object({
  type: v.literal('session_meta'),
  payload: v.object({ id: v.pipe(v.string(), v.uuid()), source: v.optional(v.unknown()) }),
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

const CommandSchema = v.object({
  payload: v.object({
    item: v.object({ id: v.string(), status: v.string(), exit_code: v.nullish(v.number()), aggregated_output: text }),
  }),
});
const OutputSchema = v.object({ payload: v.object({ call_id: v.string(), output: v.string() }) });

const RunEndSchema = v.object({
  payload: v.object({
    type: v.picklist(['task_complete', 'turn_aborted']),
    turn_id: v.string(),
    error: v.nullish(v.object({ message: v.string(), codex_error_info: v.optional(v.unknown()) })),
  }),
});

const WindowSchema = v.nullish(v.object({ used_percent: v.number(), resets_at: v.nullish(v.number()) }));
const LimitsSchema = v.object({
  payload: v.object({ rate_limits: v.object({ primary: WindowSchema, secondary: WindowSchema }) }),
});

export function headerOf(file: string): v.InferOutput<typeof HeaderSchema>['payload'] | undefined {
  const size = Math.min(sizeOf(file), HEADER_BYTES);
  const value = size ? parseJson(readRange(file, 0, size).toString().split('\n', 1)[0] ?? '') : undefined;
  return v.is(HeaderSchema, value) ? value.payload : undefined;
}

function isItem(line: string): boolean {
  return v.is(ItemSchema, parseJson(line));
}

export function hasBegun(file: string): boolean {
  return readLines(file).lines.some(isItem);
}

function recentEntries(file: string, holding: string): unknown[] {
  const lines = readEnd(file, TAIL_BYTES).split('\n');
  return lines.filter((line) => line.includes(holding)).map(parseJson);
}

/** How a call went wrong, if it did. No hook tells. `hadResult` is whether PostToolUse fired for it. */
export function failureOf(file: string, call: string, hadResult: boolean): string | undefined {
  const entries = recentEntries(file, call);
  const item = entries.filter((entry) => v.is(CommandSchema, entry)).findLast((e) => e.payload.item.id === call)
    ?.payload.item;
  if (item) {
    const cause = item.exit_code ? `Exit code ${item.exit_code}` : item.status;
    return item.status === 'completed' ? undefined : `${item.aggregated_output ?? ''}${cause}`;
  }
  const output = entries.findLast((entry) => v.is(OutputSchema, entry))?.payload.output;
  return hadResult || /^Process (running|exited with code 0)/m.test(output ?? '') ? undefined : output;
}

/** How the work on a prompt ended, once it has. */
export function endOfRun(file: string, run: string): v.InferOutput<typeof RunEndSchema>['payload'] | undefined {
  return recentEntries(file, run)
    .filter((entry) => v.is(RunEndSchema, entry))
    .findLast(({ payload }) => payload.turn_id === run)?.payload;
}

/** When the windows of usage that are full have all reset, in epoch milliseconds. */
export function resetOfLimit(file: string): number | undefined {
  const limits = recentEntries(file, '"rate_limits"').findLast((entry) => v.is(LimitsSchema, entry));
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

export function cut(lines: string[]): string[] {
  if (lines.length && !(v.is(HeaderSchema, parseJson(lines[0] ?? '')) && lines.some(isItem))) {
    throw unknownFormat('Codex');
  }
  return withoutUnseenSteering(lines);
}

/** Codex forks only at whole prompts, so a cut is put among its sessions as a new one. Gives that session's id. */
export function installSession(file: string): string {
  const old = headerOf(file)?.id;
  if (!old) throw unknownFormat('Codex');
  const id = crypto.randomUUID();
  const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '-');
  const folder = makeFolder(join(folders().home, 'sessions', ...stamp.slice(0, 10).split('-')), 0o700);
  const lines = readLines(file).lines.map((line) => `${line.replaceAll(`"${old}"`, `"${id}"`)}\n`);
  writePrivate(join(folder, `rollout-${stamp}-${id}.jsonl`), lines.join(''));
  return id;
}
