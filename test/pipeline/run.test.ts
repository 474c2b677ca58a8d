import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { isRunning, listing, read, write } from '../support/world';
import { holdAt, killOurs, makeProject, statuses, story } from './project';

test('a story passes on its second attempt, a skipped one is set aside, and the branch is pushed', async () => {
  const world = makeProject([story('A'), story('B', { priority: 1 }), story('C', { dependsOn: ['B'] })], {
    'A-implement-1': { sh: 'mkdir src; echo wrong > src/A' },
    'A-implement-2': {
      sh: 'echo ok > src/A; git -c user.name=A -c user.email=a@b.invalid commit -qam Mine',
      say: 'Pattern: one word a file',
    },
    'B-implement': { sh: '' },
  });
  const { project, git } = world;
  const remote = join(world.base, 'remote.git');
  git(world.base, 'init', '-q', '--bare', remote);
  git(project, 'remote', 'add', 'origin', remote);
  write(project, { 'draft.txt': 'mine' });
  const before = listing(project);

  const run = await world.runToEnd('--max-attempts', '2', '--push');
  expect(statuses(run)).toEqual({ A: 'passed 2', B: 'skipped 2', C: 'skipped 0' });
  expect(run).toMatchObject({ exit: 1, status: 'failed', branch: 'agent-loop/1', pushed: { ok: true }, cost: 0.08 });
  expect(world.subjects()).toEqual(['A: tests for Story A', 'A: Story A', 'Mine']);
  expect(world.subjects(run.stories[1].setAside).at(-1)).toBe('B: tests for Story B');
  expect(git(remote, 'rev-parse', 'agent-loop/1')).toBe(run.head);
  expect(listing(project)).toEqual(before);
  expect(world.promptOf('g1-A-implement-2')).toMatch(/src\/A says ok.*went wrong last time.*FAIL A/s);
  expect(world.promptOf('g1-A-judge-2')).toMatch(/tests failed before.*1\. Yes.*\+ok/s);

  const { tasks } = await world.json(['task', 'list']);
  expect(tasks.map(({ status }) => status)).toEqual(['completed', 'pending', 'pending']);
  const facts = parse(read(run.retro).split('---\n')[1]);
  expect(facts).toMatchObject({ outcome: 'failed', ladder: ['pi'] });
  expect(facts.stories[0]).toMatchObject({ id: 'A', outcome: 'passed', attempts: 2, harness: 'pi', cost: 0.05 });
  expect(await world.begin('--dry-run')).toMatchObject({
    patterns: ['one word a file'],
    recommendations: ['pi passed 1 of 2, in 4 attempts.', 'Suggested ladder: pi'],
  });
});

test('what cannot work is refused before any agent starts, and a finished PRD is no error', async () => {
  const world = makeProject([story('A')]);
  const refusal = (...flags: string[]) => world.refusal(['goal', 'run', '--target', world.project, ...flags]);
  expect(await refusal('--from', 'x')).toMatchObject({ code: 'no_test_command', exit: 1 });
  expect(await refusal('--from', 'x', '--test', 'true', '--ladder', 'pi,gpt')).toMatchObject({ exit: 2 });
  write(world.workspace, { 'prompts/judge.md': 'Judge {{storey}}' });
  expect(await refusal('--from', 'x', '--test', 'true')).toMatchObject({ code: 'bad_prompt' });
  expect(existsSync(join(world.workspace, 'agents'))).toBe(false);

  write(world.workspace, { 'prompts/judge.md': '\ufeffJudge {{story}}\r\n' });
  write(world.project, { 'prd.json': JSON.stringify([story('A', { passes: true })]) });
  expect(await world.runToEnd()).toMatchObject({ exit: 0, status: 'satisfied', stories: [{ status: 'passed' }] });
  expect(world.agents()).toEqual([]);
});

test("a run's worktree has the submodules, and its branch gets a name that is free", async () => {
  const world = makeProject([story('A')], {}, { 'test/old.sh': 'test -e sub/lib.txt\n' });
  const { project, git } = world;
  git(project, '-c', 'protocol.file.allow=always', 'submodule', 'add', world.repo({ 'lib.txt': '' }, 'library'), 'sub');
  git(project, 'commit', '-qm', 'Add the library');
  git(project, 'branch', 'agent-loop');
  expect(await world.runToEnd()).toMatchObject({ exit: 0, branch: 'agent-loop-1' });
});

