import { expect, test } from 'vitest';
import { script } from '../support/model';
import { halfOf } from '../support/rounds';
import { read, write } from '../support/world';
import { makeFleet, step } from './conformance';

const PAIRS = [
  ...['anthropic', 'openai', 'openai-codex', 'google'].map((provider) => ['pi', provider]),
  // OpenCode takes longest to start.
  ...halfOf(['anthropic', 'google', 'openai'], 1).map((provider) => ['opencode', provider]),
];

test.each(PAIRS)("%s on %s's default model is recorded, priced, rolled back and limited", async (harness, provider) => {
  const fleet = await makeFleet(harness, 'headless', { provider });
  const settings = JSON.parse(read(fleet.home, '.pi/agent/settings.json'));
  write(fleet.home, { '.pi/agent/settings.json': JSON.stringify({ ...settings, retry: { enabled: false } }) });

  const cached = { calls: [step('one'), 'exit 3'], usage: { cacheRead: 5000 } };
  // A minute's quota is no limit, and OpenCode tries again.
  const burst = harness === 'opencode' && provider === 'google' && { fail: 429, times: 1 };
  await fleet.spawn('a', script('Go.', cached, { bash: step('two'), quota: [12, 85], ...burst }));
  const agent = await fleet.settle('a');
  const [{ model }] = fleet.model.served.filter(({ kind }) => kind === 'turn');
  expect(agent).toMatchObject({ status: 'done', turns: 3, toolCalls: 3, errors: 1, tokens: 8300, unpricedTokens: 0 });
  expect(agent.cost).toBeGreaterThan(0);
  if (harness === 'pi') {
    expect(agent).toMatchObject({ model: `${provider}/${model}`, context: { used: 1100 } });
    const windows = [
      { provider, window: '5h', usedPercent: 12 },
      { provider, window: '7d', usedPercent: 85 },
    ];
    expect((await fleet.json('status')).quotas).toMatchObject(provider === 'google' ? [] : windows);
  }

  await fleet.json('rollback', 'a', '0', '--yes');
  await fleet.json('send', 'a', script('More.', step('three'), { limitFor: 7200 }));
  await fleet.run(['wait', 'a']);
  const { limit } = await fleet.agent('a');
  expect([fleet.shown(), fleet.has('a', 'two.txt')]).toEqual([['one', 'three'], false]);
  expect(limit.resetsAt / 60_000).toBeCloseTo(fleet.model.limits.get(7200).resetsAt / 60, 0);
});
