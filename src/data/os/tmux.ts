import type { Pane } from '../../domain/process';
import { errorCode, Refusal } from '../../domain/refusal';
import { childProcess } from './child-process';
import { logCall, orLog } from './debug-log';

export interface PaneText {
  lines: string[];
  cursor: { x: number; y: number; isVisible: boolean };
  /** Someone is scrolling in it, so tmux keeps the keys. */
  isScrolled: boolean;
}

/** These describe a terminal, so a new pane keeps its own. */
export const TERMINAL_VARIABLES = [
  'TMUX',
  'TMUX_PANE',
  'TERM',
  'TERM_PROGRAM',
  'TERM_PROGRAM_VERSION',
  'COLUMNS',
  'LINES',
];

function tmux(socket: string, args: string[], input?: string): string {
  const logEnd = logCall('tmux', ['-S', socket, ...args]);
  const result = childProcess().spawnSync('tmux', ['-u', '-S', socket, ...args], {
    encoding: 'utf8',
    input,
    timeout: 10_000,
  });
  logEnd(result.status);
  if (errorCode(result.error) === 'ENOENT') {
    throw new Refusal('tmux_missing', 'tmux is not on the PATH.', 'Install tmux, or use --headless.');
  }
  if (result.status === 0) return result.stdout;
  const cause = result.stderr.trim() || result.error?.message;
  throw new Refusal('tmux_failed', `tmux failed: ${cause}`, 'Check that its server runs, or use --headless.');
}

/** The pane that this process runs in. */
export function currentPane(): Pane | null {
  const [, socket, server] = /^(.+),(\d+),-?\d+$/.exec(process.env.TMUX ?? '') ?? [];
  return socket && server ? { socket, server, id: process.env.TMUX_PANE ?? '' } : null;
}

/** The value of `format`, then the lines that the `further` commands print. No redraw comes between them. */
function ask(pane: Pane, format: string, ...further: string[]): string[] | null {
  const question = ['display-message', '-p', '-t', pane.id, `#{pid} #{pane_id} ${format}`];
  const output = orLog('asking tmux about a pane', () => tmux(pane.socket, [...question, ...further]));
  if (output === undefined) return null;
  const [answer = '', ...lines] = output.split('\n');
  const [server, id, ...rest] = answer.split(' ');
  return pane.id === '' || (server === pane.server && id === pane.id) ? [rest.join(' '), ...lines] : null;
}

export function paneExists(pane: Pane | null): pane is Pane {
  return pane !== null && ask(pane, '') !== null;
}

/** Whether someone's keys now go to this pane. */
export function isInFront(pane: Pane): boolean {
  return /^1 [1-9]/.test(ask(pane, '#{pane_active} #{window_active_clients}')?.[0] ?? '');
}

/** tmux ends a command at an argument that ends with a semicolon. */
function literal(argv: string[]): string[] {
  return argv.map((word) => word.replace(/;$/, '\\;'));
}

/** Runs `argv` in a new background window of the session that `near` is in. */
export function openWindow(near: Pane, name: string, argv: string[]): { pane: Pane; pid: number } {
  const session = `${ask(near, '#{session_id}')?.[0] ?? ''}:`;
  const options = ['-d', '-P', '-F', '#{pid} #{pane_id} #{pane_pid}', '-t', session, '-n', name.replace(/[#;]/g, '_')];
  const [server = '', id = '', pid] = tmux(near.socket, ['new-window', ...options, '--', ...literal(argv)]).split(' ');
  return { pane: { socket: near.socket, server, id }, pid: Number(pid) };
}

const SIDE_OPTION = '@mission-control-side';

/** The first takes a column at the right of `near`, and later ones share that column. With no room, it gets a window. */
export function openSidePane(near: Pane, name: string, argv: string[]): { pane: Pane; pid: number } {
  const listing = tmux(near.socket, ['list-panes', '-t', near.id, '-F', `#{pane_height} #{pane_id} #{${SIDE_OPTION}}`]);
  const sides = [...listing.matchAll(/^(\d+) (\S+) 1$/gm)].sort((a, b) => Number(b[1]) - Number(a[1]));
  const place = sides[0]?.[2] ? ['-v', '-t', sides[0][2]] : ['-h', '-l', '40%', '-t', near.id];
  const split = ['split-window', '-d', '-P', '-F', '#{pane_id} #{pane_pid}', ...place, '--', ...literal(argv)];
  const [id, pid] = orLog('splitting a pane', () => tmux(near.socket, split))?.split(' ') ?? [];
  const opened = id ? { pane: { ...near, id }, pid: Number(pid) } : openWindow(near, name, argv);
  const set = (...option: string[]): string[] => ['set-option', '-p', '-t', opened.pane.id, ...option];
  // It may have ended already.
  orLog('marking a pane', () => tmux(near.socket, [...set(SIDE_OPTION, '1'), ';', ...set('remain-on-exit', 'off')]));
  return opened;
}

export function splitPane(pane: Pane, argv: string[]): void {
  tmux(pane.socket, ['split-window', '-h', '-t', pane.id, '--', ...literal(argv)]);
}

/** Shows the pane to whoever is attached. */
export function focusPane({ socket, id }: Pane): void {
  tmux(socket, ['select-window', '-t', id, ';', 'select-pane', '-t', id]);
  // A popup would stay over the pane. Closing it ends what runs in it, maybe this process, so that comes last.
  const closePopup = currentPane()?.socket === socket ? [';', 'display-popup', '-C'] : [];
  // It fails where no client is attached, and then there is nobody to move.
  orLog('switching the tmux client', () => tmux(socket, ['switch-client', '-t', id, ...closePopup]));
}

/** The pane's text, without colours or styles. */
export function readScreen(pane: Pane): PaneText | null {
  const format = '#{cursor_x} #{cursor_y} #{cursor_flag} #{pane_in_mode}';
  const [facts, ...lines] = ask(pane, format, ';', 'capture-pane', '-p', '-t', pane.id) ?? [];
  if (facts === undefined) return null;
  const [x = 0, y = 0, cursorFlag, modes] = facts.split(' ').map(Number);
  return { lines, cursor: { x, y, isVisible: cursorFlag === 1 }, isScrolled: modes !== 0 };
}

/** Writes the bytes to the pane's program. Unlike `send-keys`, it reaches no other pane when panes are synchronized. */
function write({ socket, id }: Pane, bytes: string): void {
  // From 3.7, tmux spells out control characters, as in ^[, unless it gets -S. Older ones refuse that flag.
  const raw = /\[-\w*S\w*\]/.test(tmux(socket, ['list-commands', 'paste-buffer'])) ? ['-S'] : [];
  const buffer = ['-b', `mission-control-${process.pid}`];
  tmux(socket, ['load-buffer', ...buffer, '-', ';', 'paste-buffer', '-d', '-r', ...raw, ...buffer, '-t', id], bytes);
}

/** Each piece is a bracketed paste, so line breaks in it do not submit it. They go in one write. */
export function pasteText(pane: Pane, pieces: readonly string[]): void {
  write(pane, pieces.map((piece) => `\u001b[200~${piece}\u001b[201~`).join(''));
}

const KEYS = { Enter: '\r', End: '\u001b[F', Escape: '\u001b' };

export function pressKey(pane: Pane, key: keyof typeof KEYS): void {
  write(pane, KEYS[key]);
}
