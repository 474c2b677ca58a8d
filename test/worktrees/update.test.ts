import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listing, read, write } from '../support/world';
import { makeProject, QUICK } from './support';

type Project = ReturnType<typeof makeProject>;
const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const workOf = async ({ json }: Project, name: string) =>
  (await json(['merge', name, '--dry-run'])).plan.files.map(({ path }) => path);

test("an update brings the base's commits and not the user's uncommitted work, and undo takes it back", async () => {
  const project = makeProject({ 'a.txt': LINES });
  const { world, cwd, json } = project;
  const { worktree } = await project.spawn('a');
  write(worktree, { 'a.txt': LINES.replace('one', 'agent') });
  world.git(worktree, 'add', 'a.txt');
  project.commit({ 'a.txt': LINES.replace('five', 'main') });
  project.commit({ 'b.txt': 'new\n' });
  write(cwd, { 'private.txt': '' });
  const before = listing(worktree);
  expect((await project.agent('a')).behind).toBe(2);

  await json(['update', 'a']);
  expect(read(worktree, 'a.txt')).toBe('agent\ntwo\nthree\nfour\nmain\n');
  expect(world.git(worktree, 'status', '--short')).toBe(' M a.txt\n?? notes/');
  expect(await project.agent('a')).toMatchObject({ behind: 0, turns: 4 });
  expect(await workOf(project, 'a')).toEqual(['a.txt', 'notes/turn-0.md']);

  await json(['undo', 'a', '--yes']);
  expect(listing(worktree)).toEqual(before);
  expect((await project.agent('a')).behind).toBe(2);
});

test('what the base drops after an update is no work of the agent, and leaves with the next one', async () => {
  const project = makeProject({ 'a.txt': LINES });
  const { world, git, json } = project;
  const { worktree } = await project.spawn('a');
  project.commit({ 'oops.txt': '', 'b.txt': '' });
  await json(['update', 'a']);
  git('rm', '-q', 'oops.txt');
  git('commit', '-q', '--amend', '--no-edit');
  expect(await workOf(project, 'a')).toEqual(['notes/turn-0.md']);

  // The user also merges its work, throws that away, and commits another change of the same line.
  write(worktree, { 'a.txt': LINES.replace('one', 'agent') });
  await json(['merge', 'a', '--yes']);
  project.commit({ 'a.txt': LINES.replace('one', 'main') });
  expect((await json(['update', 'a'])).message).toContain('Its work in a.txt gave way to main');
  expect(Object.keys(listing(worktree))).not.toContain('oops.txt');
  expect(world.git(worktree, 'status', '--short')).toBe('?? notes/');
});

test('the agent is told of an update with its next message, also of packages that may be stale', async () => {
  const project = makeProject();
  await project.trust({ setup: 'echo install' });
  const { dir } = await project.spawn('a');
  project.commit({ 'yarn.lock': '' });
  await project.json(['update', 'a']);
  await project.json(['send', 'a', 'Go on']);
  await project.json(['wait', 'a']);
  expect(read(dir, '.git/mission-control/output.log')).toMatch(
    /1 new commit of main.*yarn\.lock changed.*echo install/s,
  );
});

test('a conflict goes to the agent, and its own commits and what was carried stay', async () => {
  const project = makeProject({ 'a.txt': 'one\n', 'carried.txt': 'old\n' });
  const { world, cwd, json } = project;
  write(cwd, { 'carried.txt': 'uncommitted\n' });
  const { worktree } = await project.spawn('a', ['--carry']);
  write(worktree, { 'a.txt': 'agent\n' });
  world.git(worktree, 'commit', '-qm', 'Mine', 'a.txt');
  project.commit({ 'a.txt': 'main\n' });
  expect((await json(['update', 'a'])).results).toMatchObject([{ conflicts: ['a.txt'] }]);
  await json(['wait', 'a']);
  expect(read(worktree, 'a.txt')).toBe('agent\nmain\n');
  expect(read(worktree, 'carried.txt')).toBe('uncommitted\n');
  expect(world.git(worktree, 'log', '--format=%s')).toContain('Mine');
  expect(await workOf(project, 'a')).toEqual(['a.txt', 'notes/turn-0.md']);
});

