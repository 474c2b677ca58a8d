import { join } from 'node:path';
import { expect, test } from 'vitest';
import { followHint, recordedAgent } from '../support/recorded';
import { write } from '../support/world';
import { withAgent } from './support';

test('an agent in whose worktree another works is not removed, unless both go', async () => {
  const { world, agent } = await withAgent();
  await agent.turn('echo two > a.txt');
  await world.json(['merge', 'a', '--yes']);
  await recordedAgent(world, 'guest', agent.cwd);
  const inUse = { code: 'in_use', message: expect.stringContaining('guest works in') };
  for (const words of [['a', '--force'], ['a', '--purge'], ['--merged']])
    expect(await world.refusal(['rm', ...words, '--yes'])).toMatchObject(inUse);
  expect((await followHint(world, await world.refusal(['rm', 'a', '--yes']))).agents).toEqual(['guest', 'a']);
});

test('nor is one into whose worktree another lands, which goes first if both go', async () => {
  const { world, agent } = await withAgent();
  await recordedAgent(world, 'guest', agent.cwd);
  const { targets } = await world.json(['branch', 'guest', 'child']);
  await world.json(['rm', 'guest', '--yes']);
  write(targets[0], { 'a.txt': 'two\n' });
  for (const name of ['child', 'a']) await world.json(['merge', name, '--yes']);
  expect((await world.refusal(['rm', 'a', '--yes'])).message).toContain('child lands into');
  expect((await world.json(['rm', 'a', 'child', '--yes'])).agents).toEqual(['child', 'a']);
  expect((await world.json(['undo', 'child', '--yes'])).warnings).toEqual([expect.stringContaining('which is gone')]);
});

test('an agent of another workspace counts too', async () => {
  const { world, agent } = await withAgent();
  await world.record('guest', [], '--target', agent.cwd, '--workspace', join(world.base, 'other'));
  expect((await world.refusal(['rm', 'a', '--yes'])).message).toContain('guest of the workspace');
});
