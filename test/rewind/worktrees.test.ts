import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeQuickWorld } from '../support/in-process';
import { actionsOf, ownedAgent, recordedAgent, sh } from '../support/recorded';
import { listing, read, write } from '../support/world';

test("an owned worktree goes back whole, with the agent's commits and what it had staged", async () => {
  const world = makeQuickWorld();
  const agent = await ownedAgent(world, 'a', world.repo());
  const git = (...args: string[]) => world.git(agent.cwd, ...args);
  const first = git('rev-parse', 'HEAD');
  await agent.turn('echo two > a.txt; git commit -qam Second; echo staged > s; git add s; echo unstaged > s');
  const state = () => [
    git('rev-parse', 'HEAD'),
    git('branch', '--show-current'),
    git('status', '--porcelain'),
    git('show', ':s'),
  ];
  const before = state();
  await agent.rollback('start');
  expect([git('rev-parse', 'agent/a'), git('status', '--porcelain')]).toEqual([first, '']);
  sh(world, agent.cwd, 'git reflog expire --expire=now --all; git gc -q --prune=now');
  await agent.undo();
  expect(state()).toEqual(before);
});

test("a branch has that turn's files and history, and outlives its source", async () => {
  const world = makeQuickWorld();
  const source = await ownedAgent(world, 'a', world.repo());
  await source.turn(`echo two > a.txt; git commit -qam Second; echo loose > loose; echo n > ${world.dir('a')}/log.md`);
  const atZero = listing(source.cwd);
  await source.turn('echo three > a.txt');
  await source.begin();
  const made = await world.json(['branch', 'a', 'b', '--turn', '0']);
  expect(made).toMatchObject({ name: 'b', turns: 1, conversation: false });
  const [worktree] = made.targets;
  expect([listing(worktree), read(world.dir('b'), 'log.md')]).toEqual([atZero, 'n\n']);
  expect(world.git(worktree, 'log', '-1', '--format=%s %D')).toContain('Second HEAD -> agent/b');
  expect(read(source.cwd, 'a.txt')).toBe('three\n');
  expect((await world.run(['log', 'a'])).stdout).toContain('b branched here');
  expect(await world.refusal(['branch', 'a', 'b'])).toMatchObject({ code: 'name_taken' });

  const compared = await world.json(['compare', 'a', 'b']);
  expect(compared.files.map(({ path }) => path)).toEqual(['a.txt']);
  expect(compared.patch).toContain('-three\n+two');

  await world.json(['rm', 'a', '--force', '--yes']);
  const branch = await recordedAgent(world, 'b', worktree);
  await branch.turn('echo four > a.txt');
  expect((await branch.turns()).map(({ turn }) => turn)).toEqual([0, 1]);
  await branch.rollback('start');
  expect([listing(worktree), world.git(worktree, 'status', '-sb')]).toEqual([{ 'a.txt': '644 one\n' }, '## agent/b']);
  world.git(world.dir('b'), 'fsck', '--strict');
});

test('a branch in place keeps the old git branches where they were', async () => {
  const world = makeQuickWorld();
  const agent = await ownedAgent(world, 'a', world.repo());
  await agent.turn('echo two > a.txt');
  await agent.turn('echo three > a.txt; git commit -qam Third');
  await world.json(['branch', 'a', 'retry', '--in-place', '--turn', '0', '--yes']);
  await agent.turn('echo four > b.txt');
  expect(read(agent.cwd, 'a.txt')).toBe('two\n');
  expect(world.git(agent.cwd, 'branch', '--show-current')).toBe('agent/retry');
  expect(world.git(agent.cwd, 'show', 'agent/a:a.txt')).toBe('three');
  expect(world.git(world.dir('a'), 'branch', '--show-current')).toBe('retry');
  expect(agent.subjects().join()).not.toContain('turn-1');
  expect(world.git(world.dir('a'), 'log', '--format=%s', 'main')).toContain('turn-1');
});

test("merge applies committed and uncommitted work beside the user's, and undo takes back that alone", async () => {
  const world = makeQuickWorld();
  const project = world.repo({ long: '1\n2\n3\n4\n5\n6\n7\n', gone: 'g\n' });
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn("printf 'A\\n2\\n3\\n4\\n5\\n6\\n7\\n' > long; git commit -qam A; rm gone");
  write(agent.cwd, { fresh: 'after the last turn\n' });
  write(project, { long: '1\n2\n3\n4\n5\n6\nU\n' });
  expect(actionsOf(await world.json(['merge', 'a', '--yes']))).toEqual({
    fresh: 'add',
    gone: 'delete',
    long: 'change',
  });
  expect(read(project, 'long')).toBe('A\n2\n3\n4\n5\n6\nU\n');
  expect(world.git(project, 'status', '--porcelain')).toBe(' D gone\n M long\n?? fresh');

  write(project, { mine: 'm\n' });
  await agent.undo();
  expect(listing(project)).toEqual({ long: '644 1\n2\n3\n4\n5\n6\nU\n', gone: '644 g\n', mine: '644 m\n' });
  await agent.redo();
  write(project, { fresh: 'edited over\n' });
  expect((await world.refusal(['undo', 'a', '--yes'])).message).toContain('fresh');
  sh(world, project, 'echo "after the last turn" > fresh; git add -A; git commit -qm Merged');
  expect(await world.refusal(['undo', 'a', '--yes'])).toMatchObject({ code: 'conflict' });
  expect(world.git(project, 'status', '--porcelain')).toBe('');
});

