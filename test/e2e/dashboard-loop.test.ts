import { realpathSync } from 'node:fs';
import { expect, test } from 'vitest';
import { quickAgent } from '../support/in-process';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, write } from '../support/world';

const click = (x: number, y: number, button = 0) => `\u001b[<${button};${x + 1};${y + 1}M`;
const SAID = [
  { event: 'turn_start', prompt: 'Say it' },
  { event: 'turn_end', reply: 'Shall I?' },
  { event: 'agent_end' },
];

test("a review names each line's turn, takes comments, and opens the editor and a shell", async () => {
  const world = makeWorld({ EDITOR: 'sh "$HOME/editor"', PS1: 'ready> ' });
  write(world.home, { editor: 'echo "$@" > "$HOME/edited"' });
  const agent = await quickAgent(world, world.repo({ 'größe.py': 'one\ntwo\n' }));
  agent.turn(String.raw`printf 'one\nundone\n' > größe.py`);
  await agent.act('rollback', { turn: 'start' });
  agent.turn(String.raw`printf 'one\nalpha\nbeta\n' > größe.py; echo needle > z.txt`);
  agent.turn(String.raw`printf 'one\nalpha\ngamma\n' > größe.py`);
  // An external agent takes no messages, and so no comments.
  const spec = '.git/mission-control/agent.json';
  write(world.dir('a'), { [spec]: read(world.dir('a'), spec).replace('"external"', '"demo"') });
  // As outside tmux, where they take the dashboard's place.
  const terminal = openTerminal(world, ['env', '-u', 'TMUX', process.execPath, CLI]);
  await terminal.sees(/┏ . a .*\+3 −1 ┃/s);
  terminal.press('d');
  await terminal.sees(/not merged.*▸ größe\.py.*▸ 2 - two.*2 \+ alpha +turn 1.*3 \+ gamma +turn 2/s);
  terminal.press('j', 'j', 'c', 'Why 日本');
  await terminal.sees('Why 日本');
  const [x, y] = terminal.tmux('display', '-p', '#{cursor_x} #{cursor_y} #{cursor_flag}').split(' ').map(Number);
  expect(terminal.screen().split('\n')[y].indexOf('Why 日本') + 8).toBe(x);
  terminal.press('Enter', '/', 'needle', 'Enter', 'c', 'Drop it', 'Enter', 'e');
  await expect.poll(() => read(world.home, 'edited')).toBe(`${agent.cwd}/z.txt\n`);
  await terminal.sees(/2 comments to send.*1 \+ needle.*✎ Drop it/s);
  terminal.press('i');
  await terminal.sees(/größe\.py:3.*> gamma.*Why 日本.*z\.txt:1.*> needle.*Drop it/s);
  terminal.press('Escape');
  await terminal.sees('] next file');
  terminal.press('o');
  await terminal.sees(/Type exit to go back.*ready>/s);
  // A dashboard that still read the terminal would take one of these lines, or end at the attempt.
  for (let line = 1; line <= 8; line++) {
    terminal.press(`echo $((${line} * 111))`, 'Enter');
    await terminal.sees(String(line * 111));
  }
  terminal.press('pwd > "$HOME/where"; exit', 'Enter');
  await terminal.sees('] next file');
  expect(read(world.home, 'where')).toBe(`${realpathSync(agent.cwd)}\n`);
  await terminal.sees(/needle +turn 1/);
  terminal.press('t');
  await terminal.sees(/Turn 1 .*beta/s);
  await agent.act('merge');
  await terminal.sees(/in 2 files +merged/);
});

test('outside a repo it shows every repo, acts in the right one, and follows the mouse', async () => {
  const world = makeWorld();
  delete world.env.PI_WORKSPACE_ROOT;
  const input = SAID.map((event) => `${JSON.stringify(event)}\n`).join('');
  const [blog, shop] = ['blog', 'shop'].map((name) => world.repo(undefined, name));
  await world.json(['record', 'fix', '--target', blog], { input, cwd: blog });
  await world.json(['--workspace', '~/elsewhere', 'record', 'fix', '--target', shop], { input });
  const all = async () =>
    (await world.json(['status', '--all'])).agents.sort((a, b) => a.project.localeCompare(b.project));
  expect(await all()).toMatchObject([
    { name: 'fix', project: blog, task: 'Say it', unread: true },
    { name: 'fix', project: shop, workspace: `${world.home}/elsewhere`, unread: true },
  ]);
  expect((await world.run(['status', '--all', '--line'])).stdout).toMatch(
    /^blog: ✓ 1 done +✉ 1 unread$|blog: .*1 unread/m,
  );

  const terminal = openTerminal(world, [process.execPath, CLI]);
  await terminal.sees(/all repos.*✉ blog\/fix.*✉ shop\/fix.*Shall I\?/s);
  terminal.type(click(70, 2));
  await terminal.sees(/┏ . shop\/fix/);
  terminal.press('K');
  await terminal.sees('y stop recording');
  terminal.press('y');
  await terminal.sees('\n ✓ ');
  expect(await all()).toMatchObject([
    { recording: true, unread: true },
    { recording: false, unread: false },
  ]);
  terminal.type(click(70, 2, 64) + click(5, 2));
  await terminal.sees(/✓ blog\/fix.*Conversation.*» Say it/s);
  expect((await all())[0].unread).toBe(false);

  const plain = openTerminal(world, [process.execPath, CLI, '--all', '--no-mouse'], { cwd: blog });
  await plain.sees('shop/fix');
  expect([terminal, plain].map(({ tmux }) => tmux('display', '-p', '#{mouse_any_flag}'))).toEqual(['1\n', '0\n']);
});
