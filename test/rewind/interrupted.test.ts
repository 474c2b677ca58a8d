import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { interceptGit, ownedAgent, recordedAgent } from '../support/recorded';
import { listing, makeWorld, read, write } from '../support/world';

/** Before these git commands nothing has been written that a kill could leave half done. */
const READING = 'ls-files|diff-files|diff-tree|diff-index|ls-tree|rev-parse|rev-list';

test('a rollback that is killed at each of its steps is whole or absent after the next command', async () => {
  const world = makeWorld();
  const agent = await ownedAgent(world, 'a', world.repo({ 'a.txt': 'one\n', gone: 'g\n' }));
  const state = () => [listing(agent.cwd), listing(world.dir('a')), world.git(agent.cwd, 'rev-parse', 'HEAD')];
  const start = state();
  await agent.turn(
    `echo two > a.txt; git rm -q gone; git commit -qam Two; echo n > new; echo n > ${world.dir('a')}/note`,
  );
  const end = state();
  const outcomes = new Set();
  for (let step = 1; ; step++) {
    const counter = join(world.base, `steps-${step}`);
    const env = interceptGit(
      world,
      `case "$9" in ${READING}) ;; *) echo >> ${counter}; [ $(wc -l < ${counter}) = ${step} ] && kill -9 $PPID;; esac`,
    );
    if ((await world.run(['rollback', 'a', 'start', '--yes'], { env })).code === 0) break;
    const [{ undone }] = await agent.turns();
    expect(state(), `step ${step}`).toEqual(undone ? start : end);
    outcomes.add(undone);
    if (undone) await agent.undo();
  }
  expect(outcomes).toEqual(new Set([false, true]));
  expect(state()).toEqual(start);
  await agent.undo();
  expect(state()).toEqual(end);
  expect(readdirSync(join(world.workspace, '.restoring'))).toEqual([]);
});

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
