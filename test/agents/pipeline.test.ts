import { expect, test } from 'vitest';
import { makeShop } from './pipeline-shop';

test("one story passes at once, one on the ladder's second harness, and one is skipped", async () => {
  const shop = await makeShop();
  const run = await shop.toEnd(...shop.goal, '--ladder', 'codex,claude', '--push');
  await shop.expectResult(run);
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
