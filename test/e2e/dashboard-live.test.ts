import { spawn } from 'node:child_process';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, type World, write } from '../support/world';

const lines = (...events: object[]) =>
  events.map((event) => `${JSON.stringify({ ts: Date.now(), ...event })}\n`).join('');
const calling = (path: string) => [{ event: 'turn_start' }, { event: 'tool_call', tool: 'edit', input: { path } }];
const logOf = (world: World, name: string) => join(world.dir(name), 'audit.jsonl');
const begin = (world: World, name: string, ...events: object[]) =>
  write(world.dir(name), { 'audit.jsonl': lines(...events) });
const open = (world: World) => openTerminal(world, [process.execPath, CLI]);

test('the screen follows a workspace that appears, grows, is rewritten and vanishes', async () => {
  const world = makeWorld({ CI: 'true' });
  const terminal = open(world);
  await terminal.sees('No agents yet');
  begin(world, 'auth', ...calling('first.ts'));
  await terminal.sees(/running.*edit first\.ts/s);
  appendFileSync(logOf(world, 'auth'), `not json\n${lines(...calling('other.ts'))}{"half`);
  await terminal.sees(/running.*edit other\.ts.*1 bad line skipped/s);
  writeFileSync(logOf(world, 'auth'), read(logOf(world, 'auth')).replace('other.ts', 'again.ts'));
  await terminal.sees(/running.*edit again\.ts/s);
  write(world.workspace, { 'manifest.json': '{"version":1,"agents":' });
  await terminal.sees(/! .*manifest\.json.*running.*edit again\.ts/s);
  rmSync(world.dir('auth'), { recursive: true });
  await terminal.sees('No agents yet');
});

test('a killed agent shows as crashed, and each piece of news rings once', async () => {
  const world = makeWorld();
  const child = spawn('sleep', ['600']);
  world.onCleanup(() => child.kill());
  begin(world, 'old', ...calling('a'), { event: 'agent_end' });
  begin(world, 'worker', { event: 'session_start', pid: child.pid }, ...calling('a'));
  begin(world, 'asker', ...calling('a'));
  const terminal = open(world);
  await terminal.sees('2 running');
  const output = join(world.base, 'output');
  terminal.tmux('pipe-pane', `cat > '${output}'`);
  const after = async (name: string, event: object, text: string) => {
    appendFileSync(logOf(world, name), lines(event));
    await terminal.sees(text);
  };
  child.kill('SIGKILL');
  await terminal.sees(/crashed.*in edit/s);
  await after('asker', { event: 'waiting', message: 'Publish?' }, 'Publish?');
  await after('asker', { event: 'waiting', message: 'Really?' }, 'Really?');
  await after('asker', { event: 'agent_end' }, '2 done');
  world.configure({ notify: { bell: false } });
  await after('asker', { event: 'waiting', message: 'Quietly?' }, 'Quietly?');
  await expect.poll(() => read(output)).toContain('Quietly?');
  expect(read(output).match(/\w+ \(\w+\)/g)).toEqual(['worker (crashed)', 'asker (waiting)', 'asker (done)']);
  expect(read(output).split('\u0007')).toHaveLength(4);
  expect(read(output)).not.toMatch(/\p{Cc}\[[23]?J/u);
});

test('with no file watches left, the screen still becomes true', async () => {
  const world = makeWorld();
  write(world.base, {
    'no-watches.cjs': `require('fs').watch = () => { throw Object.assign(new Error('no watches'), { code: 'ENOSPC' }) };
      require('module').syncBuiltinESMExports();`,
  });
  begin(world, 'auth', ...calling('a'), { event: 'agent_end' });
  const terminal = openTerminal(world, [process.execPath, '-r', join(world.base, 'no-watches.cjs'), CLI]);
  await terminal.sees('1 done');
  appendFileSync(logOf(world, 'auth'), lines(...calling('later.ts')));
  await terminal.sees(/running.*edit later\.ts/s);
});

test('it fits a pane that is resized, and NO_COLOR leaves no colour', async () => {
  const world = makeWorld({ NO_COLOR: '1' });
  begin(world, 'auth', ...calling('日本語'.repeat(30)));
  const terminal = open(world);
  await terminal.sees('┏ ● auth');
  expect(terminal.tmux('capture-pane', '-e', '-p')).not.toMatch(/\[(\d+;)*(3[0-8]|9\d)m/);
  terminal.resize(40, 12);
  await terminal.sees(/^ ws .*\n▸ ● auth +running edit 日本(.*\n){10} i steer.*help\n$/);
  terminal.resize(100, 30);
  await terminal.sees(/^ ws .*\n┏ ● auth(.*\n){28} i steer.*help\n$/);
});

test('Ctrl-Z, q, Ctrl-C and a signal leave the terminal as it was found', async () => {
  const world = makeWorld({ PS1: 'ready> ' });
  const terminal = openTerminal(world, ['bash', '--norc', '--noprofile']);
  const start = `sh -c 'echo $$ > pid; exec "$@"' sh '${process.execPath}' '${CLI}'`;
  const modes = async (file: string) => {
    await expect
      .poll(() => terminal.tmux('display', '-p', '#{alternate_on} #{cursor_flag} #{mouse_any_flag}'))
      .toBe('0 1 0\n');
    await terminal.sees(/ready>\s*$/);
    terminal.press(`stty -g > ${file}`, 'Enter');
    await expect.poll(() => read(world.base, file)).toMatch('\n');
    return read(world.base, file);
  };
  const before = await modes('before');
  const ways: [string, () => unknown][] = [
    [start, () => terminal.press('C-z')],
    ['fg', () => terminal.press('q')],
    [start, () => terminal.press('n', 'C-c')],
    [start, () => process.kill(Number(read(world.base, 'pid')), 'SIGTERM')],
  ];
  for (const [index, [command, leave]] of ways.entries()) {
    terminal.press(command, 'Enter');
    await terminal.sees('No agents yet');
    leave();
    expect(await modes(`after-${index}`)).toBe(before);
    expect(terminal.screen()).not.toContain('No agents yet');
  }
});

test('a prompt can be written in $EDITOR', async () => {
  const world = makeWorld({ EDITOR: 'sh ./editor' });
  write(world.base, { editor: 'printf " and more\\r\\n" >> "$1"' });
  const terminal = open(world);
  await terminal.sees('No agents yet');
  terminal.press('n', 'Some');
  await terminal.sees(/Prompt +Some/);
  terminal.press('C-g');
  await terminal.sees(/Prompt +Some and more +┃/);
  terminal.press('!');
  await terminal.sees('Some and more!');

  write(world.base, { editor: '' });
  terminal.press('C-g');
  await terminal.sees('ended at once');
  write(world.base, { editor: 'trap \'echo Kept > "$1"; exit\' INT; echo Editing; read line' });
  terminal.press('C-g');
  await terminal.sees('Editing');
  terminal.press('C-c');
  await terminal.sees(/Prompt +Kept/);
  expect(terminal.screen().split('\n')[0]).toContain('1 Agents');
});
