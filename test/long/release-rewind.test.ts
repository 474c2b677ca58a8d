import { expect, test } from 'vitest';
import { interceptGit, sh } from '../support/recorded';
import { releaseIn } from '../support/release';
import { listing, makeWorld, read, write } from '../support/world';

/** An agent with a worktree and three turns, all recorded by the release. */
async function setUp() {
  const world = makeWorld();
  const [release, project] = [releaseIn(world), world.repo({ f: 'one\n' })];
  await release.record('source', [], '--target', project);
  const [worktree] = (await release.json(['branch', 'source', 'a'])).targets;
  const states = [];
  for (const command of ['echo 0 > f; git commit -qam Zero', 'echo 1 > f; echo n > new', 'echo 2 > f']) {
    await release.record('a', [{ event: 'turn_start' }]);
    sh(world, worktree, command);
    await release.record('a', [{ event: 'turn_end' }]);
    states.push(listing(worktree));
  }
  return { world, release, project, worktree, states };
}

test("the release's checkpoints can be rolled back to and merged, and its stacks are history", async () => {
  const { world, release, project, worktree, states } = await setUp();
  for (const words of ['rollback a 1', 'merge a', 'rollback a 0', 'rollback a start', 'undo a', 'undo a']) {
    await release.json([...words.split(' '), '--yes']);
  }
  const { operations } = await world.json(['history']);
  expect(operations.map(({ summary, undone }) => `${summary}${undone ? ', undone' : ''}`)).toEqual([
    'undid: rolled back to turn 0',
    'undid: rolled back to the start',
    'rolled back to the start, undone',
    'rolled back to turn 0, undone',
    `merged into ${project}`,
    'rolled back to turn 1',
  ]);
  const step = async (...words: string[]) => {
    await world.json([...words, '--yes']);
    return [listing(worktree), listing(project)];
  };
  const first = { f: '644 one\n' };
  expect(await step('redo', 'a')).toEqual([states[0], states[1]]);
  expect(await step('redo', 'a')).toEqual([first, states[1]]);
  expect(world.git(worktree, 'log', '--format=%s %D')).toBe('First HEAD -> agent/a, main');
  expect(await step('rollback', 'a', '2')).toEqual([states[2], states[1]]);
  expect(await step('merge', 'a')).toEqual([states[2], states[2]]);
  for (let undone = 0; undone < 5; undone++) await step('undo', 'a');
  expect(await step('undo', 'a')).toEqual([states[2], first]);
  expect(await world.refusal(['undo', 'a', '--yes'])).toMatchObject({ code: 'nothing_to_undo' });
});

test('a rollback that the release left unfinished is finished, over no later edit', async () => {
  const { world, release, worktree } = await setUp();
  const env = interceptGit(world, '[ "$9" = checkout-index ] && kill -9 $PPID && exit');
  await world.exec([process.execPath, release.cli, 'rollback', 'a', 'start', '--yes'], { env });
  write(worktree, { f: 'typed meanwhile\n' });
  expect((await world.json(['status'])).warnings).toEqual([expect.stringContaining('rollback of a is unfinished')]);
  await world.json(['redo', 'a', '--yes']);
  expect([listing(worktree), world.git(worktree, 'log', '--format=%s')]).toEqual([
    { f: '644 typed meanwhile\n' },
    'First',
  ]);
  await world.json(['undo', 'a', '--yes']);
  expect(read(worktree, 'f')).toBe('2\n');
});
