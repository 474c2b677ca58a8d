import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { automated, RUNNER } from '../automation/support';
import { rounds } from '../support/rounds';
import { makeWorld, read, write } from '../support/world';

/** Loaded into every process. A runner is killed just before or just after its KILL_AT-th act on the outside world. */
const SABOTEUR = `if (/runner\\.js$/.test(process.argv[1])) {
  let left = Number(process.env.KILL_AT);
  const step = () => left-- > 0 || process.kill(process.pid, 'SIGKILL');
  for (const [from, name] of [['fs', 'renameSync'], ['fs', 'appendFileSync'], ['child_process', 'spawn']]) {
    const real = require(from)[name];
    require(from)[name] = (...args) => [step(), real(...args), step()][1];
  }
}`;

const SEEDS = Array.from({ length: rounds(8) }, (_, at) => at + 1);

test.each(SEEDS)('a runner killed at random points loses nothing and doubles no wake, seed %i', async (seed) => {
  const world = automated(makeWorld());
  await world.demo('a');
  write(world.base, { 'saboteur.cjs': SABOTEUR });
  Object.assign(world.env, { NODE_OPTIONS: `--require ${join(world.base, 'saboteur.cjs')}`, KILL_AT: '0' });
  const names = Array.from({ length: 8 }, (_, at) => `job${at + 1}`);
  for (const name of names)
    await world.json(['monitor', 'add', '--agent', 'a', '--on-done', name, '--', `echo ${name} >> ran`]);
  await world.json(['loop', 'add', 'a', 'tick', '--every', '1s', '--max-fires', '2', '--task', 'Made']);
  const isOver = () =>
    !world.state().effects.length &&
    ['monitors', 'loops', 'wakes']
      .flatMap(world.statuses)
      .every((status) => /completed|delivered|dropped/.test(status));
  let kills = 0;
  for (const point of fc.sample(fc.noBias(fc.integer({ min: 2, max: 20 })), { seed, numRuns: 2000 })) {
    await expect.poll(world.runner).toBeUndefined();
    if (isOver()) break;
    const { code } = await world.exec([process.execPath, RUNNER, world.workspace], { env: { KILL_AT: String(point) } });
    if (code === null) kills++;
  }
  await world.json(['runner', '--stop']);
  await world.settled('a');
  const woken = world
    .wakes('a')
    .map((prompt) => prompt.replace(/\n.*Monitor.*/s, '').replace(/\n.*(fire \d).*/s, ' $1'));
  // The loop's first wake gives way to its second if it was still waiting.
  const expected = [...names, 'tick fire 2', ...(woken.includes('tick fire 1') ? ['tick fire 1'] : [])];
  expect(woken.sort()).toEqual(expected.sort());
  expect(read(world.base, 'ran').trim().split('\n').sort()).toEqual(names.sort());
  expect(world.state().tasks.items).toHaveLength(2);
  expect(kills).toBeGreaterThan(0);
});
