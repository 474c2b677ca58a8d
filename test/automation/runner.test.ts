import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BoundedOutput } from '../../src/data/os/command-output';
import { isRunning, makeWorld, read } from '../support/world';
import { automated } from './support';

test('a wake waits out a pause and comes once; no rollback brings it back, and no branch copies a loop', async () => {
  const world = automated(makeWorld());
  await world.demo('a');
  await world.json(['pause', 'a']);
  const env = { PI_AGENT_NAME: 'a', WORD: 'broken' };
  await world.json(['monitor', 'add', '--on-done', 'Fix it', '--', 'echo $WORD >&2; exit 3'], { env });
  await expect.poll(() => [world.statuses('wakes'), world.state().effects]).toEqual([['waiting'], []]);
  await world.json(['resume', 'a']);
  await world.settled('a');
  expect(world.wakes('a')).toEqual([expect.stringMatching(/^Fix it\n.*status 3.*\nbroken$/s)]);

  await world.json(['rollback', 'a', '3', '--yes']);
  const added = await world.json(['loop', 'add', 'a', 'Again', '--every', '1s', '--max-fires', '1']);
  expect(added.message).toContain('Nothing wakes it until you send it a message');
  await world.json(['branch', 'a', 'b']);
  await expect.poll(() => world.state().loops.items[0].nextFireAt).not.toBe(added.nextFireAt);
  expect(world.state().loops.items).toMatchObject([{ agent: 'a' }]);
  expect(world.statuses('wakes')).toEqual(['delivered']);
  expect(world.events('a').filter(({ event, cause }) => event === 'message_queued' && cause)).toHaveLength(1);
});

test('a time-out and a stop end the whole tree, and a monitor that prints without end stays small', async () => {
  const world = automated(makeWorld());
  const folder = join(world.workspace, 'automation');
  await world.json(['monitor', 'add', '--timeout', '0', '--', '(sleep 600 & echo $! > orphan); sleep 600']);
  await world.json(['monitor', 'add', '--timeout', '0.5', '--', 'yes', 'again']);
  await expect
    .poll(() => [world.statuses('monitors'), read(world.base, 'orphan')])
    .toEqual([['running', 'error'], expect.stringMatching(/\d/)]);
  const shown = await world.json(['monitor', 'show', '2']);
  expect([shown.timedOut, shown.output.split('\n').length]).toEqual([true, 200]);
  for (const name of readdirSync(folder)) expect(statSync(join(folder, name)).size).toBeLessThanOrEqual(2 ** 20);
  expect(await world.json(['monitor', 'stop', '1'])).toMatchObject({ status: 'stopped' });
  expect(isRunning(Number(read(world.base, 'orphan')))).toBe(false);
  await world.settled();
});

test('output with no line end is held to its last 256 KiB', () => {
  const output = new BoundedOutput();
  for (let at = 0; at < 500; at++) output.push(Buffer.alloc(65_536, at < 499 ? 'x' : 'y'));
  expect(output.flush()).toBe('x'.repeat(3 * 65_536) + 'y'.repeat(65_536));
});

test("with the runner stopped, the lists say so, and one pass fires a loop on an agent's error and checks a goal", async () => {
  const world = automated(makeWorld());
  await world.record('a', [{ event: 'session_start' }]);
  await world.json(['loop', 'add', 'a', 'Look', '--on', 'agent_error:b', '--task', 'Look into b']);
  await world.json(['goal', 'add', 'Flagged', '--check', 'test -f flag']);
  expect(await world.json(['runner', '--stop'])).toMatchObject({ running: false });
  expect((await world.run(['loop', 'list'])).stdout).toContain('no runner is alive');
  await world.record('b', [{ event: 'turn_start' }, { event: 'turn_end' }, { event: 'agent_end', error: 'No credit' }]);
  await world.exec(['touch', 'flag']);
  expect(await world.json(['runner', '--once'])).toMatchObject({ running: false });
  expect(['loops', 'tasks', 'goals', 'wakes'].map(world.statuses).join()).toBe('completed,pending,satisfied,dropped');
});

test('the loops of a stopped agent keep their fires', async () => {
  const world = automated(makeWorld());
  await world.demo('a');
  await world.json(['stop', 'a']);
  await world.json(['loop', 'add', 'a', 'Look', '--on', 'task_added']);
  const { nextFireAt } = await world.json(['loop', 'add', 'a', 'Look', '--every', '1s', '--max-fires', '1']);
  await world.json(['task', 'add', 'Dust']);
  await expect.poll(() => world.state().loops.items[1].nextFireAt).not.toBe(nextFireAt);
  expect(world.state().loops.items).toMatchObject(Array(2).fill({ status: 'active', fires: 0 }));
  await world.json(['send', 'a', 'Go on']);
  await expect.poll(() => world.wakes('a')).toEqual([expect.stringContaining('fire 1 of 1')]);
});

test('resume --all starts the runner for a loop that waits', async () => {
  const world = automated(makeWorld());
  await world.record('a', [{ event: 'session_start' }]);
  await world.json(['loop', 'add', 'a', 'Look', '--every', '1h']);
  await world.json(['runner', '--stop']);
  await world.json(['resume', '--all']);
  expect(world.runner()).toBeDefined();
});
