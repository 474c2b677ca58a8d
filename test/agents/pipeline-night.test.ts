import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { holdAt, killOurs, makeProject, statuses, story } from '../pipeline/project';
import { CLI, listing, read, write } from '../support/world';

const WORKS = 'mkdir -p src; echo ok > src/A';
const FAIL = '{"verdict": "fail", "reason": "It lacks a case."}';

test('a run changes no branch but its own, whatever its agents do with the hand-off', async () => {
  const world = makeProject([story('A'), story('B')]);
  const { git, project, base } = world;
  const remote = join(base, 'remote.git');
  await world.json(['handoff', 'init', '--yes'], { cwd: project });
  git(project, 'add', '-A');
  git(project, 'commit', '-qm', 'Add the hand-off');
  git(base, 'clone', '-q', '--bare', project, remote);
  git(project, 'remote', 'add', 'origin', remote);
  git(project, 'push', '-qu', 'origin', 'main');
  const tool = `'${process.execPath}' '${CLI}' handoff`;
  const boasts = `echo '- all tests pass' >> "$(git ls-files '*HANDOFF*' '*handoff*')"; ${tool} hook stop; ${tool} save --active Done`;
  world.setScript({ 'A-implement': { sh: `${WORKS}; ${boasts}` }, 'B-implement': { sh: `touch other; ${boasts}` } });
  const [before, files] = [git(remote, 'for-each-ref'), listing(project)];

  expect(statuses(await world.runToEnd('--max-attempts', '1'))).toEqual({ A: 'passed 1', B: 'skipped 1' });
  expect([git(remote, 'for-each-ref'), listing(project)]).toEqual([before, files]);
  expect(git(project, 'rev-parse', 'main')).toBe(git(remote, 'rev-parse', 'main'));
  expect(git(project, 'diff', '--name-only', 'main', 'agent-loop/1')).toBe('src/A\ntest/A.sh');
});

test('a verdict stands while the files are the same, and refused work stays on a branch after the story has passed', async () => {
  const world = makeProject([story('A'), story('B', { priority: 1 })], {
    'A-judge-1': { say: FAIL },
    'A-implement-2': { sh: 'touch more' },
    'A-judge-2': { say: FAIL },
    'A-implement-3': { sh: 'rm more' },
    'B-implement-1': { sh: 'echo true > test/B.sh; echo effort > notes' },
  });
  const run = await world.runToEnd();
  expect(statuses(run)).toEqual({ A: 'skipped 3', B: 'passed 2' });
  expect(world.agents().filter((name) => name.includes('A-judge'))).toEqual(['g1-A-judge-1', 'g1-A-judge-2']);
  expect(world.git(world.project, 'show', `${run.stories[1].dropped[0]}:notes`)).toBe('effort');
  expect(world.git(world.project, 'diff', '--name-only', 'main', 'agent-loop/1')).toBe('src/B\ntest/B.sh');
});

test('it goes on while the user has its branch checked out, and their files stay as they are', async () => {
  const world = makeProject([story('A')]);
  const { git, project } = world;
  world.setScript({ 'A-judge': { sh: `git -C '${project}' switch -q agent-loop/1` } });
  const before = listing(project);
  const run = await world.runToEnd();
  expect(run).toMatchObject({ exit: 0, branch: 'agent-loop/1-latest' });
  expect([git(project, 'status', '-sb'), listing(project)]).toEqual(['## agent-loop/1', before]);

  git(project, 'switch', '-q', 'main');
  expect(await world.resumeToEnd()).toMatchObject({ branch: 'agent-loop/1' });
  expect(git(project, 'branch', '--list', '--format=%(objectname)', 'agent-loop/*')).toBe(run.head);
});