test('removing a run saves what its agents wrote into ignored folders, and ends what setup started', async () => {
  const world = makeProject([story('A')], {
    'A-implement': { sh: 'mkdir -p src out; echo ok > src/A; echo 1,2 > out/results.csv' },
  });
  write(world.project, { '.git/info/exclude': 'out/\n' });
  world.configure({ setup: 'case $PWD in *goal-1@*) sleep 600 >/dev/null 2>&1 & echo $! > $HOME/daemon; esac' });
  await world.runToEnd();
  const { message } = await world.json(['goal', 'archive', '1', '--rm', '--yes']);
  expect(isRunning(Number(read(world.home, 'daemon')))).toBe(false);
  const [, folder] = /now in (\S+): out\/results.csv/.exec(message);
  expect(read(folder, 'out/results.csv')).toBe('1,2\n');
});

test('resume --all goes on with a run that a reboot ended', async () => {
  const world = makeProject([story('A')]);
  const hold = join(world.base, 'hold');
  world.setScript({ 'A-review': { sh: holdAt(hold) } });
  world.configure({ setup: 'case $PWD in *goal-1@*) sleep 600 >/dev/null 2>&1 & echo $! > $HOME/daemon; esac' });
  await world.begin();
  await expect.poll(() => existsSync(hold)).toBe(true);
  await world.json(['runner', '--stop']);
  await expect.poll(() => killOurs(world, 'engine')).toBe(0);
  write(hold, { go: '' });
  expect(await world.json(['resume', '--all'])).toMatchObject({ runners: [world.workspace], runs: ['1'] });
  await expect.poll(async () => (await world.json(['goal', 'show', '1'])).status).toBe('satisfied');
  // Setup does not run again, so what it started must be left alone.
  expect(isRunning(Number(read(world.home, 'daemon')))).toBe(true);
});

test('tokens with no price stop a run with --max-cost, and count once they have one', async () => {
  const world = makeProject([story('A')], { 'A-tests': { cost: 0 } });
  const stopped = await world.runToEnd('--max-cost', '5');
  expect([stopped.status, stopped.message, world.agents()]).toEqual([
    'blocked',
    expect.stringContaining('no price'),
    ['g1-A-tests-1'],
  ]);
  expect(await world.refusal(['goal', 'resume', '1'])).toMatchObject({ code: 'no_price' });
  world.configure({ prices: { pi: { input: 100_000, output: 0 } } });
  expect(await world.resumeToEnd()).toMatchObject({ status: 'satisfied', cost: 1.03, unpricedTokens: 0 });
});

test('a secret that a stage copies over a tracked file is not committed', async () => {
  const files = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n', '.env.example': 'API_KEY=\n' };
  const script = { 'A-implement': { sh: 'mkdir src; echo ok > src/A; cp .env .env.example' } };
  const world = makeProject([story('A')], script, files);
  write(world.project, { '.env': 'API_KEY=swordfish\n' });
  expect((await world.runToEnd()).status).toBe('satisfied');
  expect(world.git(world.project, 'log', '-p', 'agent-loop/1')).not.toContain('swordfish');
});

test("ignored files that an earlier stage wrote are committed once their rule is dropped, and the user's are not", async () => {
  const files = { '.gitignore': 'lib/\n*.gen\n', '.worktreeinclude': 'mine.gen\n' };
  const script = {
    'A-tests': { sh: `mkdir lib; echo code > lib/x; echo more > y.gen; echo 'test -e src/A' > test/A.sh` },
    'A-implement': { sh: 'mkdir src; echo ok > src/A; : > .gitignore' },
  };
  const world = makeProject([story('A')], script, files);
  write(world.project, { 'mine.gen': 'swordfish\n' });
  expect((await world.runToEnd()).status).toBe('satisfied');
  const listed = world.git(world.project, 'ls-tree', '-r', '--name-only', 'agent-loop/1', 'lib', 'y.gen', 'mine.gen');
  expect(listed.trim().split('\n')).toEqual(['lib/x', 'y.gen']);
});
