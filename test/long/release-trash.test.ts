import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { daysLater } from '../support/clock';
import { sh } from '../support/recorded';
import { releaseIn } from '../support/release';
import { listing, makeWorld } from '../support/world';

/** Release 0.1 had no trash, and this later commit had one that was emptied after 7 days. */
const [FIRST, WITH_TRASH] = ['8eef6f0', 'd4ec576'];
const PRUNE = 'git branch -qD agent/a || true; git reflog expire --expire=now --all; git gc -q --prune=now';
const SOUND = 'git fsck --no-dangling --no-progress; git gc -q --prune=now';

async function madeBy(commit: string) {
  const world = makeWorld();
  const project = world.repo({ 'a.txt': 'one\n', '.gitignore': '.env\nnode_modules/\n' });
  const old = releaseIn(world, commit);
  await old.record('source', [], '--target', project);
  const [worktree] = (await old.json(['branch', 'source', 'a'])).targets;
  await old.record('a', [{ event: 'turn_start' }]);
  sh(world, worktree, 'echo two > a.txt; git commit -qam Two; echo key > .env');
  await old.record('a', [{ event: 'turn_end' }]);
  sh(world, worktree, 'mkdir d; seq 900 > d/s; git add d; git write-tree; echo other > d/s');
  const state = () => [listing(worktree), sh(world, worktree, 'git status -sb; git log --format=%H; git show :d/s')];
  return { world, project, old, worktree, state };
}

test.for([
  [FIRST, 'this build'],
  [WITH_TRASH, 'itself'],
  [WITH_TRASH, 'itself, before a git gc'],
])('an agent of %s that was removed by %s comes back whole after weeks', async ([commit, remover]) => {
  const { world, project, old, worktree, state } = await madeBy(commit);
  const before = state();
  sh(world, worktree, 'mkdir node_modules; echo p > node_modules/p');
  await (remover === 'this build' ? world : old).json(['rm', 'a', '--force', '--yes']);
  if (remover.endsWith('gc')) sh(world, project, PRUNE);
  expect((await world.json(['status'])).trash).toEqual({ agents: 1, bytes: expect.any(Number) });
  await world.json(['checkpoint', 'source'], daysLater(30));
  expect((await world.json(['gc', '--yes'], daysLater(30))).warnings).toEqual([]);
  sh(world, project, PRUNE);
  await world.json(['undo', 'a', '--yes'], daysLater(60));
  expect(state()).toEqual(before);
  sh(world, project, SOUND);
  await world.json(['rollback', 'a', 'start', '--yes']);
  expect(existsSync(join(worktree, 'd'))).toBe(false);
});

test("what an older removal did not keep is named, and breaks none of the user's git commands", async () => {
  const { world, project, old, worktree } = await madeBy(WITH_TRASH);
  world.configure({ maxFileBytes: 1000 });
  sh(world, worktree, 'for n in 1 2; do git commit -q --amend -m $n -- a.txt; done');
  await old.json(['rm', 'a', '--force', '--yes']);
  sh(world, project, PRUNE);
  expect((await world.json(['undo', 'a', '--yes'])).warnings).toEqual([expect.stringContaining('staged for d/s')]);
  sh(world, project, SOUND);
});
