import { spawnSync } from 'node:child_process';
import * as v from 'valibot';
import { errorCode, Refusal } from '../domain/refusal';

/** Panes are addressed by id: tmux matches names by prefix. The server's pid guards against ids reused by a later server. */
export const PaneSchema = v.object({ socket: v.string(), server: v.string(), id: v.string() });
export type Pane = v.InferOutput<typeof PaneSchema>;

export interface Screen {
  lines: string[];
  cursor: { x: number; y: number };
}

function tmux(socket: string, args: string[], input?: string): string {
  const result = spawnSync('tmux', ['-u', '-S', socket, ...args], { encoding: 'utf8', input, timeout: 10_000 });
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

function ask(pane: Pane, format: string): string | null {
  try {
    const answer = tmux(pane.socket, ['display-message', '-p', '-t', pane.id, `#{pid} #{pane_id} ${format}`]);
    const [server, id, ...rest] = answer.trimEnd().split(' ');
    return pane.id === '' || (server === pane.server && id === pane.id) ? rest.join(' ') : null;
  } catch {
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
  const session = `${ask(near, '#{session_id}') ?? ''}:`;
  const options = ['-d', '-P', '-F', '#{pid} #{pane_id} #{pane_pid}', '-t', session, '-n', name.replace(/[#;]/g, '_')];
  const [server = '', id = '', pid] = tmux(near.socket, ['new-window', ...options, '--', ...literal(argv)]).split(' ');
  return { pane: { socket: near.socket, server, id }, pid: Number(pid) };
}

export function splitPane(pane: Pane, argv: string[]): void {
  tmux(pane.socket, ['split-window', '-h', '-t', pane.id, '--', ...literal(argv)]);
}

export function focusPane({ socket, id }: Pane): void {
  tmux(socket, ['select-window', '-t', id, ';', 'select-pane', '-t', id]);
  // Fails where no client is attached, and then there is nobody to move.
  spawnSync('tmux', ['-S', socket, 'switch-client', '-t', id], { stdio: 'ignore' });
}

export function readScreen(pane: Pane): Screen | null {
  const cursor = ask(pane, '#{cursor_x} #{cursor_y}');
  if (cursor === null) return null;
  const [x = 0, y = 0] = cursor.split(' ').map(Number);
  return { lines: tmux(pane.socket, ['capture-pane', '-p', '-t', pane.id]).split('\n'), cursor: { x, y } };
}

/** A bracketed paste, so line breaks in the text do not submit it. */
export function pasteText({ socket, id }: Pane, text: string): void {
  const buffer = `mission-control-${process.pid}`;
  tmux(socket, ['load-buffer', '-b', buffer, '-', ';', 'paste-buffer', '-d', '-p', '-r', '-b', buffer, '-t', id], text);
}

export function pressEnter({ socket, id }: Pane): void {
  tmux(socket, ['send-keys', '-t', id, 'Enter']);
}
