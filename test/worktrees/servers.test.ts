import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addressesIn, sightingOf } from '../../src/domain/dev-server';
import { isRunning, read, write } from '../support/world';
import { makeProject, QUICK, SERVER } from './support';

const ENV = { PORT: '$MISSION_CONTROL_PORT' };
const answer = (address: string) =>
  fetch(address).then(
    (response) => response.text(),
    () => null,
  );

test('an agent, its setup and a check each have ports and a compose name of their own', async () => {
  const project = makeProject();
  const note = (file: string) => `echo $PORT $COMPOSE_PROJECT_NAME >> $HOME/${file}`;
  await project.trust({ env: ENV, setup: note('setups'), checks: { test: note('checks') } });
  const { env, port } = await project.variablesOfAgent('A.b', { COMPOSE_PROJECT_NAME: 'mine' });
  await project.json(['check', 'A.b']);
  const [ofAgent, ofCheck] = read(project.world.home, 'setups').trim().split('\n');
  expect(`${env.PORT} ${env.COMPOSE_PROJECT_NAME}`).toBe(ofAgent);
  expect(ofAgent).toMatch(new RegExp(`^${port} mc-a-b-\\w+$`));
  expect(read(project.world.home, 'checks')).toBe(`${ofCheck}\n`);
  expect(new Set(`${ofAgent} ${ofCheck}`.split(' ')).size).toBe(4);
});

test('ports that are in use or lent are passed over, and with none left nothing is made', async () => {
  const project = makeProject();
  const busy = createServer().listen(19_003, '127.0.0.1');
  await once(busy, 'listening');
  project.world.onCleanup(() => busy.close());
  await project.json(['config', 'set', 'ports', '{"from": 19000, "to": 19019}']);
  expect((await project.spawn('a')).port).toBe(19_010);
  expect((await project.refusal(['spawn', 'b', 'Go', ...QUICK])).code).toBe('no_free_port');
  expect(project.git('branch', '--list', 'agent/b')).toBe('');

  // A removed agent's ports are free again, and it gets others when it comes back.
  await project.json(['rm', 'a', '--force', '--yes']);
  expect((await project.spawn('b')).port).toBe(19_010);
  busy.close();
  await project.json(['undo', 'a', '--yes']);
  expect((await project.agent('a')).port).toBe(19_000);
});

test('a server and what setup started outlast a rollback, and end with the agent', async () => {
  const project = makeProject({ 'server.js': SERVER });
  const { world, json } = project;
  const setup = 'while echo alive; do sleep 0.1; done & echo $! > $HOME/daemon';
  // As watchers do, it ends when its input does.
  await project.trust({
    env: ENV,
    setup,
    dev: `node -e "process.stdin.on('end', process.exit).resume(); require('./server')"`,
  });
  const { worktree, port } = await project.spawn('a');
  const daemon = Number(read(world.home, 'daemon'));
  const { address } = await json(['dev', 'a']);
  expect(address).toBe(`http://localhost:${port}`);
  expect((await project.agent('a')).dev).toEqual({ state: 'running', address });
  expect((await json(['dev', 'a', '--log'])).output).toContain('Ready at');

  await json(['rollback', 'a', 'start', '--yes']);
  expect(await answer(address)).toBe(worktree);
  expect(isRunning(daemon)).toBe(true);

  await json(['stop', '--all']);
  expect(await answer(address)).toBeNull();
  expect(isRunning(daemon)).toBe(false);
  expect((await project.agent('a')).dev).toBeNull();
});

test('the page is the address, though the API answered first', () => {
  const printed = addressesIn('API http://127.0.0.1:20001\nPage http://shop.localhost:20000/app/');
  expect(sightingOf(printed, [20_001, 20_000], 20_000).address).toBe('http://shop.localhost:20000/app');
});

