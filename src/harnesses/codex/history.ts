import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import * as v from 'valibot';
import { parseAs } from '../../core/harness/parsing';
import { realPath, sizeOf, statOf } from '../../data/os/files';
import { readLines } from '../../data/store/transcripts';
import { parseJson } from '../../domain/events';
import { Refusal } from '../../domain/refusal';

/** When its user rewinds or forks, Codex begins a rollout that only points to the earlier turns, in another one. */

export const BaseSchema = v.object({ thread_id: v.pipe(v.string(), v.uuid()), end_byte_offset: v.number() });
const HeaderSchema = v.looseObject({
  type: v.literal('session_meta'),
  payload: v.looseObject({ history_base: v.nullish(BaseSchema) }),
});

function headerIn(line = ''): v.InferOutput<typeof HeaderSchema> | undefined {
  return line.includes('"session_meta"') ? parseAs(HeaderSchema, line) : undefined;
}

/** No link is followed: a sandboxed agent must not lead us to a file outside its home. */
function findIn(folder: string, part: string): string | undefined {
  for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? 1 : -1))) {
    const path = join(folder, entry.name);
    const found = entry.isDirectory() ? findIn(path, part) : entry.isFile() && entry.name.includes(part) && path;
    if (found) return found;
  }
  return undefined;
}

/** The newest rollout in the same home whose name holds `part`. */
export function findRollout(beside: string, part: string): string | undefined {
  const sessions = resolve(realPath(beside), '../../../..');
  if (basename(sessions) !== 'sessions') return undefined;
  return [sessions, join(dirname(sessions), 'archived_sessions')]
    .filter((folder) => statOf(folder)?.isDirectory() && realPath(folder) === folder)
    .reduce<string | undefined>((found, folder) => found ?? findIn(folder, part), undefined);
}

/** The lines that come before those of `file`, oldest first. */
export function earlierLines(file: string, base: v.InferOutput<typeof BaseSchema> | null | undefined): string[] {
  const parts: string[][] = [];
  const seen = new Set<string>();
  for (let next = base; next; next = headerIn(parts[0]?.[0])?.payload.history_base) {
    const source = findRollout(file, `${next.thread_id}.jsonl`);
    if (!source || seen.has(source) || sizeOf(source) < next.end_byte_offset)
      throw new Refusal(
        'no_conversation',
        `its earlier turns were in a session of Codex that is gone, ${next.thread_id}`,
        '',
      );
    seen.add(source);
    parts.unshift(readLines(source, 0, next.end_byte_offset).lines);
  }
  return parts.flat();
}

/** Codex keeps all that it knows of a call only in a rollout whose lines are numbered. */
export function numbered(entries: readonly object[]): string[] {
  return entries.map((entry, ordinal) => JSON.stringify({ ...entry, ordinal }));
}

/** One rollout that needs no other. `lines` begin with the earlier ones, if we have kept those. */
export function standingAlone(lines: string[], file: string): string[] {
  const header = headerIn(lines.findLast((line) => headerIn(line)));
  if (!header?.payload.history_base) return lines;
  const all = [...earlierLines(file, headerIn(lines[0])?.payload.history_base), ...lines];
  const { history_base, forked_from_id, forked_from_ordinal_exclusive, ...payload } = header.payload;
  const entries = all.filter((line) => !headerIn(line)).flatMap((line) => parseJson(line) ?? []);
  return numbered([{ ...header, payload }, ...entries]);
}
