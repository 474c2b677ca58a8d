import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../support/recorded';
import { makeWorld, read, write } from '../support/world';
import { oneAgent, set } from './support';

const added = (patch: string) => patch.match(/^\+[^+].*/gm);
const HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];
/** A hook's way to do something as the user, in their checkout, the first time that it runs. */
const asUser = (project: string, line: string) =>
  `mkdir ${project}/.git/done 2>/dev/null || exit 0; unset GIT_INDEX_FILE GIT_DIR; cd ${project}; ${line}`;

test.for([
  ['in its own folder', 'git add .'],
  ['from the path of the hook', 'cd "$(dirname "$0")/../.." && git add .'],
])("a hook that adds everything %s takes nothing of the user's", async ([, script]) => {
  const before = 'echo .env > .git/info/exclude; echo .env > .worktreeinclude; echo secret > .env';
  const { a, user, hook, land } = await oneAgent({ before });
  a.turn(set('1', 'A'));
  user('echo mine >> g; echo private > notes');
  hook('pre-commit', script);
  await land();
  expect(user('git show --format= --name-only')).toBe('f');
  expect(user('git status -s')).toBe(' M g\n?? .worktreeinclude\n?? notes');
});

test('a hook cannot add an included file that the work has un-ignored', async () => {
  const before = 'echo .env > .worktreeinclude; echo secret > .env';
  const { a, hook, land } = await oneAgent({ before, files: { '.gitignore': '.env\n' } });
  a.turn('echo "!.env" > .gitignore');
  hook('pre-commit', 'git add .');
  await expect(land()).rejects.toMatchObject({ code: 'hook_refused', message: expect.stringContaining('.env') });
});

test.for(HOOKS)('what the user saves and commits during %s is untouched, also by undo', async (name) => {
  const { a, project, user, hook, land } = await oneAgent();
  a.turn(set('1', 'A'));
  hook(name, asUser(project, `echo > h; git add h; git commit -qm Theirs; ${set('9', 'saved')}`));
  await land({ message: 'Ours' });
  expect(user('git log --format=%s')).toBe('Ours\nTheirs\nFirst');
  expect(added(user('git show'))).toEqual(['+A']);
  expect(added(user('git diff HEAD'))).toEqual(['+saved']);
  await a.act('undo');
  expect(user('git log --format=%s')).toBe('Theirs\nFirst');
  expect(added(user('git diff HEAD'))).toEqual(['+saved']);
});

test('nothing lands on a branch that the user switches to during a hook', async () => {
  const { a, project, user, hook, land } = await oneAgent();
  a.turn(set('1', 'A'));
  hook('pre-commit', asUser(project, 'git switch -qc other'));
  await expect(land()).rejects.toMatchObject({ code: 'branch_moved' });
  expect(user('git log --format=%s main other; git status -s')).toBe('First');
});

test('during a slow hook the agent works on and can be stopped, and the landing can be cancelled', async () => {
  const { world, a, hook, everything } = await oneAgent();
  a.turn(set('1', 'A'));
  hook('pre-commit', `touch ${world.base}/begun; sleep 600`);
  const before = everything();
  const landing = world.refusal(['merge', 'a', '--commit', '--yes']);
  await expect.poll(() => existsSync(join(world.base, 'begun'))).toBe(true);
  a.turn(set('2', 'B'));
  await world.json(['stop', 'a']);
  expect((await world.agent('a')).check.state).toBe('running');
  await world.json(['check', 'a', '--cancel']);
  expect(await landing).toMatchObject({ code: 'cancelled' });
  expect(everything()).toEqual(before);
});

test('what the agent does during a hook does not land, and keeps it from being removed', async () => {
  const { a, user, hook, land } = await oneAgent();
  a.turn(set('1', 'A'));
  hook('pre-commit', `echo later > ${a.cwd}/later`);
  expect(await land({ rm: true })).toMatchObject({ removed: false });
  expect(user('git show --format= --name-only; git status -s')).toBe('f');
});

