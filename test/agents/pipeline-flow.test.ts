import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject, statuses, story } from '../pipeline/project';
import { openTerminal } from '../support/terminal';
import { CLI, isRunning, makeWorld, read, write } from '../support/world';

test('a second start joins the run, cancel ends its agent, and resume repeats no finished step', async () => {
  const world = makeProject([story('A')], { 'A-implement': { sh: 'sleep 600' } });
  await world.begin();
  await expect.poll(() => world.events('g1-A-implement-1').map(({ event }) => event)).toContain('turn_start');
  expect(await world.begin()).toMatchObject({ id: 1, stories: [{ status: 'running', stage: 'implement' }] });
  const { pid } = await world.agent('g1-A-implement-1');

  expect(await world.json(['goal', 'cancel', '1'])).toMatchObject({ outcome: 'cancelled', stories: [{ attempts: 0 }] });
  expect(isRunning(pid)).toBe(false);
  expect(world.subjects()).toEqual([]);
  expect(existsSync(join(world.workspace, 'runs/live/1'))).toBe(false);

  world.setScript({});
  expect(await world.resumeToEnd('--max-cost', '0.02')).toMatchObject({
    exit: 1,
    stop: { code: 'max_cost' },
    cost: 0.02,
  });
  expect(await world.resumeToEnd('--max-cost', '5')).toMatchObject({ exit: 0, status: 'satisfied', cost: 0.04 });
  expect(world.subjects()).toEqual(['A: tests for Story A', 'A: Story A']);
  expect(world.git(world.project, 'branch', '--list', 'set-aside/*')).toBe('');
});

test('tests that fail alike twice are written afresh, and the first ones leave no trace', async () => {
  const world = makeProject([story('A')], {
    'A-tests-1': { sh: `echo 'echo "FAIL impossible"; exit 1' > test/wrong.sh` },
    'A-implement-2': { sh: 'echo again > src/more' },
  });
  expect(statuses(await world.runToEnd())).toEqual({ A: 'passed 3' });
  expect(world.promptOf('g1-A-tests-3')).toMatch(/written afresh.*FAIL impossible/s);
  expect(world.git(world.project, 'diff', '--name-only', 'main', 'agent-loop/1')).toBe('src/A\ntest/A.sh');
});

test('a skipped story passes its recheck once a later one has delivered what it lacked', async () => {
  const world = makeProject([story('A'), story('B'), story('C', { dependsOn: ['A'] })], {
    'A-tests': { sh: `echo 'test -e src/A && test -e src/B' > test/A.sh` },
  });
  const run = await world.runToEnd('--max-attempts', '1');
  expect(run).toMatchObject({ exit: 0, status: 'satisfied' });
  expect(world.subjects().filter((subject) => !subject.includes('tests'))).toEqual([
    'B: Story B',
    'A: Story A',
    'C: Story C',
  ]);
  expect(world.agents()).toContain('g1-A-judge-again');
  expect(world.git(world.project, 'branch', '--list', 'set-aside/*')).toBe('');
});

test('--from keeps every story of the plan, none of them done, and --max-stories and a failed push are told', async () => {
  const stories = [...'ABCDEFG'].map((id) => story(id, { passes: true }));
  const world = makeProject([], { plan: { say: `Here it is.\n${JSON.stringify({ stories })}` } });
  const run = await world.outcome(['goal', 'run', '--from', 'A shop', ...world.common, '--max-stories', '1', '--push']);
  expect(run.stories.map(({ status }) => status)).toEqual(['passed', ...Array(6).fill('pending')]);
  expect(run).toMatchObject({ exit: 1, stop: { code: 'max_stories' }, pushed: { ok: false } });
  expect((await world.run(['goal', 'show', '1'])).stdout).toMatch(/reached --max-stories.*The push failed/);
});

test('what an agent installed outlasts its stage, and the checks get only what was set up', async () => {
  const install = 'mkdir -p node_modules/a src; touch node_modules/a/index.js; echo ok > src/A';
  const script = { 'A-implement': { sh: install }, 'A-review': { sh: 'cp node_modules/a/index.js "$HOME/seen"' } };
  const world = makeProject([story('A')], script, { '.gitignore': 'node_modules\n.env\n' });
  world.configure({ setup: 'touch .env' });
  expect(await world.runToEnd('--lint', 'ls .env && ! ls node_modules')).toMatchObject({ exit: 0 });
  expect(read(world.home, 'seen')).toBe('');
});

test('the files of a repo that an agent made inside the worktree are committed, not a link to it', async () => {
  const nest =
    'git init -q src; echo ok > src/A; cd src; git add A; git -c user.name=A -c user.email=a@b.invalid commit -qm A';
  const world = makeProject([story('A')], { 'A-implement': { sh: nest } });
  expect(await world.runToEnd()).toMatchObject({ exit: 0 });
  expect(world.git(world.project, 'show', 'agent-loop/1:src/A')).toBe('ok');
});

test('a check that hangs is ended, and the prompts of the workspace are used', async () => {
  const world = makeProject([story('A')]);
  world.configure({ stories: { checkMinutes: 0.03 } });
  write(world.workspace, { 'prompts/tests.md': 'In our style: {{story}}' });
  const run = await world.runToEnd('--max-attempts', '1', '--typecheck', 'sleep 600');
  expect(run.stories[0]).toMatchObject({ status: 'skipped', verdict: expect.stringContaining('timed out') });
  expect(world.promptOf('g1-A-tests-1')).toMatch(/^In our style: ## Story A/);
});

test('in a terminal, the Work screen follows the stories of the demo to their end, and opens a stage', async () => {
  const world = makeWorld();
  const terminal = openTerminal(world, [process.execPath, CLI, 'demo', '--stories'], { columns: 80, rows: 24 });
  await terminal.sees('1 Agents');
  terminal.press('2');
  await terminal.sees(/tax .*demo +try 1 +(implement|review|judge)/);
  const end = /tax .*try 1 +passed.*shipping .*try 2 +passed.*▲ points .*try 2 +SKIPPED/s;
  await expect.poll(terminal.screen).toMatch(end);
  terminal.press('j', 'Enter');
  await terminal.sees(/g1-tax-judge-1.*Conversation/s);
  terminal.press('q');
  await expect.poll(() => readdirSync(world.env.TMPDIR)).toEqual([]);
});

test("the demo harness passes no story but the demo's own", async () => {
  const world = makeProject([story('A')]);
  const run = await world.runToEnd('--ladder', 'demo', '--max-attempts', '1');
  expect(statuses(run)).toEqual({ A: 'skipped 1' });
});
