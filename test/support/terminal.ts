import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { expect } from 'vitest';
import { needs } from './needs';
import type { World } from './world';

const SUCCESS = '\n ✓ ';
const COLOURS = { 10: 'cdcd/d6d6/f4f4', 11: '1e1e/1e1e/2e2e' };

/** Runs `argv` in a terminal that answers when it is asked what it is and for its colours, as real ones do. */
function runInTerminal(world: World, argv: string[], columns: number, rows: number) {
  needs('script');
  const command = `stty cols ${columns} rows ${rows}; exec ${quote(argv)}`;
  const { child } = world.start(['script', '-qfc', command, '/dev/null'], {
    env: { TERM: 'xterm-256color', SHELL: '/bin/sh' },
  });
  let drawn = '';
  child.stdout.on('data', (bytes) => {
    const text = String(bytes);
    drawn = (drawn + text).slice(-100_000);
    if (text.includes('\u001b[c')) child.stdin.write('\u001b[?62;22c');
    for (const [code, colour] of Object.entries(COLOURS))
      if (text.includes(`\u001b]${code};?`)) child.stdin.write(`\u001b]${code};rgb:${colour}\u001b\\`);
  });
  world.onCleanup(() => child.kill('SIGKILL'));
  return { type: (keys: string) => child.stdin.write(keys), drawn: () => drawn };
}

/** A tmux server of the test's own, with one pane that runs `argv`. */
export function openTerminal(world: World, argv: string[], { columns = 120, rows = 30, cwd = world.base } = {}) {
  needs('tmux');
  const socket = join(world.base, `tmux-${Math.random().toString(36).slice(2, 8)}`);
  const tmux = (...args: string[]) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], {
      env: { ...world.env, SHELL: '/bin/sh' },
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const size = ['-x', String(columns), '-y', String(rows)];
  const options = [
    'set',
    '-g',
    'status',
    'off',
    ';',
    'set',
    '-g',
    'remain-on-exit',
    'on',
    ';',
    'set',
    '-s',
    'escape-time',
    '0',
  ];
  const started = tmux(
    ...options,
    ';',
    'new-session',
    '-d',
    '-P',
    '-F',
    '#{pid} #{pane_id}',
    ...size,
    '-c',
    cwd,
    '--',
    ...argv,
  );
  const [server, pane] = started.trim().split(' ');
  // tmux 3.3a may be gone by then: it can crash when a client leaves a pane whose program was killed.
  world.onCleanup(() => world.exec(['tmux', '-S', socket, 'kill-server']));
  const screen = (target = pane) => tmux('capture-pane', '-p', '-t', target);
  /** Keys by their tmux names, such as `Enter` or `C-c`. */
  const press = (...keys: string[]) => tmux('send-keys', '-t', pane, ...keys);
  const sees = (text: string | RegExp, target = pane) => expect.poll(() => screen(target)).toMatch(text);
  /** What a program asks now. A prompt elsewhere on the screen may be one that was answered earlier. */
  function cursorLine() {
    const [row, ...lines] = tmux(
      'display',
      '-p',
      '-t',
      pane,
      '#{cursor_y}',
      ';',
      'capture-pane',
      '-p',
      '-t',
      pane,
    ).split('\n');
    return lines[Number(row)];
  }
  return {
    tmux,
    pane,
    screen,
    cursorLine,
    /** Attaches a user's terminal. Its keys pass through tmux's own bindings, and reach a popup. */
    async attach() {
      const client = runInTerminal(world, ['tmux', '-u', '-S', socket, 'attach'], columns, rows);
      await expect.poll(client.drawn).toContain('\u001b[?1049h');
      return client;
    },
    /** The variables that a command needs to believe that it runs in this pane. */
    env: { TMUX: `${socket},${server},0`, TMUX_PANE: pane },
    press,
    /** Opens a preview in the dashboard, goes ahead, and waits for the success of this action and not of the last. */
    async confirm(preview: RegExp, ...keys: string[]) {
      press(...keys);
      await expect.poll(() => (screen().includes(SUCCESS) ? '' : screen())).toMatch(preview);
      press('y');
      await sees(SUCCESS);
    },
    type: (text: string) => tmux('send-keys', '-t', pane, '-l', '--', text),
    resize: (width: number, height: number) =>
      tmux('resize-window', '-t', pane, '-x', String(width), '-y', String(height)),
    sees,
    /** tmux 3.3a can miss the signal of a program's end, and then never draws "Pane is dead". It does see the terminal close. */
    ends: () => expect.poll(() => tmux('display', '-p', '-t', pane, '#{pane_dead}')).toBe('1\n'),
    /** The pane of the window that `spawn` opened for an agent. */
    paneOf: (name: string) =>
      tmux('list-panes', '-a', '-F', '#{pane_id} #{window_name}')
        .split('\n')
        .findLast((line) => line.slice(line.indexOf(' ') + 1) === name)
        ?.split(' ')[0],
  };
}
