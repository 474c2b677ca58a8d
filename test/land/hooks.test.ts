import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../support/recorded';
import { makeWorld, read, write } from '../support/world';
import { oneAgent, set } from './support';

const added = (patch: string) => patch.match(/^\+[^+].*/gm);
const HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'];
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

test('post-commit runs for the commit that has landed, and for none that fails its checks', async () => {
  const { world, a, hook, land, configure } = await oneAgent({ config: { checks: { test: 'false' } } });
  a.turn(set('1', 'A'));
  hook('pre-commit', 'true');
  hook('post-commit', `git rev-parse HEAD >> ${world.base}/seen`);
  await expect(land({ check: true })).rejects.toMatchObject({ code: 'checks_failed' });
  configure({});
  const { commit } = await land();
  expect(read(world.base, 'seen')).toBe(`${commit}\n`);
});

test('a hook that unstages everything and refuses is no formatter', async () => {
  const { a, hook, land, everything } = await oneAgent();
  a.turn('echo > key.pem');
  hook('pre-commit', 'git diff --cached --quiet -- key.pem || { git reset -q; exit 1; }');
  const before = everything();
  await expect(land({ rm: true })).rejects.toMatchObject({ code: 'hook_refused' });
  expect(everything()).toEqual(before);
});

test('a file that a hook takes out of the commit comes uncommitted', async () => {
  const { a, user, hook, land } = await oneAgent();
  a.turn(`${set('1', 'A')}; echo local > g`);
  hook('pre-commit', 'git reset -q HEAD -- g');
  expect((await land()).warnings).toEqual([expect.stringContaining('took g out')]);
  expect(user('git show --format= --name-only; git status -s; cat g')).toBe('f\n M g\nlocal');
});

test.for([
  ['in the hook that a global one goes on to', 'git config --global core.hooksPath ~/hooks', 'echo A'],
  ['in an ignored file', 'echo scan.yml > .git/info/exclude; echo A > scan.yml', 'cat scan.yml'],
  ['in an untracked file', 'echo A > .scanrc', 'cat .scanrc'],
  ["in git's folder", 'echo A > .git/patterns', 'cat "$(git rev-parse --git-dir)/patterns"'],
  [
    'in a setting for that folder alone',
    'git config --global "includeIf.gitdir:$PWD/.path" scan',
    'git config scan.word',
  ],
  [
    'beside a linked folder of hooks',
    'mkdir tools; echo A > tools/word; git add tools; git commit -qm Word; mv .git/hooks tools; ln -s ../tools/hooks .git',
    'cat "$(dirname "$0")/../word"',
  ],
])('a scanner finds its pattern %s', async ([, setUp, pattern]) => {
  const { world, a, user, hook, land } = await oneAgent();
  write(world.home, {
    scan: '[scan]\nword = A\n',
    'hooks/pre-commit':
      '#!/bin/sh\nnext="$(git rev-parse --git-common-dir)/hooks/pre-commit"\n[ ! -x "$next" ] || "$next"\n',
  });
  hook('pre-commit', `word=$(${pattern}) || exit 0; ! grep "$word" f`);
  user(`chmod +x ~/hooks/pre-commit; ${setUp}`);
  a.turn(set('1', 'A'));
  await expect(land()).rejects.toMatchObject({ code: 'hook_refused' });
});

test("a hook that adds everything takes none of a check's caches", async () => {
  const { a, user, hook, land, passes } = await oneAgent({
    config: { checks: { test: 'mkdir -p cache; touch cache/x', keep: ['cache'] } },
  });
  a.turn(set('1', 'A'));
  await passes();
  hook('pre-commit', 'git add .');
  await land();
  expect(user('git show --format= --name-only')).toBe('f');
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
