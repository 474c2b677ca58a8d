import { expect, test } from 'vitest';
import { listing, read } from '../support/world';
import { LINES, landingWorld, set } from './support';

test('real conflicts are foretold, agents land in order until one fails, and that one resolves it', async () => {
  const { world, project, user, agents } = await landingWorld(['a', 'b', 'c']);
  const [a, b, c] = agents;
  const foretold = async () => (await a.act('conflicts')).conflicts.map(({ agents, files }) => `${agents}: ${files}`);
  a.turn(set('1', 'A'));
  b.turn(`${set('1', 'B')}; git commit -qam Mine`);
  c.sh(`${set('9', 'C')}; echo c > g`);
  user('echo user > g');
  expect(await foretold()).toEqual(['c: g', 'a,b: f']);
  world.configure({ checks: { test: '! grep -q C f || grep -q AB f' } });
  expect((await a.act('compare', { other: 'b', more: ['c'] })).agents.map(({ name }) => name)).toEqual(['a', 'b', 'c']);

  const flags = { commit: true, check: true, rm: true };
  expect(await a.act('merge', { ...flags, others: ['b', 'c'] })).toMatchObject({
    landed: ['a'],
    notLanded: ['b', 'c'],
    error: { code: 'conflict' },
  });
  expect(await foretold()).toEqual(['b: f', 'c: g']);

  const before = [listing(b.cwd), b.sh('git rev-parse HEAD; git status -s')];
  expect(await b.act('merge', { resolve: true })).toMatchObject({ conflicts: ['f'], sent: false });
  expect([read(b.cwd, 'f'), read(b.cwd, 'g')]).toEqual([expect.stringMatching(/^<{7} HEAD\nB\n=+\nA\n>{7}/), 'user\n']);
  await expect(b.act('merge', { force: true })).rejects.toMatchObject({ code: 'conflict_markers' });
  await b.act('undo');
  expect([listing(b.cwd), b.sh('git rev-parse HEAD; git status -s')]).toEqual(before);
  await b.act('merge', { resolve: true });
  b.turn(`printf '${LINES.replace('1', 'AB')}' > f; git commit -qam Resolved`);

  // The conflict of c is with what the user has not committed.
  await c.act('merge', { resolve: true });
  c.turn('echo both > g');
  await expect(c.act('merge', flags)).rejects.toMatchObject({ code: 'entangled' });
  await b.act('merge', flags);
  expect([user('git show --format= --name-only'), user('git status -s')]).toEqual(['f', ' M g']);
  user('git commit -qam Users');
  await c.act('merge', flags);
  expect([read(project, 'f'), read(project, 'g'), user('git status -s')]).toEqual([
    LINES.replace('1', 'AB').replace('9', 'C'),
    'both\n',
    '',
  ]);
});

test('--check tries the merged result, and merges only the files that passed', async () => {
  const { world, project, user, agents, everything } = await landingWorld();
  const [a] = agents;
  a.turn('echo > caller');
  await expect(a.act('merge', { check: true })).rejects.toMatchObject({ code: 'no_checks' });
  // The user deletes the file while the first check runs.
  world.configure({ checks: { test: `rm -f ${project}/g; cat g` } });
  await expect(a.act('merge', { check: true })).rejects.toMatchObject({ code: 'checks_failed' });
  expect(read(project, 'caller')).toBeNull();
  user('git commit -qam Gone');
  const before = everything();
  expect((await a.act('merge', { check: true, resolve: true })).message).toMatch(/With both together.*cat g/);
  expect([everything(), read(a.cwd, 'g'), a.sh('git status -s')]).toEqual([before, null, '?? caller']);
});
