import { expect, test } from 'vitest';
import { releaseIn } from '../support/release';
import { makeWorld, read, write } from '../support/world';

test('the release and this version record into one workspace, turn about', async () => {
  const world = makeWorld();
  const release = releaseIn(world);
  const project = world.repo();
  const views = () => Promise.all([world, release].map(async ({ json }) => (await json(['status'])).agents[0]));
  await world.record('a', [{ event: 'session_start' }], '--target', project);

  for (let turn = 0; turn < 6; turn++) {
    // One begins the turn, and the other ends it.
    const [first, second] = turn % 2 ? [world, release] : [release, world];
    await first.record('a', [
      { event: 'turn_start', prompt: `Step ${turn}` },
      { event: 'tool_call', tool: 'write', input: { path: 'a.txt' } },
    ]);
    write(project, { 'a.txt': `turn ${turn}\n` });
    for (const view of await views()) expect(view).toMatchObject({ status: 'running', turns: turn });
    await second.record('a', [{ event: 'turn_end', cost: 0.5, tokens: { input: 10 } }, { event: 'agent_end' }]);
    const done = { status: 'done', turns: turn + 1, cost: (turn + 1) / 2, tokens: (turn + 1) * 10, errors: 0 };
    for (const view of await views()) expect(view).toMatchObject(done);
  }
  const { turns } = await world.json(['log', 'a']);
  expect(turns.map(({ turn, files }) => [turn, files])).toEqual([0, 1, 2, 3, 4, 5].map((turn) => [turn, ['a.txt']]));

  await world.json(['rollback', 'a', '2', '--yes']);
  expect(read(project, 'a.txt')).toBe('turn 2\n');
  await release.record('a', [{ event: 'turn_start' }, { event: 'tool_call', tool: 'write', input: { path: 'a.txt' } }]);
  write(project, { 'a.txt': 'after the rollback\n' });
  await release.record('a', [{ event: 'turn_end' }, { event: 'agent_end' }]);
  await world.json(['rollback', 'a', '1', '--yes']);
  await world.json(['rollback', 'a', '6', '--yes']);
  expect(read(project, 'a.txt')).toBe('after the rollback\n');
});

test("each version keeps the other's killswitch, limit and spawned agent", async () => {
  const world = makeWorld();
  const release = releaseIn(world);
  const project = world.repo();
  await world.record('quiet', [{ event: 'session_start' }]);
  await world.json(['killswitch', 'quiet']);
  await release.record('quiet', [{ event: 'turn_start', prompt: 'A secret' }]);
  expect(await world.agent('quiet')).toMatchObject({ status: 'running', recording: false });
  await release.json(['killswitch', 'quiet', '--release']);
  expect(await world.agent('quiet')).toMatchObject({ status: 'running', recording: true });

  await world.json(['spawn', 'a', 'Go.', '--harness', 'demo', '--target', project, '--max-turns', '1']);
  await world.json(['wait', 'a']);
  await release.json(['send', 'a', 'Go on.', '--max-turns', '2']);
  expect((await world.json(['wait', 'a'])).agents[0]).toMatchObject({
    status: 'stopped',
    turns: 2,
    stopReason: 'limit',
  });
  expect(await world.refusal(['send', 'a', 'More.'])).toMatchObject({ code: 'limit_reached' });
});
