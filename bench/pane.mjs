import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

function usageOf(pid) {
  const [rss, time] = execFileSync('ps', ['-o', 'rss=,time=', '-p', pid], { encoding: 'utf8' }).trim().split(/\s+/);
  // Linux's ps rounds to whole seconds.
  const parts =
    process.platform === 'linux'
      ? readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13)
      : time.split(':').map((part, at) => part * (at ? 100 : 6000));
  return {
    megabytes: Math.round(rss / 1024),
    cpuMs: (Number(parts[0]) + Number(parts[1])) * 10,
    at: performance.now(),
  };
}

/** A 200x50 pane in a tmux of its own. A control client is told of the pane's output as it comes, so timing it needs no polling. */
export function openPane(base) {
  const env = { PATH: process.env.PATH, HOME: base, LANG: 'C.UTF-8', SHELL: '/bin/sh' };
  const server = ['-u', '-f', '/dev/null', '-S', join(base, 'tmux')];
  const tmux = (...args) => execFileSync('tmux', [...server, ...args], { env, encoding: 'utf8' }).trim();
  tmux(...'set -g status off ; set -g remain-on-exit on ; new -d -x 200 -y 50'.split(' '));
  const client = spawn('tmux', [...server, '-C', 'attach'], { env });
  const waiting = new Set();
  const seen = { clears: 0 };
  createInterface({ input: client.stdout }).on('line', (line) => {
    if (!line.startsWith('%output')) return;
    if (/\\033\[[23]?J/.test(line)) seen.clears++;
    for (const check of waiting) check(line);
  });
  const send = (command) => client.stdin.write(`${command}\n`);
  /** Milliseconds from `act` until the pane is sent `text`. */
  const time = (text, act) =>
    new Promise((done, fail) => {
      const start = performance.now();
      const timer = setTimeout(() => fail(new Error(`${text} never showed:\n${tmux('capture-pane', '-p')}`)), 20_000);
      let tail = '';
      const check = (line) => {
        // A frame comes in several pieces, and one may end inside the text.
        tail = tail.slice(-200) + line.replace(/^%output \S+ /, '');
        if (!tail.includes(text)) return;
        waiting.delete(check);
        clearTimeout(timer);
        done(performance.now() - start);
      };
      waiting.add(check);
      act();
    });
  send('refresh-client -C 200x50');
  return { env, tmux, send, time, seen, usage: () => usageOf(tmux('display', '-p', '#{pane_pid}')) };
}