test('an agent in mid-turn is not updated, and keeps no other back', async () => {
  const project = makeProject();
  const { worktree } = await project.spawn('a');
  const busy = await project.json(['spawn', 'b', 'Go', ...QUICK.slice(0, -1), '60000']);
  project.commit({ 'b.txt': '' });
  const { code, stdout } = await project.world.run(['update', 'b', 'a', '--json'], { cwd: project.cwd });
  expect(code).toBe(1);
  expect(JSON.parse(stdout).results).toMatchObject([{ agent: 'b', error: { code: 'busy' } }, { commits: 1 }]);
  expect(existsSync(join(worktree, 'b.txt'))).toBe(true);
  expect(existsSync(join(busy.targets[0], 'b.txt'))).toBe(false);
});

test("an agent that began on a branch keeps up with that, and the branch's commits are not its work", async () => {
  const project = makeProject();
  const { git, commit } = project;
  git('tag', 'feature');
  git('switch', '-qc', 'feature');
  commit({ 'first.txt': '' });
  git('switch', '-q', 'main');
  const { worktree } = await project.spawn('a', ['--from', 'feature']);
  commit({ 'main.txt': '' });
  expect((await project.agent('a')).behind).toBe(0);
  git('switch', '-q', 'feature');
  commit({ 'second.txt': '' });
  git('switch', '-q', 'main');
  await project.json(['update', 'a']);
  expect(Object.keys(listing(worktree))).toEqual(['a.txt', 'first.txt', 'notes/turn-0.md', 'second.txt']);
  expect(await workOf(project, 'a')).toEqual(['notes/turn-0.md']);
});

test('an agent that began on a commit beside its base keeps that commit through an update', async () => {
  const project = makeProject();
  project.git('switch', '-q', '--detach');
  project.commit({ 'aside.txt': '', 'a.txt': 'aside\n' });
  project.git('tag', '-am', 'Aside', 'v1');
  project.git('switch', '-q', 'main');
  project.commit({ 'main.txt': '', 'a.txt': 'main\n' });
  await project.trust({ setup: 'echo local >> aside.txt' });
  const { worktree } = await project.spawn('a', ['--from', 'v1']);
  await project.json(['update', 'a']);
  await project.json(['wait', 'a']);
  write(worktree, { 'a.txt': 'aside\n' });
  expect(Object.keys(listing(worktree))).toEqual(['a.txt', 'aside.txt', 'main.txt', 'notes/turn-0.md']);
  expect(await workOf(project, 'a')).toEqual(['notes/turn-0.md']);
});

test("an update fetches a remote's branch that the agent began on, and moves a submodule with it", async () => {
  const project = makeProject();
  const { world, cwd, git } = project;
  const library = world.repo({ 'v.txt': '1\n' }, 'library');
  git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, 'lib');
  git('commit', '-qm', 'Library');
  world.git(world.base, 'clone', '-q', '--bare', cwd, 'origin.git');
  git('remote', 'add', 'origin', join(world.base, 'origin.git'));
  git('push', '-q', 'origin', 'main:theirs');
  const { worktree } = await project.spawn('a', ['--from', 'theirs']);
  write(cwd, { 'lib/v.txt': '2\n' });
  world.git(join(cwd, 'lib'), 'commit', '-qam', 'Two');
  git('commit', '-qam', 'Newer library');
  git('push', '-q', join(world.base, 'origin.git'), 'main:theirs');
  await project.json(['update', 'a']);
  expect(read(worktree, 'lib/v.txt')).toBe('2\n');
  expect(world.git(worktree, 'status', '--short')).toBe('?? notes/');
});

test.each(['mian', '--orphan', 'HEAD:a.txt'])('--from %s is refused, and nothing is made', async (name) => {
  const { refusal, git } = makeProject();
  expect((await refusal(['spawn', 'a', 'Go', `--from=${name}`, ...QUICK])).code).toBe('unknown_ref');
  expect(git('branch', '--list', 'agent/*')).toBe('');
});
