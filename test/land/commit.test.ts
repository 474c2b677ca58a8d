import { expect, test } from 'vitest';
import { messageFromTask } from '../../src/core/operations/commit-message';
import { read } from '../support/world';
import { landingWorld, set } from './support';

const changed = (patch: string) => patch.match(/^\+[^+].*/gm);

test("the commit holds the agent's work alone, the user's stays staged or not, and undo takes it back", async () => {
  const { user, agents, hook, everything } = await landingWorld();
  const [a] = agents;
  hook('commit-msg', 'printf "\\nHooked: yes\\n" >> "$1"');
  a.turn(`${set('1', 'A')}; echo new > n; rm g`);
  user(`${set('5', 'staged')}; git add f; ${set('9', 'unstaged')}; echo u > untracked`);
  const before = everything();
  const { commit } = await a.act('merge', { commit: true, message: '#1 Mine' });
  expect(user('git log -1 --format="%H %an %B"')).toBe(`${commit} Una #1 Mine\n\nHooked: yes`);
  expect(['show', 'diff --cached', 'diff'].map((how) => changed(user(`git ${how}`)))).toEqual([
    ['+A', '+new'],
    ['+staged'],
    ['+unstaged'],
  ]);
  const after = everything();
  await a.act('undo');
  expect(everything()).toEqual(before);
  await a.act('redo');
  expect(everything()).toEqual(after);

  user('git update-ref refs/remotes/origin/main HEAD');
  await expect(a.act('undo')).rejects.toMatchObject({ code: 'already_pushed' });
  user('git commit -qm Later');
  await expect(a.act('undo')).rejects.toMatchObject({ code: 'branch_moved' });

  // Work that was merged before without a commit is committed now.
  a.turn(set('A', 'B'));
  await a.act('merge');
  await a.act('merge', { commit: true });
  expect([changed(user('git show')), user('git status -s')]).toEqual([['+B'], ' M f\n?? untracked']);
});

test('a refused commit leaves the checkout as it was, and what a hook changed can be had back', async () => {
  const { project, user, agents, hook, everything } = await landingWorld();
  const [a] = agents;
  a.turn(set('1', 'A'));
  user('echo mine >> g');
  const before = everything();
  const refusal = () => a.act('merge', { commit: true }).catch((error) => error);
  user('git config user.useConfigOnly true; git config --unset user.email');
  expect((await refusal()).code).toBe('no_identity');
  user('git config user.email una@example.invalid; git config commit.gpgSign true; git config gpg.program false');
  expect((await refusal()).code).toBe('commit_failed');
  user('git config commit.gpgSign false');
  hook('pre-commit', 'echo tidied | tee g > made; echo Not so; exit 1');
  expect(await refusal()).toMatchObject({ code: 'hook_refused', message: expect.stringContaining('Not so') });
  expect(everything()).toEqual(before);
  await a.act('redo');
  expect(read(project, 'g')).toBe('tidied\n');
  await a.act('undo');

  hook('pre-commit', 'echo tidied >> f; git add f');
  expect((await a.act('merge', { commit: true })).warnings).toEqual([expect.stringContaining('hook changed f')]);
  expect([changed(user('git show')), user('git status -s')]).toEqual([['+A', '+tidied'], ' M g']);
  await a.act('undo');
  expect(everything()).toEqual(before);
});

test('a commit message is drafted from the task', () => {
  const long = `Move ${'the orders and '.repeat(6)}more`;
  expect(
    ['please add a limit.', 'parseDate() is slow', 'Fix it. Then test,\r\n  twice', long].map(messageFromTask),
  ).toEqual([
    'Add a limit',
    'parseDate() is slow',
    'Fix it\n\nFix it. Then test,\n  twice',
    expect.stringMatching(/^Move .{50,66}\w…\n\nMove .*\n.*more$/),
  ]);
});
