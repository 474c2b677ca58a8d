import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentAmongNestedRepos, interceptGit, ownedAgent } from '../support/recorded';
import { CLI, listing, makeWorld, read, write } from '../support/world';

/** Before these git commands nothing has been written that a kill could leave half done. */
const READING = 'ls-files|diff-files|diff-tree|diff-index|ls-tree|rev-parse|rev-list|log|for-each-ref|cat-file';

test('a rollback that is killed at each of its steps is whole or absent after the next change', async () => {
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
      `case $verb in ${READING}) ;; *) echo >> ${counter}; [ $(wc -l < ${counter}) = ${step} ] && kill -9 $PPID;; esac`,
    );
    if ((await world.run(['rollback', 'a', 'start', '--yes'], { env })).code === 0) break;
    await world.json(['checkpoint', 'a-source']);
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

test('a checkpoint that is killed at a git call harms no nested repo, and the next one restores', async () => {
  const world = makeWorld();
  const agent = await agentAmongNestedRepos(world);
  const repo = agent.cwd;
  const nested = () => ['.git', 'clone', 'sub', 'unborn'].map((name) => listing(join(repo, name), /^$/));
  const before = nested();
  let call = 1;
  for (; ; call++) {
    write(repo, { 'a.txt': `call ${call}\n` });
    const pidFile = join(world.base, `pid-${call}`);
    const env = interceptGit(world, `[ $n -ge ${call} ] && kill -9 $(cat ${pidFile})`);
    const argv = ['sh', '-c', `echo $$ > ${pidFile}; exec "$@"`, 'sh', process.execPath, CLI, 'record', 'a'];
    if ((await world.exec(argv, { input: '{"event":"turn_end"}', env })).code !== null) break;
  }
  expect(call).toBeGreaterThan(3);
  await agent.turn('echo last > a.txt');
  const last = (await agent.turns()).at(-1).turn;
  await agent.rollback('start', '--force');
  expect(read(repo, 'a.txt')).not.toBe('last\n');
  await agent.rollback(last, '--force');
  expect(read(repo, 'a.txt')).toBe('last\n');
  expect(nested()).toEqual(before);
});
