import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeMacWorld } from '../support/platforms';
import { read } from '../support/world';

type Mac = ReturnType<typeof makeMacWorld>;

/** Agents that report through `record`, each with a process that the test owns. */
async function liveAgents(world: Mac, count: number) {
  const agents = Array.from({ length: count }, (_, at) => ({ name: `a${at}`, ...world.start(['sleep', '600']) }));
  for (const { name, child } of agents) {
    world.onCleanup(() => child.kill());
    await world.record(name, [{ event: 'session_start', pid: child.pid }, { event: 'turn_start' }]);
  }
  return agents;
}

const statuses = async (world: Mac, env: Record<string, string>) =>
  (await world.json(['status'], { env })).agents.map(({ status }) => status);

test('one run of ps answers for eight live agents', async () => {
  const world = makeMacWorld();
  await liveAgents(world, 8);
  const PS_CALLS = join(world.base, 'calls');
  expect(await statuses(world, { PS_CALLS })).toEqual(Array(8).fill('running'));
  expect(read(PS_CALLS).trim().split('\n')).toHaveLength(1);
});

test('where ps cannot run, a live agent is running, a dead one has crashed, and stop does not claim success', async () => {
  const world = makeMacWorld();
  const [, dead] = await liveAgents(world, 2);
  dead.child.kill();
  await dead.done;
  const env = { PS_DENIED: '1' };
  expect(await statuses(world, env)).toEqual(['running', 'crashed']);
  expect(await world.refusal(['stop', 'a0'], { env })).toMatchObject({ code: 'cannot_list_processes' });
  expect(await statuses(world, {})).toEqual(['running', 'crashed']);
});
