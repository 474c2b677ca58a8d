import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../support/recorded';
import { listing, makeWorld, read, write } from '../support/world';

const DEMO = ['--harness', 'demo', '--headless'];
const QUICK = [...DEMO, '--', '--pace', '0'];

test('in a repo, an agent gets a worktree outside it, and the workspace is the same from there', async () => {
  const world = makeWorld({ PI_WORKSPACE_ROOT: '' });
  const cwd = world.repo({ 'a.txt': 'one\n', '.gitignore': '.env\nnode_modules\n' });
  write(cwd, { '.env': 'KEY=1\n', 'node_modules/x': '', 'a.txt': 'uncommitted\n' });
  const before = listing(cwd);
  const { targets, remarks } = await world.json(['spawn', 'a', 'Take notes', ...QUICK], { cwd });
  expect(remarks.join()).toMatch(/uncommitted work.*--carry.*\.env, node_modules.*\.worktreeinclude/);
  expect(targets[0]).toContain(join(world.home, '.local/state/mission-control'));
  expect((await world.json(['wait', 'a'], { cwd: targets[0] })).agents).toMatchObject([
    { status: 'done', turns: 4, pid: null },
  ]);
  expect(world.git(targets[0], 'status', '-sb')).toBe('## agent/a\n?? notes/');
  expect(listing(cwd)).toEqual(before);
});

test('carries uncommitted work, copies what .worktreeinclude names and runs the set-up command', async () => {
  const world = makeWorld();
  const repo = world.repo({
    'a.txt': 'one\n',
    gone: '',
    '.gitignore': '.env\n*.log\nbuilt\n',
    '.worktreeinclude': '\ufeff.env\r\n',
  });
  sh(world, repo, 'echo two > a.txt; rm gone; echo n > new; echo KEY > .env; echo l > x.log');
  world.configure({ setup: 'cat .env a.txt > built' });
  const [worktree] = (await world.json(['spawn', 'a', 'Go', '--target', repo, '--carry', ...QUICK])).targets;
  await world.json(['wait', 'a']);
  expect(['built', 'new', 'gone', 'x.log'].map((file) => read(worktree, file))).toEqual([
    'KEY\ntwo\n',
    'n\n',
    null,
    null,
  ]);
  expect((await world.json(['merge', 'a', '--dry-run'])).plan.files.map(({ path }) => path)).toEqual([
    'notes/turn-0.md',
  ]);
});

test('a refused or failed spawn leaves nothing behind', async () => {
  const world = makeWorld();
  const repo = world.repo();
  const code = async (...args: string[]) => (await world.refusal(['spawn', ...args])).code;
  expect(await code('../x', 'Go', ...DEMO)).toBe('bad_name');
  expect(await code('a', ' ', ...DEMO)).toBe('usage');
  expect(await code('a', 'Go', '--harness', 'emacs')).toBe('usage');
  for (const limit of ['--max-turns=0', '--max-turns=2x', '--max-cost=free', '--max-cost='])
    expect(await code('a', 'Go', limit, ...DEMO)).toBe('usage');
  expect(await world.refusal(['spawn', 'a', 'Go'], { env: { PATH: world.home } })).toMatchObject({
    code: 'harness_missing',
  });
  expect(existsSync(world.workspace)).toBe(false);

  world.configure({ setup: 'echo no network; exit 3' });
  expect((await world.refusal(['spawn', 'a', 'Go', '--target', repo, ...DEMO])).message).toMatch(
    /ended with 3.*no network/s,
  );
  expect([readdirSync(join(world.workspace, 'agents')), world.git(repo, 'branch')]).toEqual([[], '* main']);
  world.configure({ limits: { maxTurns: 'many' } });
  expect(await code('a', 'Go', ...DEMO)).toBe('bad_config');
});

test('a harness that fails to start shows its own last words', async () => {
  const world = makeWorld();
  write(world.home, { 'bin/pi': '#!/bin/sh\necho "Please log in first" >&2\nexit 1\n' });
  sh(world, world.home, 'chmod +x bin/pi');
  await world.json(['spawn', 'a', 'Go'], { env: { PATH: `${world.home}/bin:${world.env.PATH}` } });
  expect((await world.json(['wait', 'a'])).agents).toMatchObject([
    { status: 'error', detail: expect.stringContaining('Please log in first') },
  ]);
});

test('limits hold with recording off, and a message can raise them', async () => {
  const world = makeWorld();
  await world.json(['spawn', 'turns', 'Go', '--max-turns', '2', ...QUICK]);
  await world.json(['spawn', 'cost', 'Go', '--max-cost', '0.025', ...QUICK]);
  await world.json(['spawn', 'unseen', 'Go', '--max-turns', '1', ...QUICK], { env: { PI_SHADOW_GIT_DISABLED: '1' } });
  expect((await world.json(['wait', 'turns', 'cost', 'unseen'])).agents).toMatchObject([
    { status: 'stopped', turns: 2 },
    { status: 'stopped', turns: 3, cost: 0.03 },
    { status: 'stopped', turns: 0, recording: false },
  ]);
  expect(read(world.dir('unseen'), 'notes/turn-0.md')).toContain('[ ] plan');
  expect(await world.refusal(['send', 'turns', 'More'])).toMatchObject({ code: 'limit_reached' });
  await world.json(['send', 'turns', 'More', '--max-turns', '6']);
  expect((await world.json(['wait', 'turns'])).agents).toMatchObject([{ status: 'done', turns: 6 }]);
});
