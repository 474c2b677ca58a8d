import * as v from 'valibot';
import { unknownFormat } from '../../core/harness/conversation';
import type { Conversation } from '../../domain/checkpoint';
import { parseJson } from '../../domain/events';

const HeaderSchema = v.object({ type: v.literal('session') });
export const EntrySchema = v.object({ id: v.string(), parentId: v.nullable(v.string()) });

/** A session is a tree of entries. The cut is its header and the path from the root to the marked leaf. */
export function cut([header = '', ...lines]: string[], { mark }: Conversation): string[] {
  if (!mark) return [];
  if (!v.is(HeaderSchema, parseJson(header))) throw unknownFormat('pi');
  const path: string[] = [];
  let wanted: string | null = mark;
  for (const line of lines.toReversed()) {
    const entry = parseJson(line);
    if (!v.is(EntrySchema, entry) || entry.id !== wanted) continue;
    path.push(line);
    wanted = entry.parentId;
  }
  if (wanted !== null) throw unknownFormat('pi');
  return [header, ...path.reverse()];
}
