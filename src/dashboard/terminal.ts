import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { isatty } from 'node:tty';
import { hostVariables } from '../core/runtime/ports';
import { openBeside } from '../data/os/beside';
import { orLog } from '../data/os/debug-log';
import { makeScratch, readText, remove, writePrivate } from '../data/os/files';
import { deliverSignals } from '../data/os/interruption';
import { runAtTerminal } from '../data/os/terminal-command';
import { currentPane, focusPane } from '../data/os/tmux';
import { AgentPaths } from '../data/store/paths';
import { readSpec } from '../data/store/spec';
import type { Terminal, Visit } from '../domain/feed';
import { Refusal } from '../domain/refusal';
import type { TerminalCommand, TerminalEnd } from '../domain/terminal-command';
import { printable } from '../domain/text';
import type { Variables } from '../domain/variables';

/** The editors that are known to take +LINE. Others would open a file of that name. */
const TAKES_LINE = /^(\S*\/)?(n?vim?|nano|emacs(client)?|micro|hx|kak)( |$)/;

type Edited = NonNullable<Visit['edits']>;

/** A pane that closed at once would hide why. */
const ON_FAILURE = ' || { echo "The editor failed. Press Enter."; read -r line; }';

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

/** As in git, the variable is a piece of shell, and the path is only ever an argument. */
function editorArguments({ path, line }: Edited, ending = ''): string[] {
  const words = line && TAKES_LINE.test(usersEditor()) ? [`+${line}`, path] : [path];
  return ['-c', `trap : INT QUIT; ${usersEditor()} "$@"${ending}`, 'sh', ...words];
}

function usersShell(): string {
  return process.env.SHELL || 'sh';
}

/** The agent's own ports and paths, so that what the user runs there works as it does for the agent. */
function variablesFor({ agent: { workspace, name }, folder }: Visit): Variables {
  if (!existsSync(folder)) throw new Refusal('folder_missing', `${folder} is gone.`, 'A rollback makes it again.');
  const agent = new AgentPaths(workspace, name);
  const spec = readSpec(agent);
  return { ...(spec && hostVariables(agent, spec)), PWD: folder };
}

async function editFile(cwd: string | undefined, edited: Edited, variables: Variables = {}): Promise<void> {
  const [editor, env] = [usersEditor(), { ...process.env, ...variables }];
  const [code] = await leavingKeysTo(() =>
    once(spawn('sh', editorArguments(edited), { cwd, env, stdio: 'inherit' }), 'close'),
  );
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
      await editFile(here(), { path }).catch((error) => {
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
  editFile: (path) => editFile(here(), { path }),
  visitBeside(visit: Visit): boolean {
    if (!currentPane()) return false;
    const argv = visit.edits ? ['sh', ...editorArguments(visit.edits, ON_FAILURE)] : [usersShell()];
    const opened = openBeside({ name: visit.agent.name, argv, cwd: visit.folder, env: variablesFor(visit) });
    // An editor with a window of its own has ended by now.
    if (opened) orLog('going to the new pane', () => focusPane(opened.pane));
    return opened !== undefined;
  },
  async visit(visit: Visit): Promise<void> {
    const [{ folder: cwd, edits }, variables] = [visit, variablesFor(visit)];
    if (edits) return editFile(cwd, edits, variables);
    process.stdout.write(`A shell in ${printable(cwd)}. Type exit to go back to the dashboard.\n`);
    await once(spawn(usersShell(), { cwd, env: { ...process.env, ...variables }, stdio: 'inherit' }), 'close');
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
