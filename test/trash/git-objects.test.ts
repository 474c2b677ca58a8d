import { expect, test } from 'vitest';
import { ownedAgent, sh } from '../support/recorded';
import { listing, makeWorld } from '../support/world';
import { withAgent } from './support';

const CONFLICT =
  'git switch -qc side; echo side > a.txt; git commit -qam Side; git switch -q -; echo own > a.txt; git commit -qam Own';
const STATE = 'git status -sb; git ls-files -sv; git diff --cached; git log --format=%H; git stash list';
const SOUND = 'git fsck --no-dangling --no-progress; git gc -q --prune=now; git fsck --no-dangling --no-progress';

const STATES = {
  'staged content, also over the size cap': 'mkdir d; seq 900 > d/s; git add d; git write-tree; echo unstaged > d/s',
  'an intent to add and a flag': 'touch new; git add -N new; git update-index --assume-unchanged a.txt',
  'a detached HEAD and an amended commit':
    'git switch -q --detach; echo 2 > a.txt; git commit -qam Two; echo 3 > a.txt; git commit -qa --amend -m Three',
  'a rebase that stopped': `${CONFLICT}; git rebase side || git branch -qD side`,
  'a resolved merge': `${CONFLICT}; git merge side || echo both > a.txt; git add a.txt; git branch -qD side`,
  'a stash': 'echo stashed > a.txt; git stash -q; echo staged > a.txt; git add a.txt',
};

test.for(Object.entries(STATES))("%s outlasts our gc, a rewritten base and the user's git gc", async ([, line]) => {
  const { world, agent, inProject, inWorktree, remove } = await withAgent();
  world.configure({ maxFileBytes: 1000 });
  inWorktree(line);
  const state = () => [listing(agent.cwd), inWorktree(`${STATE}; git log -g --format=%H`)];
  const before = state();
  await remove();
  expect((await world.json(['gc', '--yes'])).warnings).toEqual([]);
  inProject('git branch -qD agent/a || true; echo new > a.txt; git commit -qa --amend -m Rewritten');
  inProject('git reflog expire --expire=now HEAD main; git gc -q --prune=now');
  expect((await agent.undo()).warnings).toEqual([]);
  expect(state()).toEqual(before);
  inProject(SOUND);
});

test('what was staged in a shallow clone outlasts git gc', async () => {
  const world = makeWorld();
  const origin = world.repo();
  sh(world, origin, `git commit -q --allow-empty -m Second; git clone -q --depth 1 file://${origin} ../shallow`);
  const project = `${world.base}/shallow`;
  const agent = await ownedAgent(world, 'a', project);
  sh(world, agent.cwd, STATES['staged content, also over the size cap']);
  const before = sh(world, agent.cwd, STATE);
  await world.json(['rm', 'a', '--force', '--yes']);
  expect((await world.json(['gc', '--yes'])).warnings).toEqual([]);
  sh(world, project, 'git gc -q --prune=now');
  await agent.undo();
  expect(sh(world, agent.cwd, STATE)).toBe(before);
  sh(world, project, SOUND);
});

test("undo of a merge brings back what the user had staged, after the user's git gc", async () => {
  const lines = (first: string, middle: string, last: string) => `${first}\n2\n3\n${middle}\n5\n6\n${last}\n`;
  const { world, agent, inProject, prune } = await withAgent({ f: lines('1', '4', '7') });
  inProject('git config user.name Test; git config user.email test@example.invalid');
  await agent.turn(`printf '${lines('agent', '4', '7')}' > f`);
  inProject(`printf '${lines('1', 'staged', '7')}' > f; git add f; printf '${lines('1', 'staged', 'unstaged')}' > f`);
  const before = inProject(STATE);
  await world.json(['merge', 'a', '--commit', '--yes']);
  prune();
  await agent.undo();
  expect(inProject(STATE)).toBe(before);
  inProject(SOUND);
});

test('undo of a rollback brings back a staged file that is over the size cap', async () => {
  const { world, agent, inWorktree, prune } = await withAgent();
  world.configure({ maxFileBytes: 1000 });
  await agent.turn('seq 900 > s; git add s; echo small > s');
  const before = inWorktree(STATE);
  await agent.rollback('start');
  prune();
  await agent.undo();
  expect(inWorktree(STATE)).toBe(before);
});

test('what `git maintenance` has packed under its own names is kept too', async () => {
  const { world, agent, inProject, inWorktree, remove, prune } = await withAgent();
  inWorktree(`${STATES['a detached HEAD and an amended commit']}; echo s > s; git add s; echo t > s`);
  // The second run deletes the loose objects that the first has packed.
  inProject('for run in 1 2; do git maintenance run --task=loose-objects; done');
  const before = inWorktree(STATE);
  await remove();
  expect((await world.json(['gc', '--yes'])).warnings).toEqual([]);
  prune();
  await agent.undo();
  expect(inWorktree(STATE)).toBe(before);
});

test('a worktree that the agent made inside its own outlasts `git worktree prune`', async () => {
  const { world, agent, inProject, inWorktree, remove, prune } = await withAgent();
  inWorktree('git worktree add -q --detach out/try; cd out/try; echo 2 > a.txt; git commit -qam Try');
  const before = inWorktree(`cd out/try; ${STATE}`);
  await remove();
  inProject('git worktree prune');
  prune();
  await agent.undo();
  await world.json(['gc', '--yes']);
  inProject('git worktree prune');
  expect(inWorktree(`cd out/try; ${STATE}`)).toBe(before);
});
