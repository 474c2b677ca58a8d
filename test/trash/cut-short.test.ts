import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { daysLater } from '../support/clock';
import { recordedAgent, sh } from '../support/recorded';
import { listing, read, write } from '../support/world';
import { withAgent } from './support';

/** With these options, the command dies just before it deletes or renames such a path for the `count`th time. */
function killedAt(paths: string, count = 1, days = 0) {
  const { env } = daysLater(days);
  const preload = JSON.stringify(join(import.meta.dirname, 'killed-at.cjs'));
  return {
    env: { ...env, NODE_OPTIONS: `${env.NODE_OPTIONS} --require ${preload}`, KILL_ON: paths, KILL_AT: String(count) },
  };
}

const leftIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => !name.endsWith('.lock')) : [];

test.for([
  ['an agent, in its folder', '/.removed-', 3],
  ['an agent, in its worktree', 'worktrees/a/', 2],
  ['an agent, at its git folder', '.git/worktrees/a', 1],
  ['the trash, in a worktree', 'worktrees/.trash/.*/', 2],
  ['the trash, in a record', '.purging/agent/', 5],
] as const)('a purge of %s that is killed is finished by the next command', async ([what, paths, count]) => {
  const { world, agent, inProject, remove, unrelated } = await withAgent();
  await agent.turn('echo two > a.txt');
  if (what.startsWith('the trash')) await remove();
  expect((await world.run(['rm', 'a', '--purge', '--force', '--yes'], killedAt(paths, count))).code).toBeNull();
  expect((await unrelated()).message).toContain('Finished the interrupted purge');
  const folders = ['agents', '.trash', 'worktrees/.trash', 'worktrees/a', 'target-patches'];
  expect(folders.flatMap((folder) => leftIn(join(world.workspace, folder)))).toEqual(['a-source']);
  expect(inProject('git branch; git worktree list | wc -l').replace(/\s+/g, ' ')).toBe('* main 1 ');
  expect(await world.refusal(['undo', 'a', '--yes'])).toMatchObject({ code: 'purged' });
});

test('what a killed purge of an older release left is deleted, with its worktree', async () => {
  const { world, agent, unrelated } = await withAgent();
  renameSync(world.dir('a'), world.dir('.removed-4242'));
  await unrelated();
  expect(readdirSync(join(world.workspace, 'agents'))).toEqual(['a-source']);
  expect(existsSync(agent.cwd)).toBe(false);
});

test('an undo that is killed ends under other names, if its own were taken meanwhile', async () => {
  const { world, agent, inProject, inWorktree, remove, unrelated } = await withAgent();
  inWorktree('echo two > a.txt; git commit -qam Two; echo key > .env');
  const before = listing(agent.cwd);
  await remove();
  expect((await world.run(['undo', 'a', '--yes'], killedAt('agents/a$'))).code).toBeNull();
  write(world.dir('a'), { 'plan.md': 'For a new agent' });
  inProject(`git worktree add -q ${agent.cwd} agent/a`);

  expect((await unrelated()).message).toContain('return of a first, as a-2');
  const [worktree] = (await world.agent('a-2')).targets;
  expect(listing(worktree)).toEqual(before);
  expect(world.git(worktree, 'status', '-sb')).toBe('## agent/a-2');
  expect(inWorktree('git status -sb')).toBe('## agent/a\n');
  expect((await world.json(['status'])).warnings).toEqual([]);
});

test.for([1, 2, 4, 6, 8, 10, 12])('slimming and undo that are killed at step %i lose nothing', async (count) => {
  const { world, agent, inWorktree, remove } = await withAgent({ 'd/b': 'b', 'd/c': 'c' });
  inWorktree('echo key > .env; echo staged > s; git add s; echo other > s');
  const state = () => [listing(agent.cwd), inWorktree('git status -sb; git show :s')];
  const before = state();
  await remove();
  await world.run(['checkpoint', 'a-source'], killedAt('/.trash/', count, 8));
  await world.run(['undo', 'a', '--yes'], killedAt('/.trash/', count));
  await world.run(['undo', 'a', '--yes']);
  expect(state()).toEqual(before);
});

test('a damaged item is in the way of nothing, and can be purged', async () => {
  const { world, remove, unrelated, item } = await withAgent();
  await remove();
  write(item(), { 'item.json': '{' });
  await recordedAgent(world, 'b');
  await world.json(['rm', 'b', '--yes']);
  expect((await unrelated(8)).message).not.toContain('trash');
  await world.json(['gc', '--yes']);
  await world.json(['undo', 'b', '--yes']);
  expect(await world.refusal(['undo', 'a', '--yes'])).toMatchObject({ code: 'corrupt_file' });
  await world.json(['rm', '--purge', '--yes']);
  expect(['.trash', 'worktrees/.trash'].flatMap((folder) => leftIn(join(world.workspace, folder)))).toEqual([]);
});

test('an item of a newer version is refused, and left as it is', async () => {
  const { world, remove, unrelated, item, heldFiles } = await withAgent();
  await remove();
  sh(world, item(), `sed -i.old 's/"version":2/"version":3/' item.json`);
  const before = [read(item(), 'item.json'), heldFiles()];
  await unrelated(8);
  await world.json(['gc', '--yes']);
  for (const args of [
    ['undo', 'a'],
    ['rm', '--purge'],
  ])
    expect(await world.refusal([...args, '--yes'])).toMatchObject({ code: 'newer_format' });
  expect([read(item(), 'item.json'), heldFiles()]).toEqual(before);
});
