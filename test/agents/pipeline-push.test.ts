import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject, type Script, story } from '../pipeline/project';
import { needs } from '../support/needs';
import { sh } from '../support/recorded';

/** What `goal run --push` sends, and where to. */

const IMPLEMENT = 'mkdir -p src; echo ok > src/A';

function withRemote(script: Script = {}, files = {}) {
  const world = makeProject([story('A')], script, files);
  const user = (line: string) => sh(world, world.project, line).trimEnd();
  user('git clone -q --bare . ../remote.git; git remote add origin "$PWD/../remote.git"; git push -qu origin main');
  const remote = (...args: string[]) => world.git(join(world.base, 'remote.git'), ...args);
  return { ...world, user, remote, branches: () => remote('for-each-ref', '--format=%(refname:lstrip=2)').split('\n') };
}

test('an included file is in no pushed commit, though the agent un-ignores and commits it', async () => {
  const sh = `${IMPLEMENT}; : > .gitignore; git add -A; git -c user.name=A -c user.email=a@b.invalid commit -qm All`;
  const world = withRemote({ 'A-implement': { sh } }, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  world.user('echo secret > .env');
  expect(await world.runToEnd('--push')).toMatchObject({ exit: 0, pushed: { ok: true } });
  expect(world.remote('log', '-p', 'agent-loop/1')).not.toContain('secret');
});

test("a teammate's branch of the run's name stays", async () => {
  const world = withRemote();
  world.remote('branch', 'agent-loop/1', 'main');
  expect((await world.runToEnd('--push')).pushed.message).toContain('as agent-loop/1-2');
  expect(world.remote('rev-parse', 'agent-loop/1')).toBe(world.remote('rev-parse', 'main'));
});

test("the user's unpushed commits are not published, and a resume pushes once they are", async () => {
  const world = withRemote();
  world.user('git commit -q --allow-empty -m Private');
  expect((await world.runToEnd('--push')).pushed).toMatchObject({
    ok: false,
    message: expect.stringContaining('goal resume 1'),
  });
  expect(world.branches()).toEqual(['main']);
  world.user('git push -q');
  expect((await world.resumeToEnd()).pushed.ok).toBe(true);
});

test.for(['wip', 'agent-memory'])(
  "the user's branch %s is not published, though an agent has merged it",
  async (name) => {
    const world = withRemote({
      'A-implement': { sh: `git -c user.name=A -c user.email=a@b.invalid merge -q --no-edit ${name}; ${IMPLEMENT}` },
    });
    world.user(`git switch -qc ${name}; echo private > p; git add p; git commit -qm Private; git switch -q main`);
    expect((await world.runToEnd('--push')).pushed.ok).toBe(false);
    expect(world.branches()).toEqual(['main']);
  },
);

test('what an agent commits on a branch of its own is pushed', async () => {
  const commit = 'git add -A; git -c user.name=A -c user.email=a@b.invalid commit -qm Own';
  const world = withRemote({ 'A-implement': { sh: `git switch -qc story; ${IMPLEMENT}; ${commit}` } });
  expect((await world.runToEnd('--push')).pushed.ok).toBe(true);
  expect(world.user('git diff --name-only main origin/agent-loop/1')).toContain('src/A');
});

test("it goes where the user's push would, and their pre-push hook holds", async () => {
  const world = withRemote();
  world.user(`git remote rename origin fork; git remote add origin ../nowhere; git config remote.pushDefault fork
    mkdir -p .git/hooks; printf '#!/bin/sh\\necho "Not to $1"; test ! -e src/A' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`);
  expect((await world.runToEnd('--push')).pushed).toMatchObject({
    ok: false,
    message: expect.stringContaining('Not to fork'),
  });
  expect(world.branches()).toEqual(['main']);
});

test('the files of Git LFS are sent', async () => {
  needs('git-lfs');
  const files = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
  const world = withRemote({ 'A-implement': { sh: `${IMPLEMENT}; echo large > x.bin` } }, files);
  world.user('git lfs install');
  expect((await world.runToEnd('--push')).pushed.ok).toBe(true);
  expect(world.user('git clone -q -b agent-loop/1 "file://$PWD/../remote.git" ../clone; cat ../clone/x.bin')).toBe(
    'large',
  );
});
