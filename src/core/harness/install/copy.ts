import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { quote } from 'shell-quote';
import writeFileAtomic from 'write-file-atomic';
import { orLog } from '../../../data/os/debug-log';
import { makeFolder, orElse, readText, statOf } from '../../../data/os/files';
import { withLock } from '../../../data/os/lock';
import { dataFolder } from '../../../data/os/user-folders';
import { closeUserFolders } from '../../../data/store/migrate/open-folders';
import { bundlePath } from '../../../data/store/paths';
import { LAUNCHED_VARIABLE } from '../hooks/table';

/** Settings name a copy of this program, which stays when the package is upgraded or a cache is cleared. */

export const LAUNCHER = 'run';
const LOCK = 'lock';

export function copyPath(file = ''): string {
  return dataFolder('program', file);
}

/** Also true of a copy in another data folder, so that one which moved is replaced and not doubled. */
export function namesCopy(text: unknown): text is string {
  return typeof text === 'string' && text.includes('/mission-control/program/');
}

/** This program's version and the time of its commit, as in `0.2.0 1798355027`. The build writes it. */
function ownBuild(): string {
  return readText(bundlePath('BUILD'))?.trim() ?? '';
}

/**
 * Settings name this and not Node, whose path changes with its version: a harness may trust a hook by its exact words.
 * It also says which build the copy is. Every release writes this file last, so that is true whichever one wrote it.
 */
function launcher(): string {
  return `#!/bin/sh
# Build: ${ownBuild()}
# An agent that mission-control launched has recording hooks of its own.
[ "$1" = hook.js ] && [ "\${${LAUNCHED_VARIABLE}:-/}" = "$PI_AGENT_NAME" ] && exec cat >/dev/null
node=${quote([process.execPath])}
[ -x "$node" ] || node=node
bundle=\${0%/*}/$1
shift
exec "$node" "$bundle" "$@"
`;
}

/** hook.js.source comes before the hook.js that loads it, and so for each loader. */
function bundles(): [string, Buffer][] {
  return readdirSync(bundlePath(''), { recursive: true, encoding: 'utf8' })
    .sort((a, b) => Number(a.endsWith('.js')) - Number(b.endsWith('.js')))
    .filter((file) => file !== LAUNCHER && file !== LOCK && statOf(bundlePath(file))?.isFile())
    .map((file) => [file, readFileSync(bundlePath(file))]);
}

function differs([file, bytes]: [string, Buffer]): boolean {
  return !orElse(() => readFileSync(copyPath(file)).equals(bytes), false);
}

export function copyState(): 'missing' | 'different' | 'current' {
  if (!statOf(copyPath(LAUNCHER))) return 'missing';
  // Compiled code differs between two builds of one source.
  return bundles().some((bundle) => !bundle[0].endsWith('.v8') && differs(bundle)) ? 'different' : 'current';
}

/** Running agents load these files at every hook, so each is replaced in one step. */
function writeCopy(): void {
  const files: [string, Buffer][] = [...bundles(), [LAUNCHER, Buffer.from(launcher())]];
  for (const [file, bytes] of files.filter(differs)) {
    makeFolder(dirname(copyPath(file)));
    writeFileAtomic.sync(copyPath(file), bytes, { mode: file === LAUNCHER ? 0o755 : 0o644 });
  }
}

/** Makes the copy this program, whichever build it was. */
export function installCopy(): void {
  makeFolder(copyPath(), 0o700);
  closeUserFolders();
  withLock(copyPath(LOCK), writeCopy);
}

function isCopyOlder(): boolean {
  const script = readText(copyPath(LAUNCHER));
  if (!script) return false;
  // The first release names no build.
  const [, build = ''] = /^# Build: (.*)$/m.exec(script) ?? [];
  return build.localeCompare(ownBuild(), 'en', { numeric: true }) < 0;
}

/** Replaces a copy that is older than this program, which might drop a config for a key that is new. It never throws. */
export function renewOlderCopy(): void {
  // `doctor` reports a copy that differs.
  orLog('renewing the installed copy', () => {
    if (isCopyOlder()) withLock(copyPath(LOCK), () => isCopyOlder() && writeCopy());
  });
}
