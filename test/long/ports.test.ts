import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world';

test('50 agents that are spawned at once, in two workspaces, share no port', async () => {
  const world = makeWorld();
  const workspaces = ['one', 'two'].map((name) => ['--workspace', join(world.base, name)]);
  // With room for just 50, every spawn has to find the block that is left.
  for (const flags of workspaces)
    await world.json([...flags, 'config', 'set', 'ports', '{"from": 18000, "to": 18499}']);
  const spawn = (at: number) =>
    world.json([...workspaces[at % 2], 'spawn', `a${at}`, '/recall', '--command', '--harness', 'demo', '--headless']);
  const ports = (await Promise.all(Array.from({ length: 50 }, (_, at) => spawn(at)))).map(({ port }) => port);
  expect(ports.sort()).toEqual(Array.from({ length: 50 }, (_, at) => 18_000 + 10 * at));
});
