import { join } from 'node:path';
import type { Pane } from '../../domain/process';
import type { Variables } from '../../domain/variables';
import { makeScratch, remove, writePrivate } from './files';
import { currentPane, openSidePane, paneExists, TERMINAL_VARIABLES } from './tmux';

export interface SideCommand {
  name: string;
  argv: string[];
  cwd: string;
  /** What differs from our own variables. */
  env: Variables;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Runs a command in a pane beside ours, with our variables. undefined outside tmux. */
export function openBeside({ name, argv, cwd, env }: SideCommand): { pane: Pane; pid: number } | undefined {
  const near = currentPane();
  if (!paneExists(near)) return undefined;
  const variables = Object.entries({ ...process.env, ...env }).filter(
    ([key]) => /^[A-Za-z_]\w*$/.test(key) && !TERMINAL_VARIABLES.includes(key),
  );
  // A pane gets tmux's environment and not ours, and arguments would show keys to every user.
  const folder = makeScratch();
  const kept = TERMINAL_VARIABLES.map((key) => `\${${key}+"${key}=$${key}"}`).join(' ');
  const script = [
    // tmux has the variables of the shell that started it, such as direnv's paths in the user's checkout.
    `[ "$1" ] || exec /usr/bin/env -i ${kept} /bin/sh "$0" cleared`,
    // With `command`, a read-only variable does not end the script.
    ...variables.map(
      ([key, value]) =>
        `command ${value === undefined ? `unset ${key}` : `export ${key}=${quoted(value)}`} 2>/dev/null`,
    ),
    `rm -rf ${quoted(folder)}`,
    `cd ${quoted(cwd)} && exec ${argv.map(quoted).join(' ')}`,
  ];
  writePrivate(join(folder, 'start'), `${script.join('\n')}\n`);
  try {
    return openSidePane(near, name, ['/bin/sh', join(folder, 'start')]);
  } catch (error) {
    remove(folder);
    throw error;
  }
}
