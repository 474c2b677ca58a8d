import { spawnSync } from 'node:child_process';
import stripAnsi from 'strip-ansi';
import * as v from 'valibot';
import { errorCode, Refusal } from '../../domain/refusal';
import { logCall, logError } from './debug-log';

/** Panes are addressed by id: tmux matches names by prefix. The server's pid guards against ids reused by a later server. */
export const PaneSchema = v.object({ socket: v.string(), server: v.string(), id: v.string() });
export type Pane = v.InferOutput<typeof PaneSchema>;

export interface Screen {
  lines: string[];
  cursor: { x: number; y: number };
  /** The cursor's line, less what is drawn faint, as a placeholder is. */
  typed: string;
  /** Someone is scrolling in it, so tmux keeps the keys. */
  isScrolled: boolean;
}

function tmux(socket: string, args: string[], input?: string): string {
  const logEnd = logCall('tmux', ['-S', socket, ...args]);
  const result = spawnSync('tmux', ['-u', '-S', socket, ...args], { encoding: 'utf8', input, timeout: 10_000 });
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
  try {
    const question = ['display-message', '-p', '-t', pane.id, `#{pid} #{pane_id} ${format}`];
    const [answer = '', ...lines] = tmux(pane.socket, [...question, ...further]).split('\n');
    const [server, id, ...rest] = answer.split(' ');
    return pane.id === '' || (server === pane.server && id === pane.id) ? [rest.join(' '), ...lines] : null;
  } catch (error) {
    logError('asking tmux about a pane', error);
    return null;
  }
}

export function paneExists(pane: Pane | null): pane is Pane {
  return pane !== null && ask(pane, '') !== null;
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

export function splitPane(pane: Pane, argv: string[]): void {
  tmux(pane.socket, ['split-window', '-h', '-t', pane.id, '--', ...literal(argv)]);
}

export function focusPane({ socket, id }: Pane): void {
  tmux(socket, ['select-window', '-t', id, ';', 'select-pane', '-t', id]);
  try {
    tmux(socket, ['switch-client', '-t', id]);
  } catch (error) {
    // It fails where no client is attached, and then there is nobody to move.
    logError('switching the tmux client', error);
  }
}

function withoutFaint(line: string): string {
  const [first = '', ...runs] = line.split('\u001b[');
  let isFaint = false;
  let shown = first;
  // A program that draws its own cursor shows a placeholder's first letter reversed, and not faint.
  let reversed = '';
  for (const run of runs) {
    const end = run.indexOf('m');
    const codes = run
      .slice(0, end)
      .replace(/\b[345]8;(5;\d+|2;\d+;\d+;\d+)/g, 'colour')
      .split(';');
    const text = run.slice(end + 1);
    isFaint = codes.includes('2') || (isFaint && !codes.some((code) => ['', '0', '22'].includes(code)));
    if (codes.includes('7') && !isFaint) reversed += text;
    else if (text) [shown, reversed] = [isFaint ? shown : shown + reversed + text, ''];
  }
  return shown + reversed;
}

export function readScreen(pane: Pane): Screen | null {
  const capture = ['capture-pane', '-p', '-e', '-t', pane.id];
  const [facts, ...lines] = ask(pane, '#{cursor_x} #{cursor_y} #{pane_in_mode}', ';', ...capture) ?? [];
  if (facts === undefined) return null;
  const [x = 0, y = 0, modes] = facts.split(' ').map(Number);
  const typed = withoutFaint(lines[y] ?? '');
  return { lines: lines.map((line) => stripAnsi(line)), cursor: { x, y }, typed, isScrolled: modes !== 0 };
}

function paste({ socket, id }: Pane, bytes: string): void {
  const buffer = `mission-control-${process.pid}`;
  tmux(socket, ['load-buffer', '-b', buffer, '-', ';', 'paste-buffer', '-d', '-r', '-b', buffer, '-t', id], bytes);
}

/** Each piece is a bracketed paste, so line breaks in it do not submit it. They go in one write. */
export function pasteText(pane: Pane, pieces: readonly string[]): void {
  paste(pane, pieces.map((piece) => `\u001b[200~${piece}\u001b[201~`).join(''));
}

/** Unlike `send-keys`, this reaches no other pane when panes are synchronized. */
export function pressEnter(pane: Pane): void {
  paste(pane, '\r');
}
