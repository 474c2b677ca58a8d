import { expect, test } from 'vitest';
import manifest from '../../package.json';
import { PRICE_LIST } from '../../src/data/store/api-prices';
import { priceNames } from '../../src/domain/usage';
import { makeWorld } from '../support/world';

const CACHED = { input: 1000, output: 100, cacheRead: 100_000, cacheWrite: 2000 };
/** claude-sonnet-4-5 costs 3, 15, 0.30 and 3.75 USD for a million of each. */
const SONNET = (3000 + 1500 + 30_000 + 7500) / 1e6;
const turn = (model: string) => ({ event: 'turn_end', model, tokens: CACHED });

test("a request costs the config's price, or else the bundled one, and a figure says what it lacks or assumes", async () => {
  const world = makeWorld();
  const doubled = { input: 6, output: 30 };
  world.configure({ prices: { 'claude-sonnet-4-5-20250929': doubled, 'my-own-1': doubled } });
  const models = {
    listed: ['us.anthropic.claude-sonnet-4-5-20250929-v1:0'],
    configured: ['claude-sonnet-4-5-20250929'],
    own: ['my-own-1'],
    newer: ['claude-sonnet-4-9'],
    partly: ['claude-sonnet-4-5', 'made-up-1'],
  };
  await Promise.all(Object.entries(models).map(([name, used]) => world.record(name, used.map(turn))));
  const spend = (cost: number, costEstimated: boolean, unpricedTokens = 0) => ({
    cost: expect.closeTo(cost, 8),
    costEstimated,
    unpricedTokens,
  });
  const status = await world.json(['status']);
  expect(Object.fromEntries(status.agents.map((agent) => [agent.name, agent]))).toMatchObject({
    listed: spend(SONNET, false),
    configured: spend(2 * SONNET, false),
    own: spend(2 * SONNET, true),
    newer: spend(SONNET, true),
    partly: spend(SONNET, false, 103_100),
  });
  expect(status).toMatchObject(spend(7 * SONNET, true, 103_100));
  const { stdout } = await world.run(['status']);
  expect(stdout).toMatch(/newer .* ~\$0\.04\b.*partly .* \$0\.04\+.*~\$0\.29 \+ 103k tok.*API's prices/s);
});

test('a cost limit is refused for a model that is known to have no price', async () => {
  const flags = ['--harness', 'codex', '--model', 'made-up-1', '--max-cost', '1'];
  expect(await makeWorld().refusal(['spawn', 'a', 'Go.', ...flags])).toMatchObject({
    code: 'no_price',
    hint: expect.stringContaining('"made-up-1"'),
  });
});

test.each([
  ['claude-opus-5-2[1m]', 'claude-opus-5-2 claude-opus-5-1 claude-opus-5'],
  ['openai/GPT-6.1-sol', 'gpt-6.1-sol gpt-6-sol'],
  ['claude-sonnet-4-20250514', 'claude-sonnet-4-20250514'],
  ['sonnet', 'sonnet'],
])('%s is looked up as %s', (model, names) => {
  expect(priceNames(model).join(' ')).toBe(names);
});

test('the date that doctor shows is that of the bundled version', () => {
  expect(manifest.devDependencies[PRICE_LIST.source]).toBe(PRICE_LIST.version);
});
