import { expect, test } from 'vitest';
import { AgentPaths } from '../../src/data/store/paths';
import { repriced } from '../../src/features/stories/control';
import { makeWorld, read, write } from '../support/world';

test('a step that was run again after a reboot is priced with all its agents', async () => {
  const world = makeWorld();
  for (const name of ['g1-A-tests-1', 'g1-A-tests-1-2']) {
    await world.record(name, [{ event: 'turn_end', model: 'made-up-1', tokens: { input: 1_000_000, output: 0 } }]);
    const spec = new AgentPaths(world.workspace, name).file('agent.json');
    write('/', { [spec]: JSON.stringify({ ...JSON.parse(read(spec)), run: 'the-run' }) });
  }
  world.configure({ prices: { 'made-up-1': { input: 3, output: 0 } } });
  const stages = [{ agent: 'g1-A-tests-1-2', cost: null, unpricedTokens: 2_000_000 }];
  expect(repriced(world.workspace, { uid: 'the-run', cost: null, stages, stories: [] }).cost).toBe(6);
});
