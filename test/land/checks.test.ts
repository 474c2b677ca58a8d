import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quickAgent } from '../support/in-process';
import { needs } from '../support/needs';
import { recordedAgent } from '../support/recorded';
import { isRunning, listing, makeWorld, read, write } from '../support/world';

async function setUp(config: (count: string) => object) {
  const world = makeWorld();
  const project = world.repo({ n: '0\n', '.gitignore': 'ready\nbuilt\n' });
  const agent = await quickAgent(world, project);
  world.configure(config(`echo >> ${world.base}/runs`));
  const runs = () => (read(world.base, 'runs') ?? '').length;
  const shown = async () => (await agent.act('status')).agents.find(({ name }) => name === 'a').check;
  return { world, project, agent, runs, shown };
}

test('a result belongs to the tree and the command, and the copy is set up once and cleaned each time', async () => {
  const { world, agent, runs, shown } = await setUp((count) => ({
    setup: 'echo >> ready',
    checks: {
      test: `${count}; cat n; test $(wc -l < ready) = 1 && test ! -e built && touch built junk && git status -s && test $(cat n) -lt 2 && echo 9 > n`,
    },
  }));
  for (const line of ['echo 1 > n', 'true', 'echo 2 > n']) agent.turn(line);
  const before = listing(agent.cwd);
  expect(await shown()).toBeNull();
  expect(await agent.act('check', { turn: 0 })).toMatchObject({
    turn: 0,
    passed: true,
    message: expect.stringContaining('--auto on'),
  });
  expect(await agent.act('check', { turn: 1 })).toMatchObject({ turn: 1, passed: true, cached: true });
  expect(await agent.act('check')).toMatchObject({ turn: 2, passed: false, output: '2\n M n\n?? junk' });
  expect((await agent.act('check', { turn: 0, force: true })).passed).toBe(true);
  expect((await agent.act('check', { command: ['test', '-f', 'n'] })).passed).toBe(true);
  expect([runs(), await shown(), listing(agent.cwd)]).toEqual([3, { state: 'failed', turn: 2 }, before]);
  expect((await agent.act('log')).turns.map(({ check }) => check.state)).toEqual(['passed', 'passed', 'failed']);

  expect(await agent.act('branch', { name: 'b', turn: 'passing' })).toMatchObject({ turn: 1 });
  expect(await agent.act('rollback', { turn: 'passing' })).toMatchObject({ turn: 1 });
  expect([runs(), await shown()]).toEqual([3, { state: 'passed', turn: 1 }]);
  world.configure({ checks: { test: 'false' } });
  expect(await shown()).toBeNull();
  await expect(agent.act('rollback', { turn: 'passing' })).rejects.toMatchObject({ code: 'none_passing' });
});

test('passing is found by bisection, also where the start fails; a new lock file sets the copy up again', async () => {
  const { world, agent, runs } = await setUp((count) => ({ checks: { test: `${count}; test $(cat n) -lt 4` } }));
  for (const n of [1, 2, 3, 4, 5, 6, 7]) agent.turn(`echo ${n} > n`);
  expect([(await agent.plan('rollback', { turn: 'passing' })).title, runs()]).toEqual([
    expect.stringContaining('turn 2'),
    4,
  ]);
  world.configure({ setup: 'cat yarn.lock > ready || true', checks: { test: 'test $(cat n) = 6 || grep new ready' } });
  expect((await agent.plan('rollback', { turn: 'passing' })).title).toContain('turn 5');
  agent.turn('echo new > yarn.lock');
  expect((await agent.act('check')).passed).toBe(true);
});

test('checks queue, time out and are cancelled, and leave no process', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo 1 > n');
  expect(await world.refusal(['check', 'a'])).toMatchObject({ code: 'no_checks', exit: 1 });
  const hang = `sleep 600 & echo $! >> ${world.base}/pids; wait`;
  const pids = () => (read(world.base, 'pids') ?? '').split('\n').filter(Boolean).map(Number);
  const both = [hang, `${hang} # again`].map((line) => world.refusal(['check', 'a', '--', line]));
  const noted = () => JSON.parse(read(world.dir('a'), '.git/mission-control/checks.json') ?? '{}').running?.length;
  await expect.poll(() => [noted(), pids().length]).toEqual([2, 1]);
  expect((await world.agent('a')).check).toEqual({ state: 'running', turn: 0 });
  expect(await world.json(['check', 'a', '--cancel'])).toMatchObject({ cancelled: 2 });
  expect(await Promise.all(both)).toMatchObject([{ code: 'cancelled' }, { code: 'cancelled' }]);
  const { code, stdout } = await world.run(['check', 'a', '0', '--json', '--timeout', '0.3', '--', 'sh', '-c', hang]);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { turn: 0, passed: false, output: expect.stringContaining('timed out') },
  ]);
  expect(pids().filter(isRunning)).toEqual([]);
});

test('checks start by themselves only once that is turned on', async () => {
  const world = makeWorld();
  write(world.workspace, { 'config.json': '\ufeff{\r\n  "checks": { "lint": "true" }\r\n}\r\n' });
  const agent = await recordedAgent(world, 'a', world.repo());
  const prompt = async (line: string) => {
    await agent.turn(line, { named: false });
    await world.record('a', [{ event: 'agent_end' }]);
  };
  await prompt('true');
  expect((await world.agent('a')).check).toBeNull();
  await world.json(['check', 'a', '--save', '--auto', 'on', '--', 'test', '!', '-e', 'bad']);
  await prompt('touch bad');
  await expect.poll(async () => (await world.agent('a')).check).toEqual({ state: 'failed', turn: 1 });
});

test('in a sandbox, the set-up and the checks can write only to the copy', async () => {
  needs('bwrap');
  const { world, project, agent } = await setUp(() => ({}));
  const tryToWrite = `touch ${join(project, 'outside')}`;
  world.configure({
    setup: `${tryToWrite}; touch ready`,
    checks: { sandbox: 'bwrap', test: `${tryToWrite}; git log -1 && test -e ready` },
  });
  expect(await agent.act('check')).toMatchObject({ passed: true });
  expect(read(project, 'outside')).toBeNull();
});
