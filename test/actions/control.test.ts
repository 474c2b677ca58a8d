import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../support/recorded';
import { openTerminal } from '../support/terminal';
import { isRunning, makeWorld, read, type World, write } from '../support/world';

const demo = (pace: number) => ['--harness', 'demo', '--', '--pace', String(pace)];
const logged = (world: World, name: string, event: string) => world.events(name).filter((line) => line.event === event);
const reaches = (world: World, name: string, event: string, count = 1) =>
  expect.poll(() => logged(world, name, event).length).toBeGreaterThanOrEqual(count);

function conversation(world: World, name: string) {
  const folder = join(world.dir(name), '.git/mission-control/conversations');
  return read(
    folder,
    readdirSync(folder)
      .filter((file) => file.startsWith('demo-'))
      .sort()
      .at(-1),
  );
}

test('a killed agent shows as crashed, what it left is saved, and the notify command hears of it once', async () => {
  const world = makeWorld();
  world.configure({ notify: { command: 'echo "$MISSION_CONTROL_AGENT $MISSION_CONTROL_STATUS" >> told' } });
  await world.json(['spawn', 'a', 'Go', ...demo(60_000)]);
  await reaches(world, 'a', 'turn_start');
  write(world.dir('a'), { half: 'done\n' });
  const { status, pid } = await world.agent('a');
  expect(status).toBe('running');
  expect(await world.refusal(['wait', 'a', '--timeout', '0'])).toMatchObject({ code: 'timeout', exit: 1 });
  process.kill(pid, 'SIGKILL');
  await reaches(world, 'a', 'checkpoint');
  expect(await world.agent('a')).toMatchObject({ status: 'crashed', pid: null, turns: 0 });
  expect(world.git(world.dir('a'), 'show', 'HEAD:half')).toBe('done');
  await world.json(['spawn', 'b', 'Go', ...demo(0)]);
  await expect.poll(() => read(world.workspace, 'told')).toBe('a crashed\nb done\n');
});

test('stop ends a tool that ignores signals in a session of its own, even after its agent died, and no neighbour', async () => {
  const world = makeWorld();
  const tool = `trap '' HUP TERM; echo $$ > tool.pid; while :; do sleep 1; done`;
  const harness = `require('child_process').spawn('sh', ['-c', ${JSON.stringify(tool)}], { detached: true, stdio: 'ignore' })`;
  write(world.home, { 'bin/pi': `#!/usr/bin/env node\n${harness}\n` });
  sh(world, world.home, 'chmod +x bin/pi');
  world.env.PATH = `${world.home}/bin:${world.env.PATH}`;
  const names = ['a', 'a.b', 'ab'];
  for (const name of names) await world.json(['spawn', name, 'Go']);
  await expect.poll(() => names.every((name) => read(world.dir(name), 'tool.pid'))).toBe(true);
  const tools = names.map((name) => Number(read(world.dir(name), 'tool.pid')));
  process.kill((await world.agent('a')).pid, 'SIGKILL');

  await world.json(['stop', 'a']);
  expect(tools.map(isRunning)).toEqual([false, true, true]);
  expect(world.git(world.dir('a'), 'ls-tree', '--name-only', 'HEAD')).toContain('tool.pid');
  expect(await world.json(['stop', '--all'])).toMatchObject({ stopped: ['a.b', 'ab'] });
  expect(tools.map(isRunning)).toEqual([false, false, false]);
  expect((await world.json(['status'])).agents.map(({ status }) => status)).toEqual(['stopped', 'stopped', 'stopped']);
});

test('pause holds an agent between turns, and a message waits its turn and arrives exactly once', async () => {
  const world = makeWorld();
  const text = `-rf "quotes" 'and' $(touch ${world.base}/ran) \`x\`;\n`.repeat(300);
  await world.json(['spawn', 'a', 'First', ...demo(150)]);
  await world.json(['pause', 'a']);
  expect(await world.json(['send', 'a', '--', text])).toMatchObject({ queued: true });
  const [{ status, turns, queued }] = (await world.json(['wait', 'a'])).agents;
  expect([status, queued > 0, turns < 5]).toEqual(['paused', true, true]);
  await world.json(['resume', 'a']);
  expect((await world.json(['wait', 'a'])).agents).toMatchObject([{ status: 'done', turns: 8, queued: 0 }]);
  expect((await world.json(['log', 'a'])).turns.flatMap(({ prompt }) => prompt ?? [])).toEqual(['First', text]);
  expect(read(world.base, 'ran')).toBe(null);
});

test('the conversation goes back with the files, a branch is told its paths, and files-only tells the agent', async () => {
  const world = makeWorld();
  const tell = async (name: string, text: string) => {
    await world.json(['send', name, text]);
    await world.json(['wait', name]);
    return conversation(world, name);
  };
  await world.json(['spawn', 'a', 'KEPT', ...demo(0)]);
  await tell('a', 'UNDONE');
  expect(await world.json(['rollback', 'a', '3', '--yes'])).toMatchObject({ conversation: true });
  expect(await tell('a', 'AFTER')).toMatch(/^(?!.*UNDONE).*KEPT.*AFTER/s);
  await world.json(['undo', 'a', '--yes']);
  await world.json(['rollback', 'a', 'start', '--files-only', '--yes']);
  expect(await tell('a', 'LAST')).toMatch(/^(?!.*AFTER).*UNDONE.*restored these files.*turn-4\.md \(deleted\).*LAST/s);

  await world.json(['branch', 'a', 'b', '--turn', '3']);
  expect(await tell('b', 'ELSEWHERE')).toMatch(/^(?!.*UNDONE).*KEPT.*agents\/a is now \S*agents\/b.*ELSEWHERE/s);
  expect(await world.agent('b')).toMatchObject({ turns: 8, cost: 0.04 });
});

test('in tmux, a working agent is interrupted and comes back in its own pane, whatever its neighbours are called', async () => {
  const world = makeWorld();
  const terminal = openTerminal(world, ['sh']);
  Object.assign(world.env, terminal.env);
  for (const name of ['v1.0', 'v1']) await world.json(['spawn', name, 'Go', ...demo(60_000)]);
  for (const name of ['v1.0', 'v1']) await reaches(world, name, 'turn_start');
  const [pane, neighbour] = [terminal.paneOf('v1'), await world.agent('v1.0')];
  write(world.dir('v1'), { half: 'done\n' });

  expect((await world.json(['rollback', 'v1', 'start', '--dry-run'])).plan.lines[0]).toBe('Stops turn 0.');
  expect(await world.json(['rollback', 'v1', 'start', '--yes'])).toMatchObject({ status: 'idle' });
  expect([terminal.paneOf('v1'), read(world.dir('v1'), 'half')]).toEqual([pane, null]);
  await world.json(['attach', 'v1']);
  expect(terminal.tmux('display-message', '-p', '#{pane_id}').trim()).toBe(pane);
  await world.json(['send', 'v1', 'Again']);
  await terminal.sees('user: Again', pane);
  await world.json(['stop', 'v1']);
  expect(await world.agent('v1.0')).toMatchObject({ status: 'running', pid: neighbour.pid });
});
