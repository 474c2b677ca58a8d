import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isatty } from 'node:tty';
import { makeScratch, readText, remove, writePrivate } from '../data/os/files';
import { deliverSignals } from '../data/os/interruption';
import { runAtTerminal } from '../data/os/terminal-command';
import type { Terminal } from '../domain/feed';
import { Refusal } from '../domain/refusal';
import type { TerminalCommand, TerminalEnd } from '../domain/terminal-command';
import { printable } from '../domain/text';

/** The editors that are known to take +LINE. Others would open a file of that name. */
const TAKES_LINE = /^(\S*\/)?(n?vim?|nano|emacs(client)?|micro|hx|kak)( |$)/;

async function editFile(cwd: string | undefined, path: string, line?: number): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  const words = line && TAKES_LINE.test(editor) ? [`+${line}`, path] : [path];
  // As in git, the variable is a piece of shell, and the path is only ever an argument.
  const [code] = await once(spawn('sh', ['-c', `${editor} "$@"`, 'sh', ...words], { cwd, stdio: 'inherit' }), 'close');
  if (code === 0) return;
  throw new Refusal('editor_failed', `${editor} failed, so the text is unchanged.`, 'Set EDITOR to your editor.');
}

/** An editor begins in `here`. */
export const terminalIn = (here: () => string | undefined): Terminal => ({
  async edit(text: string): Promise<string> {
    const folder = makeScratch();
    try {
      const path = join(folder, 'message.md');
      writePrivate(path, text);
      // An editor also fails when it crashes or its terminal is closed, and what it has saved by then must not be lost.
      await editFile(here(), path).catch((error) => {
        if (isatty(0) && (readText(path) ?? text) === text) throw error;
      });
      return readText(path) ?? text;
    } finally {
      remove(folder);
    }
  },
  editFile: (path, line) => editFile(here(), path, line),
  async shell(folder: string): Promise<void> {
    if (!existsSync(folder)) throw new Refusal('folder_missing', `${folder} is gone.`, 'A rollback makes it again.');
    process.stdout.write(`A shell in ${printable(folder)}. Type exit to go back to the dashboard.\n`);
    await once(spawn(process.env.SHELL || 'sh', { cwd: folder, stdio: 'inherit' }), 'close');
  },
  async run(command: TerminalCommand): Promise<TerminalEnd> {
    process.stdout.write(`${printable(command.purpose)}…\n`);
    // Ctrl-C at its prompt is meant for the command, and not for the dashboard.
    const listeners = process.listeners('SIGINT');
    const ignore = (): void => undefined;
    process.on('SIGINT', ignore);
    for (const listener of listeners) process.off('SIGINT', listener);
    try {
      return await runAtTerminal(command);
    } finally {
      await deliverSignals();
      for (const listener of listeners) process.on('SIGINT', listener);
      process.off('SIGINT', ignore);
    }
  },
  background(): void {
    // The whole job, since the shell may be waiting for a wrapper such as npx.
    process.kill(0, 'SIGTSTP');
  },
});
