import { expect, test } from 'vitest';
import { messageFromTask } from '../../src/core/work/merge/commit-message';
import { sh } from '../support/recorded';
import { read } from '../support/world';
import { oneAgent, set } from './support';

const changed = (patch: string) => patch.match(/^\+[^+].*/gm);

/** A landed commit, beside the user's staged, unstaged and untracked work. */
async function landed() {
  const landing = await oneAgent();
  const { a, user, hook, land, everything } = landing;
  hook('commit-msg', 'printf "\\nHooked: yes\\n" >> "$1"');
  a.turn(`${set('1', 'A')}; echo new > n; rm g`);
  user(`${set('5', 'staged')}; git add f; ${set('9', 'unstaged')}; echo u > untracked`);
  const before = everything();
  const { commit } = await land({ message: '#1 Mine' });
  return { ...landing, before, commit };
}

test("the commit holds the agent's work alone, and the user's stays staged or not", async () => {
  const { user, commit } = await landed();
  expect(user('git log -1 --format="%H %an %B"')).toBe(`${commit} Una #1 Mine\n\nHooked: yes`);
  expect(['show', 'diff --cached', 'diff'].map((how) => changed(user(`git ${how}`)))).toEqual([
    ['+A', '+new'],
    ['+staged'],
    ['+unstaged'],
  ]);
});

test('undo and redo of a commit give back exactly what was there', async () => {
  const { a, before, everything } = await landed();
  const after = everything();
  await a.act('undo');
  expect(everything()).toEqual(before);
  await a.act('redo');
  expect(everything()).toEqual(after);
});

test.for([
  ['pushed', 'git update-ref refs/remotes/origin/main HEAD', 'already_pushed'],
  ['built on', 'git commit -qm Later', 'branch_moved'],
])('a commit that the user has %s is not undone', async ([, line, code]) => {
  const { a, user } = await landed();
  user(line);
  await expect(a.act('undo')).rejects.toMatchObject({ code });
});

test('the commit goes on the branch where HEAD is a symlink to it', async () => {
  const { a, user, land } = await oneAgent();
  a.turn(set('1', 'A'));
  user('ln -sf refs/heads/main .git/HEAD');
  expect(await land()).toMatchObject({ commit: user('git rev-parse main'), warnings: [] });
});

test('work that was merged before without a commit is committed now', async () => {
  const { a, user, land } = await oneAgent();
  a.turn(set('1', 'A'));
  user(set('9', 'unstaged'));
  await a.act('merge');
  await land();
  expect([changed(user('git show')), user('git status -s')]).toEqual([['+A'], ' M f']);
});

test.for([
  ['no identity', 'git config user.useConfigOnly true; git config --unset user.email', 'no_identity'],
  ['a key that cannot sign', 'git config commit.gpgSign true; git config gpg.program false', 'commit_failed'],
  [
    'a git bisect',
    'git commit -q --allow-empty -m 2; git commit -q --allow-empty -m 3; git bisect start HEAD HEAD~2',
    'target_busy',
  ],
])('with %s, the commit is refused and nothing changes', async ([, setUp, code]) => {
  const { a, user, land, everything } = await oneAgent();
  a.turn(set('1', 'A'));
  user(setUp);
  const before = everything();
  await expect(land()).rejects.toMatchObject({ code });
  expect(everything()).toEqual(before);
});

test('a hook that refuses changes nothing, whatever it writes', async () => {
  const { a, user, land, hook, everything } = await oneAgent();
  a.turn(set('1', 'A'));
  user('echo mine >> g');
  hook('pre-commit', 'echo tidied | tee g > made; echo Not so; exit 1');
  const before = everything();
  await expect(land()).rejects.toMatchObject({ code: 'hook_refused', message: expect.stringContaining('Not so') });
  expect(everything()).toEqual(before);
});

test('staged content outlasts a landing in a repo that is due for a gc', async () => {
  const { a, user, land, hook } = await oneAgent();
  a.turn(set('1', 'A'));
  hook('pre-commit', 'true');
  user(`git repack -qd; git commit -q --allow-empty -m Two; git repack -qd
    git config gc.autoPackLimit 1; git config gc.autoDetach false
    echo precious > g; git add g; echo later > g; find .git/objects -type f -exec touch -t 200001010000 {} +`);
  await land();
  expect(user('git show :g')).toBe('precious');
});

