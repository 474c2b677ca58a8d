import { quote } from 'shell-quote';
import * as v from 'valibot';
import type { CommonCall } from '../../domain/message';

/** Patches in the form of Codex's `apply_patch`. */

export const ChangesSchema = v.record(
  v.string(),
  v.variant('type', [
    v.object({ type: v.literal('add'), content: v.string() }),
    v.object({ type: v.literal('delete') }),
    v.object({ type: v.literal('update'), unified_diff: v.string(), move_path: v.nullish(v.string()) }),
  ]),
);

const FILE = /^\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?((?:(?!\*\*\* )[^\n]*\n)*)/gm;

function marked(mark: string, content: string): string {
  return content
    ? content
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => `${mark}${line}\n`)
        .join('')
    : '';
}

function patchOf(files: string[]): string {
  return `*** Begin Patch\n${files.join('')}*** End Patch`;
}

function added(path: string, content: string): string {
  return `*** Add File: ${path}\n${marked('+', content)}`;
}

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

export function patchOfCall(call: Extract<CommonCall, { kind: 'write' | 'edit' }>): string {
  if (call.kind === 'write') return patchOf([added(call.path, call.content)]);
  const hunks = call.edits.map(({ from, to }) => `@@\n${marked('-', from)}${marked('+', to)}`);
  return patchOf([`*** Update File: ${call.path}\n`, ...hunks]);
}

function linesWithout(mark: string, hunk: string): string[] {
  const lines = hunk.split('\n').slice(0, -1);
  return lines.filter((line) => !line.startsWith(mark)).map((line) => line.slice(1));
}

/** One call for each file and hunk, since most harnesses edit no more at a time. */
export function callsOfPatch(patch: string): CommonCall[] {
  return [...patch.matchAll(FILE)].flatMap(([, kind, path = '', target, body = '']): CommonCall[] => {
    if (kind === 'Delete') return [{ kind: 'shell', command: quote(['rm', path]) }];
    if (kind === 'Add') return [{ kind: 'write', path, content: [...linesWithout('-', body), ''].join('\n') }];
    const edits = body
      .split(/^@@.*\n/m)
      .filter(Boolean)
      .map((hunk): CommonCall => {
        const edit = { from: linesWithout('+', hunk).join('\n'), to: linesWithout('-', hunk).join('\n') };
        return { kind: 'edit', path, edits: [edit] };
      });
    return target ? [...edits, { kind: 'shell', command: quote(['mv', path, target]) }] : edits;
  });
}
