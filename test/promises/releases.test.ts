import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { endRunsAfter, STAND_IN, statuses } from '../pipeline/project';
import { daysLater } from '../support/clock';
import { sh } from '../support/recorded';
import { read, write } from '../support/world';
import { unpack } from './unpack';

/** test/fixtures/make-release.sh shows what each of these workspaces holds. The first release had no trash. */
const [FIRST, WITH_TRASH] = ['8eef6f0', 'd4ec576'];
const PRUNE = 'git branch -qD agent/b agent/large || true; git reflog expire --expire=now --all; git gc -q --prune=now';
const SOUND = 'git fsck --no-dangling --no-progress; git gc -q --prune=now';

type Unpacked = ReturnType<typeof unpack>;

/** The agent `b`, with its commit, its secret, and a file that is staged and was edited since. */
function expectWhole(world: Unpacked) {
  const worktree = world.worktree('b');
  expect(sh(world, worktree, 'git status -sb; git log --format=%s; git show :d/s | wc -l; cat .env d/s')).toMatch(
    /^## agent\/b\nAM d\/s\nTwo\nFirst\n *900\nkey\nother\n$/,
  );
  sh(world, world.project, SOUND);
}

describe.for([FIRST, WITH_TRASH])('a workspace of %s', (commit) => {
  test('shows its agents, turns, changes, tasks, goals and loops', async () => {
    const { json, run } = unpack(`${commit}/history`);
    const [status, log, diff, tasks, goal, loops] = await Promise.all([
      json(['status']),
      json(['log', 'a']),
      run(['diff', 'a', '1']),
      json(['task', 'list', '--all']),
      json(['goal', 'show', '1']),
      json(['loop', 'list', '--all']),
    ]);
    expect(status.warnings).toEqual([]);
    expect(status.agents.find(({ name }) => name === 'a')).toMatchObject({ turns: 3, cost: 0.75 });
    expect(log.turns).toMatchObject([
      { files: ['f'], undone: false },
      { files: ['f', 'new'], undone: false },
      { files: ['f'], undone: true },
    ]);
    expect(diff.stdout).toContain('-0\n+1\n');
    expect(tasks.tasks).toMatchObject([{ title: 'Write the notes', status: 'completed' }, { status: 'pending' }]);
    expect(goal).toMatchObject({ title: 'Release', tasks: [1, 2] });
    expect(loops.loops).toMatchObject([{ agent: 'a', prompt: 'Check the deploy', status: 'paused' }]);
  });

  test('has its rollbacks and its merge undone and redone, together with new ones', async () => {
    const world = unpack(`${commit}/history`);
    const { operations } = await world.json(['history', 'a']);
    expect(operations.map(({ summary, undone }) => `${summary}${undone ? ', undone' : ''}`)).toEqual([
      'undid: rolled back to turn 0',
      'undid: rolled back to the start',
      'rolled back to the start, undone',
      'rolled back to turn 0, undone',
      `merged into ${world.project}`,
      'rolled back to turn 1',
    ]);
    const filesAfter = async (command: string) => {
      await world.json([...command.split(' '), '--yes']);
      return { agent: read(world.worktree('a'), 'f').trim(), project: read(world.project, 'f').trim() };
    };
    expect(await filesAfter('redo a')).toEqual({ agent: '0', project: '1' });
    expect(await filesAfter('redo a')).toEqual({ agent: 'one', project: '1' });
    expect(world.git(world.worktree('a'), 'log', '--format=%s')).toBe('First');
    expect(await filesAfter('rollback a 2')).toEqual({ agent: '2', project: '1' });
    expect(await filesAfter('merge a')).toEqual({ agent: '2', project: '2' });
    for (let undone = 0; undone < 4; undone++) await filesAfter('undo a');
    expect(await filesAfter('undo a')).toEqual({ agent: '1', project: 'one' });
    expect(await filesAfter('redo a')).toEqual({ agent: '1', project: '1' });
    await filesAfter('undo a');
    expect(await filesAfter('undo a')).toEqual({ agent: '2', project: 'one' });
    expect(await world.refusal(['undo', 'a', '--yes'])).toMatchObject({ code: 'nothing_to_undo' });
  });

  test('has a rollback that was cut short finished, over no later edit, and then undone', async () => {
    const world = unpack(`${commit}/cut-short`);
    const worktree = world.worktree('a');
    write(worktree, { f: 'typed meanwhile\n' });
    expect((await world.json(['status'])).warnings).toEqual([expect.stringContaining('rollback of a is unfinished')]);
    await world.json(['redo', 'a', '--yes']);
    expect([read(worktree, 'f'), read(worktree, 'new')]).toEqual(['typed meanwhile\n', null]);
    expect(world.git(worktree, 'log', '--format=%s')).toBe('First');
    await world.json(['undo', 'a', '--yes']);
    expect(read(worktree, 'f')).toBe('2\n');
  });

  test('has its unfinished run of stories go on to the end, with no stage done twice', async () => {
    const world = unpack(`${commit}/run`);
    const bin = join(world.base, 'bin');
    write(bin, {
      'script.json': '{}',
      pi: `#!/bin/sh\nexec "${process.execPath}" "${STAND_IN}" "${bin}/script.json" "$@"`,
    });
    chmodSync(join(bin, 'pi'), 0o755);
    world.env.PATH = `${bin}:${world.env.PATH}`;
    endRunsAfter(world);
    expect(statuses(await world.json(['goal', 'resume', '1', '--wait']))).toEqual({ A: 'passed 1', B: 'passed 1' });
    expect(readdirSync(join(world.workspace, 'agents'))).toHaveLength(8);
    expect(readdirSync(join(world.workspace, 'worktrees')).filter((name) => name.startsWith('goal'))).toHaveLength(1);
    expect(world.git(world.project, 'show', 'agent-loop/1:src/B')).toBe('ok');
  });
});

test.for([
  [FIRST, 'this build'],
  [WITH_TRASH, 'itself'],
  [WITH_TRASH, 'itself, before a git gc'],
])('an agent of %s that was removed by %s comes back whole after weeks', async ([commit, remover]) => {
  const world = unpack(`${commit}/history`);
  if (remover === 'this build') await world.json(['rm', 'b', '--force', '--yes']);
  if (remover.endsWith('gc')) sh(world, world.project, PRUNE);
  expect((await world.json(['gc', '--yes'], daysLater(30))).warnings).toEqual([]);
  sh(world, world.project, PRUNE);
  await world.json(['undo', 'b', '--yes'], daysLater(60));
  expectWhole(world);
  await world.json(['rollback', 'b', 'start', '--yes']);
  expect(existsSync(join(world.worktree('b'), 'd'))).toBe(false);
});

test(`what a removal by ${WITH_TRASH} did not keep is named, and breaks none of the user's git commands`, async () => {
  const world = unpack(`${WITH_TRASH}/history`);
  sh(world, world.project, PRUNE);
  expect((await world.json(['undo', 'large', '--yes'])).warnings).toEqual([expect.stringContaining('staged for d/s')]);
  sh(world, world.project, SOUND);
});

test(`a removal by ${WITH_TRASH} that was cut short is finished, and can be undone`, async () => {
  const world = unpack(`${WITH_TRASH}/cut-short`);
  const { stdout, stderr } = await world.run(['undo', 'b', '--yes']);
  expect(stdout + stderr).toContain('Finished the interrupted removal of b first.');
  expectWhole(world);
});