test.for(['--skip-worktree', '--assume-unchanged'])("the user's edit and flag stay in a file with %s", async (flag) => {
  const { a, project, user, land } = await oneAgent();
  a.turn(set('1', 'A'));
  const flagged = user(`git update-index ${flag} f; ${set('9', 'local')}; git ls-files -v f`);
  await land();
  expect(read(project, 'f')).toMatch(/^A\n.*local\n$/s);
  expect(changed(user('git show'))).toEqual(['+A']);
  expect(user('git ls-files -v f; git status -s')).toBe(flagged);
});

test.for(['--skip-worktree', '--assume-unchanged'])("the agent's edit of a file with %s is its work", async (flag) => {
  const { a, user, land } = await oneAgent();
  a.turn(`git update-index ${flag} f; ${set('1', 'A')}`);
  await land();
  expect(changed(user('git show'))).toEqual(['+A']);
});

test.for([
  ['.worktreeinclude', { before: 'echo .env > .worktreeinclude; echo secret > .env' }],
  ['setup', { before: 'echo secret > .env', config: { setup: 'cp "$MISSION_CONTROL_PROJECT/.env" .' } }],
] as const)('a file that %s copied in is not committed once git no longer ignores it', async ([, options]) => {
  const { a, user, land } = await oneAgent({ ...options, files: { '.gitignore': '.env\n' } });
  a.turn('echo dist > .gitignore; git add -A; git commit -qm All');
  expect((await land()).warnings).toEqual([expect.stringContaining('.env')]);
  expect(user('git show --format= --name-only')).toBe('.gitignore');
});

test('a file that setup made and git does not ignore is no work, also in a branch', async () => {
  const { a, user, land } = await oneAgent({ config: { setup: 'echo made > generated' } });
  a.turn(set('1', 'A'));
  await land();
  expect(user('git show --format= --name-only')).toBe('f');
});

test('a copy of an included file under another name is not committed', async () => {
  const files = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' };
  const { a, user, land } = await oneAgent({ files, before: 'echo secret > .env' });
  a.turn('mv .env dev.env; echo public > other');
  expect((await land()).warnings).toEqual([expect.stringContaining('dev.env')]);
  expect(user('git show --format= --name-only')).toBe('other');
});

test('a file of its own, in a folder that had only included files, is work', async () => {
  const before = 'echo local.env > .worktreeinclude; mkdir conf; echo secret > conf/local.env';
  const { a, user, land } = await oneAgent({ before, config: { setup: 'true' }, files: { '.gitignore': '*.env\n' } });
  a.turn('echo new > conf/app.json');
  await land();
  expect(user('git show --format= --name-only')).toBe('conf/app.json');
});

test('an agent in mid-turn: the plan says so, it is not removed, and --wait lands the whole', async () => {
  const { world, a, user, land } = await oneAgent();
  await world.record('a', [{ event: 'turn_start' }]);
  a.sh('echo > first');
  const plan = await a.plan('merge', { commit: true, rm: true });
  expect(plan.lines.join()).toMatch(/still at work.*--wait.*if it is done by then/);
  expect(await land({ rm: true })).toMatchObject({ removed: false, message: expect.stringContaining('still at work') });

  const waiting = world.json(['merge', 'a', '--commit', '--wait', '--yes']);
  a.sh('echo > second');
  await world.record('a', [{ event: 'turn_end' }, { event: 'agent_end' }]);
  await waiting;
  expect(user('git show --format= --name-only')).toBe('second');
});

test("settings in git's variables hold for a landing", async () => {
  const { world, a, user } = await oneAgent();
  a.turn(set('1', 'A'));
  const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'user.name', GIT_CONFIG_VALUE_0: 'Vera', GIT_DIR: '/nowhere' };
  await world.json(['merge', 'a', '--commit', '--yes'], { env });
  expect(user('git log -1 --format=%an')).toBe('Vera');
});

test("git's own error is passed on for a repo that it will not open", async () => {
  const { world, project } = await oneAgent();
  sh(world, project, 'git config core.repositoryformatversion 99');
  const { message, hint } = await world.refusal(['record', 'b', '--target', project]);
  expect(message).toContain('found 99');
  expect(hint).not.toContain('git init');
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
