import { mkdirSync, renameSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownedAgent, recordedAgent, sh } from '../support/recorded';
import { CLI, makeWorld, read, type World, write } from '../support/world';

const QUICK = ['--harness', 'demo', '--headless', '--', '--pace', '0'];

/** Without the harnesses on the PATH, doctor has only the workspace to find fault with. */
async function problems(world: World, cwd: string) {
  const { checks } = JSON.parse((await world.run(['doctor', '--json'], { cwd })).stdout);
  return checks.filter(({ ok, check }) => !ok && ['moved', 'workspace'].includes(check));
}

async function followHint(world: World, cwd: string, hint: string) {
  const line = /`mission-control (.+?)`/.exec(hint)[1];
  await world.exec(['sh', '-c', `"${process.execPath}" "${CLI}" ${line}`], { cwd });
  expect(await problems(world, cwd)).toEqual([]);
}

test('a repo that was moved gets its own workspace back, and its agents go on', async () => {
  const world = makeWorld({ PI_WORKSPACE_ROOT: '' });
  const [old, cwd] = [world.repo(), join(world.base, 'deeper/renamed')];
  const { targets } = await world.json(['spawn', 'a', 'Take notes', ...QUICK], { cwd: old });
  await world.json(['wait', 'a'], { cwd: old });
  mkdirSync(join(world.base, 'deeper'));
  renameSync(old, cwd);
  expect((await world.refusal(['log', 'a'], { cwd })).hint).toContain('doctor --fix');

  const [found] = await problems(world, cwd);
  expect(found.message).toBe(`The repo was moved from ${old} to ${cwd}.`);
  await followHint(world, cwd, found.hint);
  await world.json(['send', 'a', 'More'], { cwd });
  expect((await world.json(['wait', 'a'], { cwd })).agents).toMatchObject([
    { status: 'done', turns: 8, targets, recordingError: null },
  ]);
  await world.json(['merge', 'a', '--yes'], { cwd });
  expect(read(cwd, 'notes/turn-0.md')).not.toBeNull();
});

test('a workspace that was moved keeps its worktrees, their submodules, its trash and its conversations', async () => {
  const world = makeWorld();
  const [repo, library] = [world.repo(), world.repo({ 'lib.txt': 'l\n' }, 'library')];
  sh(world, repo, `git -c protocol.file.allow=always submodule -q add ${library} sub; git commit -qm sub`);
  await world.json(['spawn', 'a', 'Take notes', '--target', repo, ...QUICK]);
  await world.json(['wait', 'a']);
  await world.json(['branch', 'a', 'b']);
  await world.json(['rm', 'b', '--yes', '--force']);
  // As a container of its own would.
  const { port } = await world.agent('a');
  const database = createServer().listen(port + 1, '127.0.0.1');
  world.onCleanup(() => database.close());
  const moved = join(world.base, 'elsewhere');
  renameSync(world.workspace, moved);
  world.env.PI_WORKSPACE_ROOT = moved;

  await followHint(world, world.base, (await problems(world, world.base))[0].hint);
  await world.json(['undo', 'b', '--yes']);
  for (const name of ['a', 'b']) {
    expect(world.git(join(moved, 'worktrees', name), 'status', '-sb')).toBe(`## agent/${name}\n?? notes/`);
    await world.json(['send', name, 'More']);
    expect((await world.json(['wait', name])).agents).toMatchObject([{ status: 'done', turns: 8 }]);
  }
  expect((await world.agent('a')).port).toBe(port);
  expect(await world.json(['rollback', 'a', '1', '--yes'])).toMatchObject({ conversation: true });
  expect(world.git(repo, 'worktree', 'list')).not.toContain('prunable');
});

test('a repo that cannot be found is mended from inside, with its shared agents and an earlier merge', async () => {
  const world = makeWorld();
  const old = world.repo();
  await (await ownedAgent(world, 'a', old)).turn('echo new > new');
  await world.json(['merge', 'a', '--yes']);
  const shared = await recordedAgent(world, 'shared', old);
  await shared.turn('echo two > a.txt');
  const repo = join(world.home, 'code/shop');
  write(world.home, { 'code/.keep': '' });
  renameSync(old, repo);

  expect(await world.refusal(['rollback', 'shared', 'start', '--yes'])).toMatchObject({
    code: 'target_missing',
    hint: expect.stringContaining('doctor --fix'),
  });
  const [lost] = await problems(world, world.base);
  expect(lost.message).toBe(`The repo ${old} was moved or deleted.`);
  await followHint(world, repo, lost.hint);
  await shared.rollback('start');
  await world.json(['undo', 'a', '--yes']);
  expect(world.git(repo, 'status', '--porcelain')).toBe('');
});
