import * as v from 'valibot';
import { added, marked, patchOf } from '../../core/harness/common-calls';

export const ChangesSchema = v.record(
  v.string(),
  v.variant('type', [
    v.object({ type: v.literal('add'), content: v.string() }),
    v.object({ type: v.literal('delete') }),
    v.object({ type: v.literal('update'), unified_diff: v.string(), move_path: v.nullish(v.string()) }),
  ]),
);

/** A rollout keeps what a script's patch changed, and not the patch. */
export function patchOfChanges(changes: v.InferOutput<typeof ChangesSchema>): string {
  return patchOf(
    Object.entries(changes).map(([path, change]) => {
      if (change.type === 'add') return added(path, change.content);
      if (change.type === 'delete') return `*** Delete File: ${path}\n`;
      const hunks = change.unified_diff.replace(/^@@.*/gm, '@@').replace(/^\\.*\n?/gm, '');
      return `*** Update File: ${path}\n${change.move_path ? `*** Move to: ${change.move_path}\n` : ''}${marked('', hunks)}`;
    }),
  );
}
