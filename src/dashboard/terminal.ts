import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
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

const KEY_SIGNALS = ['SIGINT', 'SIGQUIT'] as const;
/** Nobody has opened and closed an editor by then. */
const AT_ONCE_MS = 1500;

/** Ctrl-C, and Ctrl-G in Emacs, signal all that runs at the terminal. They are meant for `work`, and not for the dashboard. */
async function leavingKeysTo<T>(work: () => Promise<T>): Promise<T> {
  const ignore = (): void => undefined;
  const own = KEY_SIGNALS.flatMap((signal) => process.listeners(signal).map((listener) => [signal, listener] as const));
  for (const signal of KEY_SIGNALS) process.on(signal, ignore);
  for (const [signal, listener] of own) process.off(signal, listener);
  try {
    return await work();
  } finally {
    // Ink draws from where the cursor is, which may be after a ^C.
    if (isatty(1)) process.stdout.write('\r');
    await deliverSignals();
    for (const [signal, listener] of own) process.on(signal, listener);
    for (const signal of KEY_SIGNALS) process.off(signal, ignore);
  }
}

function usersEditor(): string {
  return process.env.VISUAL || process.env.EDITOR || 'vi';
}

async function editFile(cwd: string | undefined, path: string, line?: number): Promise<void> {
  const editor = usersEditor();
  const words = line && TAKES_LINE.test(editor) ? [`+${line}`, path] : [path];
  // As in git, the variable is a piece of shell, and the path is only ever an argument.
  const args = ['-c', `trap : INT QUIT; ${editor} "$@"`, 'sh', ...words];
  const [code] = await leavingKeysTo(() => once(spawn('sh', args, { cwd, stdio: 'inherit' }), 'close'));
  if (code === 0) return;
  if (code === 128 + constants.signals.SIGINT)
    throw new Refusal('editor_failed', `${editor} was interrupted, so the text is unchanged.`, 'Open it again.');
  throw new Refusal('editor_failed', `${editor} failed, so the text is unchanged.`, 'Set EDITOR to your editor.');
}

/** An editor begins in `here`. */
export const terminalIn = (here: () => string | undefined): Terminal => ({
  async edit(text: string): Promise<string> {
    const folder = makeScratch();
    try {
      const path = join(folder, 'message.md');
      writePrivate(path, text);
      const start = performance.now();
      // An editor also fails when it crashes or its terminal is closed, and what it has saved by then must not be lost.
      await editFile(here(), path).catch((error) => {
        if (isatty(0) && (readText(path) ?? text) === text) throw error;
      });
      const edited = readText(path) ?? text;
      if (edited !== text || performance.now() - start > AT_ONCE_MS) return edited;
      throw new Refusal(
        'editor_failed',
        `${usersEditor()} ended at once, so what you write in its window will not come here.`,
        'Make it wait, as EDITOR="code --wait" does.',
      );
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
    return leavingKeysTo(() => runAtTerminal(command));
  },
  background(): void {
    // The whole job, since the shell may be waiting for a wrapper such as npx.
    process.kill(0, 'SIGTSTP');
  },
});