test.for([
  ['stages that', 'sed -i s/A/a/ f; git add f'],
  ['refuses', 'grep -q A f || exit 0; sed -i s/A/a/ f; exit 1'],
])("a hook that formats and %s: the user's hunks stay, the agent is merged, and undo works", async ([, script]) => {
  const { a, user, hook, land, everything } = await oneAgent();
  a.turn(set('1', 'A'));
  user(`${set('5', 'staged')}; git add f; ${set('9', 'unstaged')}`);
  hook('pre-commit', script);
  const before = everything();
  expect((await land()).warnings).toEqual([expect.stringContaining('hook changed f')]);
  expect(added(user('git show'))).toEqual(['+a']);
  expect(added(user('git diff --cached'))).toEqual(['+staged']);
  expect(added(user('git diff'))).toEqual(['+unstaged']);
  expect((await a.plan('rm')).blocked).toBeUndefined();
  await a.act('undo');
  expect(everything()).toEqual(before);
});

test('what a hook leaves is what is checked', async () => {
  const { a, hook, land } = await oneAgent({ config: { checks: { test: 'grep A f' } } });
  a.turn(set('1', 'A'));
  hook('pre-commit', 'sed -i s/A/broken/ f; git add f');
  await expect(land({ check: true })).rejects.toMatchObject({ code: 'checks_failed' });
});

test("a hook sees the user's branch and identity, also one that is included for their folder alone", async () => {
  const { world, a, project, user, hook, land } = await oneAgent();
  write(world.home, {
    '.gitconfig': `[includeIf "gitdir:${project}/"]\npath = work\n`,
    work: '[user]\nname = Work\nemail = work@example.invalid\n',
  });
  user('git config --remove-section user');
  a.turn(set('1', 'A'));
  hook('commit-msg', 'echo "$(git branch --show-current) $(git config user.email)" > "$1"');
  await land();
  expect(user('git log -1 --format="%an: %s"')).toBe('Work: main work@example.invalid');
});

test("the user's hook holds even where the work deletes it", async () => {
  const before = 'chmod +x hooks/pre-commit; git commit -qam Hook; git config core.hooksPath hooks';
  const { a, land } = await oneAgent({ before, files: { 'hooks/pre-commit': '#!/bin/sh\n! grep A f\n' } });
  a.turn(`${set('1', 'A')}; rm -r hooks`);
  await expect(land()).rejects.toMatchObject({ code: 'hook_refused' });
});

test('a hook that pushes each commit publishes nothing', async () => {
  const { a, user, hook, land } = await oneAgent({ config: { checks: { test: 'false' } } });
  user('git clone -q --bare . ../remote.git; git remote add origin ../remote.git');
  a.turn(set('1', 'A'));
  hook('post-commit', 'git push origin HEAD');
  await expect(land({ check: true })).rejects.toMatchObject({ code: 'checks_failed' });
  expect(user('git -C ../remote.git log --format=%s')).toBe('First');
});

test('a hook that lacks a program says how to provide it, and that works', async () => {
  const { a, hook, land, configure } = await oneAgent({ files: { '.gitignore': 'tools\n' } });
  a.turn(set('1', 'A'));
  hook('pre-commit', 'tools/lint');
  await expect(land()).rejects.toMatchObject({ code: 'hook_refused', hint: expect.stringContaining('"setup"') });
  configure({ setup: 'mkdir tools; ln -s /bin/true tools/lint' });
  expect((await land()).commit).not.toBeNull();
});

test("if the second repo's hook refuses, the first gets no commit either", async () => {
  const world = makeWorld();
  write(world.home, { '.gitconfig': '[user]\nname = Una\nemail = una@example.invalid\n' });
  const repos = ['one', 'two'].map((name) => world.repo(undefined, name));
  await world.record('source', [], ...repos.flatMap((repo) => ['--target', repo]));
  const { targets } = await world.json(['branch', 'source', 'a']);
  for (const target of targets) write(target, { new: 'work\n' });
  sh(world, repos[1], 'mkdir -p .git/hooks; ln -s /bin/false .git/hooks/pre-commit');
  expect(await world.refusal(['merge', 'a', '--commit', '--yes'])).toMatchObject({ code: 'hook_refused' });
  expect(repos.map((repo) => read(repo, 'new'))).toEqual([null, null]);
  expect(world.git(repos[0], 'log', '--format=%s')).toBe('First');
});
