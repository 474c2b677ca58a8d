import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { daysLater } from '../support/clock';
import { makeQuickWorld } from '../support/in-process';
import { followHint, interceptGit, ownedAgent, recordedAgent, sh } from '../support/recorded';
import { listing, read, write } from '../support/world';

test('a manual checkpoint has an id, which whatever takes a turn takes', async () => {
  const world = makeQuickWorld();
  const agent = await ownedAgent(world, 'a', world.repo());
  await agent.turn('echo two > a.txt');
  write(agent.cwd, { hand: 'made\n' });
  const { id } = await world.json(['checkpoint', 'a']);
  await agent.turn('rm hand; echo three > a.txt');
  expect((await world.json(['diff', 'a', id])).files).toMatchObject([{ path: 'hand' }]);
  expect(read((await world.json(['branch', 'a', 'b', '--turn', id])).targets[0], 'hand')).toBe('made\n');
  await agent.rollback(id);
  expect(listing(agent.cwd)).toEqual({ 'a.txt': '644 two\n', hand: '644 made\n' });

  const { checkpoints } = await world.json(['log', 'a']);
  expect(checkpoints).toContainEqual({ id, kind: 'manual', turn: 0, ts: expect.any(Number) });
  const safety = checkpoints.find(({ kind }) => kind === 'safety').id;
  expect((await world.run(['log', 'a'])).stdout).toContain(`what it replaced is ${safety}`);
  await agent.rollback(safety);
  expect(listing(agent.cwd)).toEqual({ 'a.txt': '644 three\n' });
  expect(await world.refusal(['rollback', 'a', 'c999', '--yes'])).toMatchObject({ code: 'unknown_turn' });
});

test('a committed merge does not bar the undo of an earlier rollback, which leaves later work', async () => {
  const world = makeQuickWorld();
  const project = world.repo();
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn('echo 0 > zero');
  await agent.turn('echo 1 > one');
  await agent.rollback(0);
  await agent.turn('echo 2 > two');
  await world.json(['merge', 'a', '--yes']);
  sh(world, project, 'git add -A; git commit -qm Merged');
  await followHint(world, await world.refusal(['undo', 'a', '--yes']));
  expect(Object.keys(listing(agent.cwd))).toEqual(['a.txt', 'one', 'two', 'zero']);
  const { operations } = await world.json(['history', 'a']);
  expect(operations.map(({ kind, undone }) => `${kind} ${undone}`)).toEqual([
    'undo false',
    'merge false',
    'rollback true',
  ]);
  expect(Object.keys(operations[0])).toEqual(['id', 'ts', 'kind', 'agent', 'summary', 'undone']);

  const undoRollback = ['undo', 'a', '--op', operations[2].id, '--yes'];
  await followHint(world, await world.refusal(undoRollback));
  expect(Object.keys(listing(agent.cwd))).toEqual(['a.txt', 'two', 'zero']);
  await agent.turn('echo other > one');
  expect(await world.refusal(undoRollback)).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('one'),
  });
  expect(await world.refusal(['undo', 'a', '--op', 'nothing', '--yes'])).toMatchObject({ code: 'unknown_operation' });
});

test("one merge is taken back from under another's in the same file", async () => {
  const world = makeQuickWorld();
  const project = world.repo({ f: '1\n2\n3\n4\n5\n' });
  const [a, b] = [await ownedAgent(world, 'a', project), await ownedAgent(world, 'b', project)];
  write(a.cwd, { f: 'A\n2\n3\n4\n5\n' });
  write(b.cwd, { f: '1\n2\n3\n4\nB\n' });
  const { operation } = await world.json(['merge', 'a', '--yes']);
  await world.json(['merge', 'b', '--yes']);
  await world.json(['undo', 'a', '--op', operation, '--yes']);
  expect(read(project, 'f')).toBe('1\n2\n3\n4\nB\n');

  await world.json(['rm', '--merged', '--yes']);
  expect(readdirSync(join(world.workspace, 'agents'))).toEqual(['a', 'a-source', 'b-source']);
  expect(await world.refusal(['rm', 'b-source', 'a', '--yes'])).toMatchObject({ code: 'unmerged' });
  expect((await world.json(['rm', 'a-source', 'b-source', '--yes'])).agents).toEqual(['a-source', 'b-source']);
});

