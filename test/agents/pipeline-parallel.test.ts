import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLASHING, expectClashResolved, makeProject, statuses, story } from '../pipeline/project';
import { isRunning } from '../support/world';

test('a conflict, and checks that fail only together, go back to the implementer and cost no attempt', async () => {
  const world = makeProject(CLASHING.stories);
  world.setScript(CLASHING.script(world.project));
  const run = await world.runToEnd('--parallel', '3', '--max-attempts', '1');
  await expectClashResolved(world, run);
  expect(world.promptOf('g1-B-implement-1-v2')).toMatch(
    /conflicts with the stories that passed meanwhile, in list, test\/shared\.sh/,
  );
  expect(world.promptOf('g1-C-implement-1-v2')).toMatch(/checks fail together.*FAIL A/s);
  const folders = await Promise.all([...'ABC'].map(async (id) => (await world.agent(`g1-${id}-tests-1`)).targets[0]));
  expect(new Set(folders).size).toBe(3);
});

test('cancel ends every agent, and --max-cost holds across the stories', async () => {
  const waits = { sh: 'sleep 600' };
  const world = makeProject(
    [...'ABC'].map((id) => story(id)),
    { 'A-tests': waits, 'B-tests': waits },
  );
  await world.begin('--parallel', '2', '--max-cost', '0.04');
  const names = ['g1-A-tests-1', 'g1-B-tests-1'];
  for (const name of names)
    await expect.poll(() => world.events(name).map(({ event }) => event)).toContain('turn_start');
  const pids = await Promise.all(names.map(async (name) => (await world.agent(name)).pid));
  await world.json(['goal', 'cancel', '1']);
  expect(pids.filter(isRunning)).toEqual([]);
  expect(existsSync(join(world.workspace, 'agents/g1-C-tests-1'))).toBe(false);

  world.setScript({});
  const stopped = await world.resumeToEnd();
  expect(stopped.stop.code).toBe('max_cost');
  expect(stopped.cost).toBeLessThanOrEqual(0.05);
  const run = await world.resumeToEnd('--max-cost', '9', '--parallel', '3');
  expect(statuses(run)).toEqual({ A: 'passed 1', B: 'passed 1', C: 'passed 1' });
  expect(run.cost).toBe(0.12);
});

test("a package that one story adds is installed in the other story's worktree before they are checked together", async () => {
  const world = makeProject([story('A'), story('B')], {}, { '.gitignore': 'node_modules/\n', 'yarn.lock': '' });
  world.configure({ setup: 'mkdir -p node_modules; cp yarn.lock node_modules/installed' });
  world.setScript({
    'A-implement': { sh: 'mkdir src; echo ok > src/A; echo left-pad > yarn.lock' },
    'B-judge': { sh: `until git -C '${world.project}' cat-file -e agent-loop/1:src/A; do sleep 0.1; done` },
  });
  const run = await world.runToEnd('--parallel', '2', '--lint', 'cmp yarn.lock node_modules/installed');
  expect([statuses(run), world.agents().length]).toEqual([{ A: 'passed 1', B: 'passed 1' }, 8]);
});
