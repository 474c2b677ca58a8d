import { rmSync, symlinkSync } from 'node:fs';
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

test('files that were checked are not checked again, unless that is forced', async () => {
  const { agent, runs } = await setUp((count) => ({ checks: { test: count } }));
  for (const line of ['echo 1 > n', 'true']) agent.turn(line);
  expect(await agent.act('check', { turn: 0 })).toMatchObject({ cached: false });
  expect(await agent.act('check', { turn: 1 })).toMatchObject({ turn: 1, passed: true, cached: true });
  expect(runs()).toBe(1);
  await agent.act('check', { force: true });
  expect(runs()).toBe(2);
});

test("a check changes neither the agent's files nor the next check's", async () => {
  const { agent } = await setUp(() => ({
    setup: 'echo >> ready',
    checks: { test: 'test $(wc -l < ready) = 1 && test ! -e built && touch built && cat n && echo 9 > n' },
  }));
  agent.turn('echo 1 > n');
  const before = listing(agent.cwd);
  await agent.act('check');
  expect(await agent.act('check', { force: true })).toMatchObject({ passed: true, output: '1' });
  expect(listing(agent.cwd)).toEqual(before);
});

/** Three turns, of which the last breaks the config's check. */
async function brokenAtLast() {
  const checked = await setUp(() => ({ checks: { test: 'test $(cat n) -lt 2' } }));
  for (const line of ['echo 1 > n', 'true', 'echo 2 > n']) checked.agent.turn(line);
  return checked;
}

test("the card shows the result of the config's checks for the files as they are now", async () => {
  const { world, agent, shown } = await brokenAtLast();
  expect(await shown(), 'before any check').toBeNull();
  for (const input of [{ turn: 0 }, {}, { command: ['true'] }]) await agent.act('check', input);
  expect(await shown(), 'after the check of another command').toEqual({ state: 'failed', turn: 2 });
  await agent.act('rollback', { turn: 1 });
  expect(await shown(), 'after a rollback').toEqual({ state: 'passed', turn: 1 });
  world.configure({ checks: { test: 'false' } });
  expect(await shown(), 'with other checks').toBeNull();
});

test('the log shows a result at each turn that has the files that were checked', async () => {
  const { agent } = await brokenAtLast();
  for (const turn of [0, 2]) await agent.act('check', { turn });
  expect((await agent.act('log')).turns.map(({ check }) => check.state)).toEqual(['passed', 'passed', 'failed']);
});

test('a check by hand says how to have them start by themselves', async () => {
  const { agent } = await setUp(() => ({ checks: { test: 'true' } }));
  expect((await agent.act('check')).message).toContain('--auto on');
});

test('passing is the newest turn that passes, also where the work was broken and mended', async () => {
  const { agent } = await setUp(() => ({ checks: { test: 'grep -x "[156]" n' } }));
  for (const n of [0, 1, 2, 3, 4, 5, 6, 7]) agent.turn(`echo ${n} > n`);
  expect(await agent.act('branch', { name: 'b', turn: 'passing' })).toMatchObject({ turn: 6 });
  expect(await agent.act('rollback', { turn: 'passing' })).toMatchObject({ turn: 6 });
});

test('passing is refused where no turn passes', async () => {
  const { agent } = await setUp(() => ({ checks: { test: 'false' } }));
  agent.turn('echo 1 > n');
  await expect(agent.act('rollback', { turn: 'passing' })).rejects.toMatchObject({ code: 'none_passing' });
});

test.for([
  ['a landing', 'merge', { check: true, commit: true }, { commit: expect.any(String) }],
  ['a rollback to the turn that passes', 'rollback', { turn: 'passing' }, { turn: 1 }],
] as const)('a stored failure does not mislead %s', async ([, verb, input, result]) => {
  const { world, project, agent } = await setUp(() => ({}));
  world.git(project, 'config', 'user.email', 'una@example.invalid');
  world.git(project, 'config', 'user.name', 'Una');
  world.configure({ checks: { test: `test ! -e ${world.base}/busy` } });
  for (const n of [1, 2]) agent.turn(`echo ${n} > n`);
  await agent.act('check', { turn: 0 });
  write(world.base, { busy: '' });
  expect((await agent.act('check')).passed).toBe(false);
  rmSync(join(world.base, 'busy'));
  expect(await agent.act(verb, input)).toMatchObject(result);
});

test('a check whose program has gone sends no rollback to a turn that passed before', async () => {
  const { world, agent } = await setUp(() => ({}));
  symlinkSync('/bin/true', join(world.base, 'tool'));
  world.configure({ checks: { test: `${world.base}/tool` } });
  for (const n of [1, 2]) agent.turn(`echo ${n} > n`);
  await agent.act('check', { turn: 0 });
  rmSync(join(world.base, 'tool'));
  expect(await agent.act('check')).toMatchObject({ passed: false, conclusive: false });
  await expect(agent.act('rollback', { turn: 'passing' })).rejects.toMatchObject({ code: 'inconclusive' });
});

async function hangingChecks() {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo 1 > n');
  const hang = `sleep 600 & echo $! >> ${world.base}/pids; wait`;
  const pids = () => (read(world.base, 'pids') ?? '').split('\n').filter(Boolean).map(Number);
  return { world, hang, pids };
}

test('with no command there is nothing to check', async () => {
  const { world } = await hangingChecks();
  expect(await world.refusal(['check', 'a'])).toMatchObject({ code: 'no_checks', exit: 1 });
});

test('three checks run at once and a fourth queues, until all are cancelled', async () => {
  const { world, hang, pids } = await hangingChecks();
  const all = [1, 2, 3, 4].map((n) => world.refusal(['check', 'a', '--', `${hang} # ${n}`]));
  const noted = () => JSON.parse(read(world.dir('a'), '.git/mission-control/checks.json') ?? '{}').running?.length;
  await expect.poll(noted).toBe(4);
  await expect.poll(pids).toHaveLength(3);
  expect((await world.agent('a')).check).toEqual({ state: 'running', turn: 0 });
  expect(await world.json(['check', 'a', '--cancel'])).toMatchObject({ cancelled: 4 });
  expect((await Promise.all(all)).map(({ code }) => code)).toEqual(Array(4).fill('cancelled'));
  expect(pids().filter(isRunning)).toEqual([]);
});

test('a check that times out fails, and leaves no process', async () => {
  const { world, hang, pids } = await hangingChecks();
  const { stdout } = await world.run(['check', 'a', '0', '--json', '--timeout', '0.3', '--', 'sh', '-c', hang]);
  expect(JSON.parse(stdout)).toMatchObject({ turn: 0, passed: false, output: expect.stringContaining('timed out') });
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
