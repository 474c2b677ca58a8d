import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { makeFleet, PROGRAMS, step } from './conformance';
import { UNATTENDED } from './programs';

/** Each of these tests also ends with the check that the tokens recorded are the tokens served. */

const FOLDERS = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'PI_CODING_AGENT_DIR', 'XDG_DATA_HOME'];
const FULL = { input: 1000, cacheRead: 990_000 };
const CACHED = { input: 1000, output: 100, cacheRead: 100_000 };
/** A model that the bundled prices have, and what CACHED costs with it. */
const LISTED = {
  claude: { model: 'claude-sonnet-4-5', cost: (1000 * 3 + 100 * 15 + 100_000 * 0.3) / 1e6 },
  codex: { model: 'gpt-5', cost: (1000 * 1.25 + 100 * 10 + 100_000 * 0.125) / 1e6 },
};

test.each(PROGRAMS)(
  '%s: parallel calls and an automatic compaction are counted, and rolled back across in both directions',
  async (program) => {
    const fleet = await makeFleet(program, 'headless');
    // Codex knows no context window for a made-up model.
    const args = [
      ...UNATTENDED[fleet.harness],
      ...(program === 'codex' ? ['-c', 'model_auto_compact_token_limit=500000'] : []),
    ];
    const parallel = { say: 'Two at once.', calls: [step('one'), step('two')], usage: CACHED };
    await fleet.spawn('a', script('Go.', parallel, { say: 'Full.', usage: FULL }), [], args);
    // OpenCode compacts at once, and then asks the model whether there is more to do.
    const turns = program === 'opencode' ? 3 : 2;
    expect(await fleet.settle('a')).toMatchObject({ status: 'done', turns, toolCalls: 2 });

    // It goes on in its own folder, though the message comes from a shell that names another.
    const env = Object.fromEntries(FOLDERS.map((name) => [name, join(fleet.base, 'elsewhere')]));
    expect(await fleet.run(['send', 'a', script('More.', step('three'), step('four'))], { env })).toMatchObject({
      code: 0,
    });
    expect(await fleet.settle('a')).toMatchObject({ status: 'done' });
    expect(fleet.model.served.map(({ kind }) => kind)).toContain('compaction');
    expect(fleet.lastRequest().raw).toContain('The work so far.');
    const later = (await fleet.turns('a')).find(({ files }) => files.includes('three.txt')).turn;

    // Back to before the compaction.
    await fleet.json('rollback', 'a', '0', '--yes');
    await fleet.json('send', 'a', script('Again.'));
    expect(await fleet.settle('a')).toMatchObject({ status: 'done' });
    expect(fleet.shown().sort()).toEqual(['one', 'two']);

    // And forward to after it.
    await fleet.json('rollback', 'a', String(later), '--yes');
    await fleet.json('send', 'a', script('Once more.'));
    expect(await fleet.settle('a')).toMatchObject({ status: 'done' });
    expect([fleet.shown(), fleet.has('a', 'four.txt')]).toEqual([['three'], false]);
  },
);

describe.each(['claude', 'codex'])('%s', (harness) => {
  const { model, cost } = LISTED[harness];
  const cached = (name: string) => ({ bash: step(name), usage: CACHED });

  test('has a cost and keeps a cost limit with no config', async () => {
    const fleet = await makeFleet(harness, 'headless');
    const flags = ['--model', model, '--max-cost', String(1.5 * cost)];
    await fleet.spawn('a', script('Go.', cached('one'), cached('two'), cached('three')), flags);
    const stopped = { stopReason: 'limit', turns: 2, cost: expect.closeTo(2 * cost, 6), costEstimated: false };
    expect(await fleet.settle('a')).toMatchObject(stopped);
  });
});

test('claude: its default model has a price, and so has a short name in the config', async () => {
  const fleet = await makeFleet('claude', 'headless');
  fleet.configure({ prices: { sonnet: { input: 100, output: 1000 } } });
  await fleet.spawn('a', script('Go.', step('one')), ['--max-cost', '5']);
  await fleet.spawn('b', script('Go.', step('one')), ['--max-cost', '5', '--model', 'sonnet']);
  expect(await fleet.settle('a')).toMatchObject({ status: 'done', cost: expect.any(Number), unpricedTokens: 0 });
  expect(await fleet.settle('b')).toMatchObject({ status: 'done', turns: 2, cost: expect.closeTo(0.4, 6) });
});

test('claude: a subagent on a model with no price stops it at a cost limit, until the config has one', async () => {
  const fleet = await makeFleet('claude', 'headless');
  const agents = JSON.stringify({ helper: { description: 'Helps', prompt: 'Help.', model: 'made-up-1' } });
  const prompt = script('Help.', step('one'), step('two'), step('three'));
  const help = {
    tool: 'Agent',
    input: { description: 'Help', subagent_type: 'helper', prompt, run_in_background: false },
  };
  await fleet.spawn('a', script('Go.', help), ['--max-cost', '5'], [...UNATTENDED.claude, '--agents', agents]);
  expect(await fleet.settle('a')).toMatchObject({
    stopReason: 'unpriced',
    detail: expect.stringContaining('made-up-1'),
  });
  expect(fleet.has('a', 'three.txt')).toBe(false);
  expect((await fleet.run(['status'])).stdout).toMatch(/\$[\d.]+\+.*have no price/s);
  expect(await fleet.refusal(['send', 'a', 'Go on.'])).toMatchObject({ code: 'no_price' });

  fleet.configure({ prices: { 'made-up-1': { input: 1, output: 1 } } });
  await fleet.json('send', 'a', script('Go on.'));
  expect(await fleet.settle('a')).toMatchObject({ status: 'done', unpricedTokens: 0 });
});

test('claude: its requests for titles and suggestions are counted, across /clear and a resume', async () => {
  const fleet = await makeFleet('claude', 'pane');
  const { terminal, model } = fleet;
  model.asides.usage = { input: 70, output: 7 };
  async function leave(command: string) {
    await fleet.settle('a');
    await fleet.staysAs('a', { status: 'idle' });
    await fleet.enter(terminal.paneOf('a'), command);
  }
  await fleet.spawn('a', script('Go.', step('one')));
  await leave('/clear');
  await expect.poll(() => fleet.events('a').filter(({ event }) => event === 'session_start')).toHaveLength(2);
  for (const label of ['Afresh.', 'Resumed.']) {
    await fleet.json('send', 'a', script(label));
    await leave('/exit');
    await fleet.becomes('a', 'done');
    expect((await fleet.agent('a')).tokens).toBe(fleet.paidTokens());
  }
  expect(model.served.map(({ kind }) => kind)).toContain('aside');
});

test('claude: a fork that the user makes by hand does not count its source again', async () => {
  const fleet = await makeFleet('claude', 'headless');
  await fleet.json('setup', 'claude', '--yes');
  for (const [name, flags] of [
    ['a', []],
    ['b', ['--continue', '--fork-session']],
    ['c', ['--continue']],
  ] as const) {
    await fleet.exec([...fleet.once(script('Go.')), ...flags], { cwd: fleet.project, env: { PI_AGENT_NAME: name } });
    expect(await fleet.agent(name)).toMatchObject({ tokens: 1100 });
  }
});
