import { expect, test } from 'vitest';
import { makeWorld, write } from '../support/world';

test('history prints the newest 40 operations, and all of them with --all, an agent or --json', async () => {
  const world = makeWorld();
  await world.record('b', []);
  const removal = { version: 1, ts: 1, kind: 'rm', agent: 'a', agentId: 'a', label: 'removed' };
  const effect = { type: 'trash', item: 'purged', wasForced: true };
  const lines = Array.from({ length: 50 }, (_, at) =>
    JSON.stringify({ ...removal, id: `id${at}`, effect, ...(at === 49 && { kind: 'undo', reverts: 'id10' }) }),
  );
  write(world.workspace, { 'operations.jsonl': `${lines.join('\n')}\n{"cut short` });
  const rows = async (...args: string[]) => (await world.run(['history', ...args])).stdout.trim().split('\n').slice(1);
  const recent = await rows();
  expect(recent).toHaveLength(41);
  expect(recent.slice(-2)).toEqual([expect.stringMatching(/^id10 .* undone$/), expect.stringContaining('--all')]);
  expect(await rows('--all')).toHaveLength(50);
  expect(await rows('a')).toHaveLength(50);
  expect((await world.json(['history'])).operations).toHaveLength(50);
});