test('a server that dies at once is refused with its last words, and leaves no process', async () => {
  const project = makeProject();
  await project.trust({
    dev: 'env -i /bin/sleep 60 & echo $! > $HOME/left; sleep 0.3; echo "$MISSION_CONTROL_PORT is in use"; exit 3',
  });
  // A database on one of its ports is not its server.
  const database = createServer().listen((await project.spawn('a')).port + 1, '127.0.0.1');
  project.world.onCleanup(() => database.close());
  expect(await project.refusal(['dev', 'a'])).toMatchObject({
    code: 'dev_failed',
    message: expect.stringMatching(/status 3.*\d is in use$/s),
    hint: expect.stringContaining('what holds the port'),
  });
  expect(isRunning(Number(read(project.world.home, 'left')))).toBe(false);
});

test("teardown runs in the worktree before it goes, with setup's processes alive, and what it deletes can be had back", async () => {
  const project = makeProject({ 'server.js': SERVER });
  const { world, json } = project;
  const setup = 'sleep 600 >/dev/null 2>&1 & echo $! > $HOME/daemon';
  const teardown = 'kill -0 $(cat $HOME/daemon) && echo $PWD $PORT > $HOME/down; rm -r notes; exit 4';
  await project.trust({ env: ENV, setup, teardown, dev: 'node server.js &' });
  const { worktree, port } = await project.spawn('a');
  const { address } = await json(['dev', 'a']);
  expect((await json(['rm', 'a', '--force', '--yes'])).message).toContain('teardown command exited with status 4');
  expect(read(world.home, 'down')).toBe(`${worktree} ${port}\n`);
  expect(await answer(address)).toBeNull();
  expect(isRunning(Number(read(world.home, 'daemon')))).toBe(false);
  await json(['undo', 'a', '--yes']);
  await json(['rollback', 'a', '3', '--yes', '--force']);
  expect(existsSync(join(worktree, 'notes/turn-0.md'))).toBe(true);
});

test("teardown gets the config's Python environment, after a check and before a removal", async () => {
  const project = makeProject();
  const env = { VIRTUAL_ENV: '/the/venv' };
  await project.trust({ env, teardown: 'echo $VIRTUAL_ENV >> $HOME/down', checks: { test: 'true' } });
  await project.spawn('a');
  await project.json(['check', 'a']);
  await project.json(['rm', 'a', '--force', '--yes']);
  expect(read(project.world.home, 'down')).toBe('/the/venv\n/the/venv\n');
});

test('teardown also follows a check or a spawn that failed or was killed, and a check can use what its setup started', async () => {
  const project = makeProject({ '.gitignore': 'pid\n' });
  const { world, cwd } = project;
  const setup = 'sleep 600 >/dev/null 2>&1 & echo $! > pid; cp pid $HOME; test ! -e $HOME/broken';
  const [teardown, test] = [
    'echo >> $HOME/downs; exit 4',
    'test ! -e $HOME/kills || kill -KILL $PPID; kill -0 $(cat pid)',
  ];
  await project.trust({
    setup: `${setup} && (test $(basename $PWD) != c || kill -KILL $PPID)`,
    teardown,
    checks: { test },
  });
  await project.spawn('a');
  expect((await project.json(['check', 'a'])).passed).toBe(true);
  expect(isRunning(Number(read(world.home, 'pid')))).toBe(false);

  write(world.home, { kills: '' });
  await world.run(['check', 'a', '--', `${test}; true`], { cwd });
  await project.json(['gc', '--yes']);
  expect(isRunning(Number(read(world.home, 'pid')))).toBe(false);
  expect(read(world.home, 'downs')).toHaveLength(2);

  await world.run(['spawn', 'c', 'Go', ...QUICK], { cwd });
  write(world.home, { broken: '' });
  expect(await project.refusal(['spawn', 'b', 'Go', ...QUICK])).toMatchObject({
    code: 'setup_failed',
    message: expect.stringContaining('teardown command exited with status 4'),
  });
  expect(read(world.home, 'downs')).toHaveLength(4);
});
