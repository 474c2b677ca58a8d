import { isAbsolute } from 'node:path';
import { quote } from 'shell-quote';
import type { CommonCall } from '../../domain/message';

/** The tools that several harnesses give GPT models: a shell with a folder, and patches in the form of `apply_patch`. */

const FILE = /^\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?((?:(?!\*\*\* )[^\n]*\n)*)/gm;

export function marked(mark: string, content: string): string {
  return content
    ? content
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => `${mark}${line}\n`)
        .join('')
    : '';
}

export function patchOf(files: string[]): string {
  return `*** Begin Patch\n${files.join('')}*** End Patch`;
}

export function added(path: string, content: string): string {
  return `*** Add File: ${path}\n${marked('+', content)}`;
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

export function shellCall(command: string, folder: string | null | undefined): CommonCall {
  // An absolute folder is in the old worktree, where the new agent must not be led.
  const isBelow = folder && folder !== '.' && !isAbsolute(folder);
  return { kind: 'shell', command: isBelow ? `${quote(['cd', folder])} && ${command}` : command };
}
