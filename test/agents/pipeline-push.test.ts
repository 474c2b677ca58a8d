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

test("what an agent commits on a branch of its own is pushed, beside a teammate's branch, with LFS and no secret", async () => {
  needs('git-lfs');
  const commit = 'git add -A; git -c user.name=A -c user.email=a@b.invalid commit -qm All';
  const sh = `git switch -qc story; ${IMPLEMENT}; echo large > x.bin; : > .gitignore; ${commit}`;
  const lfs = '*.bin filter=lfs diff=lfs merge=lfs -text\n';
  const files = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n', '.gitattributes': lfs };
  const world = withRemote({ 'A-implement': { sh } }, files);
  world.user('echo secret > .env; git lfs install');
  world.remote('branch', 'agent-loop/1', 'main');
  const pushed = { ok: true, message: expect.stringContaining('as agent-loop/1-2') };
  expect(await world.runToEnd('--push')).toMatchObject({ exit: 0, pushed });

  // The teammate's branch of the run's name stays.
  expect(world.remote('rev-parse', 'agent-loop/1')).toBe(world.remote('rev-parse', 'main'));
  // The included file is in no commit, though the agent un-ignored and committed it.
  expect(world.remote('log', '-p', 'agent-loop/1-2')).not.toContain('secret');
  // A clone has the work, with its file of Git LFS.
  world.user('git clone -q -b agent-loop/1-2 "file://$PWD/../remote.git" ../clone');
  expect(world.user('cat ../clone/src/A ../clone/x.bin')).toBe('ok\nlarge');
});

test("the user's unpushed commits are not published, which fails no run, and a resume pushes once they are", async () => {
  const world = withRemote();
  world.user('git commit -q --allow-empty -m Private');
  expect(await world.runToEnd('--push')).toMatchObject({
    exit: 0,
    pushed: { ok: false, message: expect.stringContaining('goal resume 1') },
  });
  expect(world.branches()).toEqual(['main']);
  world.user('git push -q');
  const { head } = await world.resumeToEnd();
  expect([world.remote('rev-parse', 'agent-loop/1'), world.agents().length]).toEqual([head, 4]);
});

test("the user's branch is not published, though it is named like an agent's and one has merged it", async () => {
  const name = 'agent-memory';
  const world = withRemote({
    'A-implement': { sh: `git -c user.name=A -c user.email=a@b.invalid merge -q --no-edit ${name}; ${IMPLEMENT}` },
  });
  world.user(`git switch -qc ${name}; echo private > p; git add p; git commit -qm Private; git switch -q main`);
  expect((await world.runToEnd('--push')).pushed.ok).toBe(false);
  expect(world.branches()).toEqual(['main']);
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
