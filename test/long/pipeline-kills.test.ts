import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { CLASHING, expectClashResolved, holdAt, killOurs, makeProject, story } from '../pipeline/project';
import { pairs } from '../support/rounds';
import { read, write } from '../support/world';

const WORK = {
  tests: `echo 'grep -qx ok src/A' > test/A.sh`,
  implement: 'mkdir -p src; echo ok > src/A; git add src; git -c user.name=A -c user.email=a@b.invalid commit -qm Mine',
  review: ':',
  judge: ':',
};
const CASES = pairs(['engine', 'machine'], Object.keys(WORK));

test.for(CASES)('a kill of the %s in the stage %s resumes with no second commit', async ([what, stage]) => {
  const world = makeProject([story('A')]);
  const hold = join(world.base, 'hold');
  world.setScript({ 'A-implement': { sh: WORK.implement }, [`A-${stage}`]: { sh: `${WORK[stage]}; ${holdAt(hold)}` } });
  await world.begin();
  await expect.poll(() => existsSync(hold)).toBe(true);
  const name = `g1-A-${stage}-1`;
  const { pid } = await world.agent(name);
  expect(killOurs(world, 'runner', 'engine', ...(what === 'machine' ? ['supervisor'] : []))).toBeGreaterThan(1);
  if (what === 'machine') process.kill(pid, 'SIGKILL');
  else write(hold, { go: '' });

  expect(await world.resumeToEnd()).toMatchObject({ exit: 0, stories: [{ status: 'passed', attempts: 1 }] });
  expect(world.subjects()).toEqual(['A: tests for Story A', 'Mine']);
  const once = Object.keys(WORK).map((each) => `g1-A-${each}-1`);
  expect(world.agents()).toEqual([...once, ...(what === 'machine' ? [`${name}-2`] : [])].sort());
});

test.for(['checks', 'push'])('a kill during the %s is mended by the runner', async (place) => {
  const world = makeProject([story('A')]);
  const [hold, remote] = ['hold', 'remote.git'].map((name) => join(world.base, name));
  world.git(world.base, 'init', '-q', '--bare', remote);
  world.git(world.project, 'remote', 'add', 'origin', remote);
  if (place === 'push')
    world.git(world.project, 'config', 'remote.origin.receivepack', `${holdAt(hold)}; git receive-pack`);
  await world.begin('--push', '--lint', place === 'checks' ? `${holdAt(hold)}; true` : 'true');
  await expect.poll(() => existsSync(hold)).toBe(true);
  expect(killOurs(world, 'engine')).toBe(1);
  await expect.poll(async () => (await world.json(['goal', 'show', '1'])).pushed).toMatchObject({ ok: true });
  write(hold, { go: '' });
  expect(world.git(remote, 'log', '--format=%s', 'agent-loop/1')).toBe('A: Story A\nA: tests for Story A\nFirst');
  expect(world.agents()).toHaveLength(4);
});

async function killUntilDone(world: ReturnType<typeof makeProject>) {
  let kills = 0;
  for (let round = 0; read(world.workspace, 'runs/live/1') !== null; round++) {
    // The pause picks the moment of the kill, and waits for nothing. It grows, so that a slow machine gets on too.
    await delay(200 + ((round * 377) % 1500) + round * 50);
    kills += killOurs(world, 'engine');
  }
  expect(kills).toBeGreaterThan(3);
  return world.resumeToEnd();
}

test('kills of a parallel run repeat no finished step, land no story twice, and leave a branch that passes', async () => {
  const world = makeProject(CLASHING.stories);
  world.setScript(CLASHING.script(world.project));
  await world.begin('--parallel', '3');
  const run = await killUntilDone(world);
  await expectClashResolved(world, run);
  // Each agent that finishes costs 0.01: four for each story, and three more for each of the two that came back.
  expect(run.cost).toBe(0.18);
});