test('a removed agent comes back whole, with its ignored files, its index and its commits', async () => {
  const world = makeQuickWorld();
  const project = world.repo({ 'a.txt': 'one\n', '.gitignore': '.env\n' });
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn('echo two > a.txt; git commit -qam Second; echo key > .env');
  sh(world, agent.cwd, 'echo staged > s; git add s; echo unstaged > s');
  const state = () => [listing(agent.cwd), sh(world, agent.cwd, 'git status -sb; git log --format=%H; git show :s')];
  const before = state();
  expect((await world.json(['rm', 'a', '--force', '--yes'])).keptBranches).toEqual(['agent/a']);
  expect([existsSync(agent.cwd), world.git(project, 'worktree', 'list').split('\n').length]).toEqual([false, 1]);
  sh(world, project, 'git branch -qD agent/a; git reflog expire --expire=now --all; git gc -q --prune=now');

  await agent.undo();
  expect(state()).toEqual(before);
  expect(readdirSync(join(world.workspace, 'target-patches'))).toEqual(['a@turn-0.patch']);
  await agent.redo();
  await world.json(['undo', 'a', '--yes'], daysLater(8));
  expect(state()).toEqual(before);
  expect(readdirSync(join(world.workspace, 'worktrees', '.trash'))).toEqual([]);
});

test('the name is free at once, and the old agent comes back under another, with its conversation', async () => {
  const world = makeQuickWorld();
  const project = world.repo();
  const spawn = async (prompt: string) => {
    const { targets } = await world.json([
      'spawn',
      'a',
      prompt,
      '--harness',
      'demo',
      '--headless',
      '--target',
      project,
    ]);
    await world.json(['wait', 'a']);
    return targets[0];
  };
  await spawn('The old task');
  await world.json(['rollback', 'a', '1', '--yes']);
  await world.json(['rm', 'a', '--force', '--yes']);
  const worktree = await spawn('The new task');
  const before = listing(worktree);
  expect(await followHint(world, await world.refusal(['undo', 'a', '--yes']))).toMatchObject({ agent: 'a-2' });

  const [old] = (await world.agent('a-2')).targets;
  expect([read(old, 'notes/turn-0.md'), world.git(old, 'branch', '--show-current')]).toEqual([
    expect.stringContaining('The old task'),
    'agent/a-2',
  ]);
  expect(
    await world.json(['undo', 'a-2', '--op', (await world.json(['history', 'a-2'])).operations[2].id, '--yes']),
  ).toMatchObject({
    conversation: true,
  });
  await world.json(['send', 'a-2', 'Go on']);
  await world.json(['wait', 'a-2']);
  expect([read(old, 'notes/turn-4.md'), listing(worktree)]).toEqual([expect.stringContaining('Go on'), before]);
  expect(world.git(worktree, 'branch', '--show-current')).toBe('agent/a');
});

test('a killed removal is finished by the next change, and --purge is for good', async () => {
  const world = makeQuickWorld();
  const agent = await ownedAgent(world, 'a', world.repo());
  await recordedAgent(world, 'b');
  const env = interceptGit(world, `[ -e ${world.dir('a')} ] || kill -9 $PPID`);
  await world.run(['rm', 'a', '--yes'], { env });
  expect((await world.json(['status'])).warnings).toEqual([expect.stringContaining('unfinished')]);
  expect((await agent.undo()).message).toMatch(/Finished the interrupted removal of a.*Brought a back/s);
  expect(world.git(agent.cwd, 'status', '-sb')).toBe('## agent/a');

  await world.json(['rm', 'b', '--yes']);
  await world.json(['rm', 'a', '--purge', '--yes']);
  expect(await world.refusal(['rm', '--purge'])).toMatchObject({ code: 'needs_confirmation' });
  expect((await world.json(['rm', '--purge', '--yes'])).purged).toEqual(['b']);
  for (const name of ['a', 'b']) expect(await world.refusal(['undo', name, '--yes'])).toMatchObject({ code: 'purged' });
  expect(await world.refusal(['rm', '--yes'])).toMatchObject({ exit: 2 });
});
