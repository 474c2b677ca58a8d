import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { quote } from 'shell-quote';
import writeFileAtomic from 'write-file-atomic';
import { makeFolder, orElse, statOf } from '../../../data/os/files';
import { dataFolder } from '../../../data/os/user-folders';
import { bundlePath } from '../../../data/store/paths';
import { LAUNCHED_VARIABLE } from '../hooks/table';

/** Settings name a copy of this program, which stays when the package is upgraded or a cache is cleared. */

export const LAUNCHER = 'run';

export function copyPath(file = ''): string {
  return dataFolder('program', file);
}

/** Also true of a copy in another data folder, so that one which moved is replaced and not doubled. */
export function namesCopy(text: unknown): text is string {
  return typeof text === 'string' && text.includes('/mission-control/program/');
}

/** Settings name this and not Node, whose path changes with its version: Codex trusts a hook by its exact words. */
function launcher(): string {
  return `#!/bin/sh
# An agent that mission-control launched has recording hooks of its own.
[ "$1" = hook.js ] && [ "\${${LAUNCHED_VARIABLE}:-/}" = "$PI_AGENT_NAME" ] && exec cat >/dev/null
node=${quote([process.execPath])}
[ -x "$node" ] || node=node
bundle=\${0%/*}/$1
shift
exec "$node" "$bundle" "$@"
`;
}

function bundles(): [string, Buffer][] {
  return readdirSync(bundlePath(''), { recursive: true, encoding: 'utf8' })
    .filter((file) => file !== LAUNCHER && statOf(bundlePath(file))?.isFile())
    .map((file) => [file, readFileSync(bundlePath(file))]);
}

function differs([file, bytes]: [string, Buffer]): boolean {
  return !orElse(() => readFileSync(copyPath(file)).equals(bytes), false);
}

export function copyState(): 'missing' | 'different' | 'current' {
  if (!statOf(copyPath(LAUNCHER))) return 'missing';
  return bundles().some(differs) ? 'different' : 'current';
}

/** Running agents load these files at every hook, so each is replaced in one step. */
export function refreshCopy(): void {
  const files: [string, Buffer][] = [...bundles(), [LAUNCHER, Buffer.from(launcher())]];
  for (const [file, bytes] of files.filter(differs)) {
    makeFolder(dirname(copyPath(file)));
    writeFileAtomic.sync(copyPath(file), bytes, { mode: file === LAUNCHER ? 0o755 : 0o644 });
  }
}
