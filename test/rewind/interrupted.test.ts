import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { interceptGit, recordedAgent } from '../support/recorded';
import { makeWorld, read, write } from '../support/world';

test('an edit made between the kill and the next command is saved before the rollback is finished', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo one > file');
  await agent.turn('echo two > file');
  await world.run(['rollback', 'a', '0', '--yes'], {
    env: interceptGit(world, '[ "$9" = checkout-index ] && kill -9 $PPID && exit'),
  });
  write(agent.cwd, { file: 'typed meanwhile\n' });
  await world.json(['status']);
  expect(read(agent.cwd, 'file')).toBe('one\n');
  expect(world.git(agent.cwd, 'show', 'HEAD~:file')).toBe('typed meanwhile');
});

test('of two actions on one agent, one wins and the other is told', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo one > file');
  const [inside, go] = ['inside', 'go'].map((name) => join(world.base, name));
  const env = interceptGit(
    world,
    `[ "$9" = commit-tree ] && touch ${inside} && until [ -e ${go} ]; do sleep 0.02; done`,
  );
  const winner = world.json(['rollback', 'a', 'start', '--yes'], { env });
  await expect.poll(() => existsSync(inside)).toBe(true);
  const losers = await Promise.all([world.refusal(['rollback', 'a', '0', '--yes']), world.refusal(['stop', 'a'])]);
  expect(losers).toMatchObject([{ code: 'busy' }, { code: 'busy' }]);
  write(world.base, { go: '' });
  await winner;
  expect(read(agent.cwd, 'file')).toBe(null);
});