test('a merge in conflict changes nothing, and rm keeps unmerged work unless forced', async () => {
  const world = makeQuickWorld();
  const project = world.repo({ 'a.txt': 'one\n', '.gitignore': '.env\n' });
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn('echo agent > a.txt; echo new > b.txt; echo key > .env');
  write(project, { 'a.txt': 'user\n' });
  const before = listing(project);
  const refusal = await world.refusal(['merge', 'a', '--yes']);
  expect([refusal.message, refusal.hint]).toEqual([
    expect.stringContaining('a.txt'),
    expect.stringContaining('git merge agent/a'),
  ]);
  expect(listing(project)).toEqual(before);
  expect(await world.refusal(['merge', 'a-source', '--yes'])).toMatchObject({ code: 'nothing_to_merge' });
  expect(await world.refusal(['rm', 'a', '--yes'])).toMatchObject({ code: 'unmerged' });

  await world.json(['merge', 'a', '--yes', '--force']);
  expect((await world.json(['rm', 'a', '--dry-run'])).plan.files).toMatchObject([
    { path: '.env', action: 'keep', note: 'ignored by git' },
  ]);
  await world.json(['rm', 'a', '--yes']);
  expect([world.dir('a'), agent.cwd].map(existsSync)).toEqual([false, false]);
  expect(world.git(project, 'branch', '--list', 'agent/*') + world.git(project, 'worktree', 'prune', '-nv')).toBe('');
  expect(Object.keys(JSON.parse(read(world.workspace, 'manifest.json')).agents)).toEqual(['a-source']);
  expect(readdirSync(join(world.workspace, 'target-patches'))).toEqual([]);
});

test('bisect finds the turn in a prepared scratch copy, and refuses when the start fails', async () => {
  const world = makeQuickWorld();
  const project = world.repo({ n: '0\n', '.gitignore': 'ready\n' });
  const agent = await recordedAgent(world, 'a', project);
  for (const n of [1, 2, 3, 4]) await agent.turn(`echo ${n} > n`);
  world.configure({ setup: 'touch ready' });
  const before = listing(project, /^$/);
  const bisect = (line: string) => ['bisect', 'a', '--', 'sh', '-c', line];
  expect(
    await world.json(bisect('test -f ready && test ! -f junk && touch junk && git status && test $(cat n) -lt 3')),
  ).toMatchObject({ turn: 2 });
  expect(await world.json(bisect('true'))).toEqual({ turn: null });
  expect(await world.refusal(bisect('false'))).toMatchObject({ code: 'fails_at_start' });
  expect(listing(project, /^$/)).toEqual(before);
});

test('gc says what it drops, frees the disk, and keeps what undo and a branch need', async () => {
  const world = makeQuickWorld();
  const agent = await ownedAgent(world, 'a', world.repo());
  const noise = 'head -c 300000 /dev/urandom > blob';
  for (let turn = 0; turn < 3; turn++) await agent.turn(noise);
  const atTwo = listing(agent.cwd);
  await agent.rollback(1);
  const atOne = listing(agent.cwd);
  const { targets } = await world.json(['branch', 'a', 'b']);
  for (let turn = 0; turn < 3; turn++) await agent.turn(noise);

  expect((await world.json(['gc', 'a', '--keep', '1', '--dry-run'])).agents).toMatchObject([
    { drops: [0, 1, 2, 3, 4] },
  ]);
  const { bytes, bytesBefore } = await world.json(['gc', 'a', '--keep', '1', '--yes']);
  expect(bytes).toBeLessThan(bytesBefore / 2);
  expect((await world.refusal(['rollback', 'a', '3', '--yes'])).message).toContain('gc dropped it');
  await agent.undo();
  expect(listing(agent.cwd)).toEqual(atTwo);
  await agent.rollback('start');
  await world.json(['rollback', 'b', '0', '--yes']);
  await world.json(['rollback', 'b', '1', '--yes']);
  expect(listing(targets[0])).toEqual(atOne);
});