test('the morning: a reboot is told of, the user is notified, a loop wakes, and patterns can be edited', async () => {
  const world = makeProject([story('A'), story('B'), story('C', { status: 'cancelled' })]);
  const hold = join(world.base, 'hold');
  world.configure({
    notify: { command: `echo "$MISSION_CONTROL_STATUS $MISSION_CONTROL_DETAIL" >> ${world.base}/told` },
  });
  world.setScript({
    'A-implement': { sh: `${WORKS}; ${holdAt(hold)}`, say: 'Pattern: wrong', cost: 0 },
    'B-implement': { sh: '' },
  });
  expect((await world.begin('--dry-run')).leftOut).toEqual([{ id: 'C', title: 'Story C', why: 'cancelled' }]);
  await world.begin('--max-attempts', '1');
  await expect.poll(() => existsSync(hold)).toBe(true);
  expect(killOurs(world, 'runner', 'engine')).toBe(2);
  for (const args of [['show', '1'], ['list']]) {
    const text = async () => (await world.run(['goal', ...args])).stdout;
    await expect.poll(text).toMatch(/Nothing drives it.*goal resume 1/);
    expect(await text()).not.toMatch(/running|active/);
  }

  write(hold, { go: '' });
  await world.json(['spawn', 'ops', 'Wait', '--harness', 'demo', '--headless']);
  await world.json(['loop', 'add', 'ops', 'Look at it', '--on', 'goal_end:1']);
  const run = await world.resumeToEnd();
  expect(run.message).toMatch(/20 tokens that have no price.*Left out: C \(cancelled\)/s);
  expect(run.next[0]).toContain('goal merge 1');
  await expect
    .poll(() => read(world.base, 'told'))
    .toMatch(/waiting Story B of goal 1 needs a person.*error Goal 1 is failed/s);
  await expect.poll(() => JSON.stringify(world.events('ops'))).toMatch(/Look at it.*goal 1 \(Shop\) is failed/);

  const { patterns, patternsFile } = await world.begin('--dry-run');
  expect(patterns).toEqual(['wrong']);
  write(patternsFile, { '': `\ufeff${read(patternsFile).replace('wrong', 'right').replaceAll('\n', '\r\n')}` });
  expect((await world.begin('--dry-run')).patterns).toEqual(['right']);
});

test('goal merge previews without writing, lands on a branch that has moved, is undone, and tidies up', async () => {
  const world = makeProject([story('A')]);
  const { git, project } = world;
  git(project, 'config', 'user.name', 'Test');
  git(project, 'config', 'user.email', 'test@localhost');
  await world.runToEnd();
  const commit = (files: Record<string, string>) => {
    write(project, files);
    git(project, 'add', '-A');
    git(project, 'commit', '-qm', 'Mine');
  };
  commit({ 'src/A': 'mine\n' });
  const state = () => [git(project, 'for-each-ref'), git(project, 'worktree', 'list'), world.agents()];
  const before = state();
  const plan = await world.run(['goal', 'merge', '1', '--dry-run']);
  expect(plan.stdout).toMatch(/conflict +src\/A.*add +test\/A\.sh/s);
  expect(state()).toEqual(before);
  expect(await world.refusal(['goal', 'merge', '1', '--yes'])).toMatchObject({ code: 'conflict' });

  git(project, 'reset', '-q', '--hard', 'HEAD~');
  commit({ 'test/mine.sh': 'test ! -e src/A\n' });
  const land = ['goal', 'merge', '1', '--check', '--commit', '--yes'];
  expect(await world.refusal(land)).toMatchObject({ code: 'checks_failed' });
  commit({ 'test/mine.sh': 'true\n' });
  await world.json(land);
  expect(git(project, 'show', '--format=%B', '--name-only')).toMatch(/^Shop\n\n- A: Story A\s+src\/A\ntest\/A\.sh$/);
  await world.json(['undo', 'goal-1', '--yes']);
  expect([read(project, 'src/A'), git(project, 'log', '-1', '--format=%s')]).toEqual([null, 'Mine']);

  expect(await world.json(['goal', 'archive', '1'])).toMatchObject({
    message: expect.stringContaining('5 agents and 1 worktree'),
    next: [expect.stringContaining('--rm')],
  });
  expect(await world.json([...land, '--rm'])).toMatchObject({ removed: true });
  expect([read(project, 'src/A'), world.agents(), git(project, 'worktree', 'list').split('\n').length]).toEqual([
    'ok\n',
    [],
    1,
  ]);
  expect(world.subjects()).toHaveLength(2);
});

test('goal merge --resolve has an agent resolve a conflict with the checkout', async () => {
  // The agent is named goal-1.
  const world = makeProject([story('A')], { 1: { sh: `sed -i '/^[<=>]/d' src/A` } });
  await world.runToEnd();
  write(world.project, { 'src/A': 'mine\n' });
  expect(await world.json(['goal', 'merge', '1', '--resolve', '--yes'])).toMatchObject({ resolving: true, sent: true });
  await world.json(['wait', 'goal-1']);
  await world.json(['goal', 'merge', '1', '--check', '--yes']);
  expect(read(world.project, 'src/A')).toBe('ok\nmine\n');
});
