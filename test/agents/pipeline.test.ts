import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statuses } from '../pipeline/project';
import { makeShop } from './pipeline-shop';
import { UNATTENDED } from './programs';

test("one story passes at once, one on the ladder's second harness, and one is skipped", async () => {
  const shop = await makeShop();
  const run = await shop.toEnd(...shop.goal, '--ladder', 'codex,claude', '--push');
  expect(statuses(run), JSON.stringify(run)).toEqual({ double: 'passed 1', square: 'passed 2', half: 'skipped 2' });
  const clone = join(shop.base, 'clone');
  shop.git(shop.base, 'clone', '-q', '-b', 'agent-loop/1', shop.remote, clone);
  expect(shop.git(clone, 'log', '--reverse', '--format=%s').split('\n')).toEqual([
    'First',
    'double: tests for Add double',
    'double: Add double',
    'square: tests for Add square',
    'square: Add square',
    'square: Add square',
  ]);
  expect(await shop.exec(['node', '--test'], { cwd: clone })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('pass 3'),
  });
  expect(shop.git(shop.project, 'rev-parse', 'agent-loop/1')).toBe(shop.git(clone, 'rev-parse', 'HEAD'));
  expect(shop.git(shop.project, 'show', 'set-aside/1/half:half.js')).toContain('n - 2');
  expect(run.stories.map(({ harness }) => harness)).toEqual(['codex', 'claude', 'claude']);
  const { turns } = await shop.json(['log', 'g1-square-implement-2']);
  expect(turns[0].files).toEqual(['square.js']);

  await shop.json(['branch', 'g1-half-implement-1', 'mine']);
  const { targets } = await shop.agent('mine');
  expect((await shop.exec(['cat', 'half.js'], { cwd: targets[0] })).stdout).toContain('n - 1');
});

test.for([
  ['claude', [], '--permission-mode'],
  ['codex', ['-s', 'read-only'], 'workspace-write'],
])('%s that may not edit stops the run with no attempt spent, and names the setting', async ([name, args, setting]) => {
  const shop = await makeShop(['double']);
  shop.configure({ args: { [name as string]: args } });
  expect(await shop.toEnd(...shop.goal, '--ladder', name as string)).toMatchObject({
    stop: { code: 'cannot_edit', hint: expect.stringContaining(setting as string) },
    stories: [{ status: 'pending', attempts: 0 }],
  });
});

test('at a usage limit it waits for the reset, and spends no attempt', async () => {
  const shop = await makeShop(['double'], (prompt) =>
    prompt.includes('# Your task') ? { limitFor: 6, bash: 'true' } : undefined,
  );
  const run = await shop.toEnd(...shop.goal, '--ladder', 'codex', '--max-attempts', '1');
  expect(run).toMatchObject({ status: 'satisfied', stories: [{ attempts: 1 }] });
  expect(run.stories[0].stages.flatMap(({ failure }) => failure ?? [])).toEqual(['codex is at its usage limit.']);
});

test('agents at work side by side share --max-cost, and each passes it by at most a turn', async () => {
  const steps = Array.from({ length: 30 }, () => ({ bash: 'sleep 0.2' }));
  const shop = await makeShop(['double', 'square'], undefined, { stepsFor: () => steps, comparesTokens: false });
  // A turn costs 1.
  shop.configure({ args: UNATTENDED, prices: { codex: { input: 1000, output: 0 } } });
  const run = await shop.toEnd(...shop.goal, '--ladder', 'codex', '--parallel', '2', '--max-cost', '12');
  expect(run).toMatchObject({ stop: { code: 'max_cost' }, stories: [{ attempts: 0 }, { attempts: 0 }] });
  expect([12, 13, 14]).toContain(run.cost);
});
