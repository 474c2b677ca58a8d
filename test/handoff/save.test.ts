import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning, makeWorld, read, write } from '../support/world';
import { FILE, FIRST, makeClones } from './clones';

test('two clones that save at the same moment keep both decisions, and stay level with the remote', async () => {
  const { a, b, git, save, show, published } = makeClones();
  await Promise.all([
    save(a, '--decision', 'from a', '--active', 'a is active', '--author', 'claude'),
    save(b, '--decision', 'from b', '--next', 'b is next', '--author', 'Ann'),
  ]);
  for (const text of ['[CC] from a', '[Ann] from b', 'a is active', 'b is next']) expect(published()).toContain(text);
  for (const clone of [a, b]) {
    expect(await show(clone)).toMatchObject({ text: `${published()}\n`, saved: true, pushed: true });
    expect(git(clone, 'status', '-sb')).toBe('## main...origin/main');
  }
  expect((await save(a)).changed).toBe(false);
});

test('staged, unstaged and unpushed work is neither changed nor published, and a plain push works after', async () => {
  const { a, remote, git, save, commit, published } = makeClones();
  const unpushed = commit(a, 'private.txt');
  git(a, 'tag', '-am', 'Mine', 'v1');
  git(a, 'config', 'push.followTags', 'true');
  write(a, { 'a.txt': 'staged\n', 'b.txt': 'unstaged\n', 'new.txt': 'untracked\n' });
  git(a, 'add', 'a.txt');
  const state = () => [git(a, 'status', '--porcelain'), git(a, 'diff'), git(a, 'diff', '--cached')];
  const before = state();
  await save(a, '--decision', 'one');
  await save(a, '--decision', 'two');
  expect(state()).toEqual(before);
  expect(published()).toContain('two');
  expect(() => git(remote, 'cat-file', '-e', unpushed)).toThrow();
  expect(git(a, 'log', '--format=%s', 'origin/main..')).toBe('Merge the hand-off\nAdd private.txt');
  git(a, 'push', '-q');
  expect(git(remote, 'merge-base', 'main', unpushed)).toBe(unpushed);
});

test.each([false, true])(
  'a clone that is behind gets no other file, and its pull works (ahead too: %s)',
  async (ahead) => {
    const { a, b, remote, git, save, commit, published } = makeClones();
    commit(b, 'theirs.txt');
    git(b, 'push', '-q');
    await save(b, '--decision', 'b one');
    if (ahead) commit(a, 'private.txt');
    await save(a, '--decision', 'a one');
    await save(a, '--decision', 'a two');
    expect([read(a, 'theirs.txt'), git(a, 'status', '--porcelain')]).toEqual([null, '']);
    expect(read(a, FILE)).toMatch(/b one\n.*a one\n.*a two\n$/);
    expect(git(remote, 'ls-tree', '--name-only', 'main')).toBe('a.txt\nb.txt\ncontext\ntheirs.txt');
    await save(b, '--decision', 'b two');
    git(a, 'pull', '-q', ahead ? '--no-rebase' : '--ff-only');
    expect([read(a, 'theirs.txt'), read(a, FILE)]).toEqual(['theirs.txt\n', `${published()}\n`]);
  },
);

test('a rewrite by both stops, shows both and loses nothing, until a side is chosen', async () => {
  const { a, b, git, save, failedSave, show, published } = makeClones();
  await save(a, '--active', 'by a', '--next', 'next by a');
  const head = git(b, 'rev-parse', 'HEAD');
  const refusal = await failedSave(b, '--active', 'by b', '--decision', 'b decided');
  expect(refusal).toMatchObject({ code: 'conflict', exit: 1, message: expect.stringMatching(/by b.*by a/s) });
  expect((await show(b)).notes.join('\n')).toMatch(/by b.*by a/s);
  expect((await failedSave(b, '--yes')).code).toBe('conflict');
  expect([git(b, 'rev-parse', 'HEAD'), published().includes('by b')]).toEqual([head, false]);
  await save(b, '--force');
  expect(published()).toMatch(/by b.*next by a.*b decided/s);
  const { message } = await save(a, '--active', 'a again', '--theirs');
  expect(read(a, FILE)).toContain('by b');
  expect(read(/are in (.*)\./.exec(message)[1])).toContain('a again');
});

test('a failed push exits 1 and is remembered until a save mends it', async () => {
  const { a, b, remote, git, save, failedSave, show, published } = makeClones();
  await save(b, '--decision', 'from b');
  fs.renameSync(remote, `${remote}.away`);
  expect(await failedSave(a, '--decision', 'offline')).toMatchObject({ code: 'push_failed', exit: 1 });
  expect(await show(a)).toMatchObject({ offline: true, saved: true, pushed: false, failure: { code: 'push_failed' } });
  fs.renameSync(`${remote}.away`, remote);
  write(remote, { 'hooks/pre-receive': '#!/bin/sh\necho protected >&2\nexit 1\n' });
  fs.chmodSync(join(remote, 'hooks/pre-receive'), 0o755);
  expect((await failedSave(a)).message).toContain('protected');
  fs.rmSync(join(remote, 'hooks/pre-receive'));
  await save(a);
  expect(published()).toMatch(/from b\n.*offline/);
  expect((await show(a)).failure).toBeNull();
  expect(git(a, 'status', '-sb')).toBe('## main...origin/main');
});

test('an unsound file or repo is refused with its cause, and nothing changes', async () => {
  const { a, git, failedSave, edit, commit, published } = makeClones();
  const refused = async (code: string) => {
    const before = read(a, FILE);
    expect(await failedSave(a, '--decision', 'lost')).toMatchObject({ code, exit: 1 });
    expect(read(a, FILE)).toBe(before);
  };
  edit(a, () => FIRST.replace('v:1', 'V: 2'));
  await refused('newer_format');
  edit(a, () => `${FIRST}<<<<<<< HEAD\n- x\n=======\n- y\n>>>>>>> other\n`);
  await refused('conflict_markers');
  edit(a, () => FIRST);
  git(a, 'checkout', '-q', '--detach');
  await refused('detached_head');
  git(a, 'checkout', '-q', 'main');
  commit(a, 'c.txt');
  expect(() => git(a, 'rebase', '--exec', 'false', 'HEAD~1')).toThrow();
  await refused('repo_busy');
  git(a, 'rebase', '--abort');
  git(a, 'checkout', '-qb', 'topic');
  expect((await failedSave(a, '--decision', 'kept here')).code).toBe('no_upstream');
  expect(git(a, 'show', `HEAD:${FILE}`)).toContain('kept here');
  expect(published()).toBe(FIRST.trimEnd());
});

test('with no remote it commits, and old decisions leave only through history', async () => {
  const { repo, json, git } = makeWorld();
  const cwd = repo();
  const many = Array.from({ length: 200 }, (_, at) => `- 2026-02-01 [Pi] decision ${at} ${'x'.repeat(40)}\n`);
  write(cwd, { [FILE]: FIRST + many.join('') });
  expect(await json(['handoff', 'save'], { cwd })).toMatchObject({ changed: true, pushed: null });
  expect(read(cwd, FILE).length).toBeLessThanOrEqual(8000);
  expect(read(cwd, FILE)).toContain(many.at(-1));
  expect(git(cwd, 'show', `HEAD~1:${FILE}`)).toContain(many.join('').trimEnd());
});

test("an agent's edit of its own copy is tagged and pushed once, and its branch gets no commit", async () => {
  const { a, b, git, save, hook, edit, worktree, published } = makeClones();
  const agent = worktree('auth');
  const head = git(agent, 'rev-parse', 'HEAD');
  await save(b, '--active', 'by b', '--decision', 'from b');
  expect((await hook(agent, 'start', 'codex')).stdout).toMatch(/by b.*edit context\/current-state.md/s);
  edit(agent, (text) => `${text.replace('first active', 'by the agent')}- use a token bucket\n`);
  expect(await hook(agent, 'stop', 'codex')).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(published()).toMatch(/by the agent.*from b\n- \d{4}-\d\d-\d\d \[Codex\] use a token bucket$/s);
  await save(a, '--active', 'by a person');
  edit(agent, (text) => `${text}- then it crashed\n`);
  await save(a);
  expect(published()).toMatch(/by a person.*from b\n[^\n]*bucket\n[^\n]*\[Codex\] then it crashed$/s);
  expect([git(agent, 'rev-parse', 'HEAD'), git(a, 'status', '-sb')]).toEqual([head, '## main...origin/main']);
});

test('hooks are silent with no hand-off, and end a remote that never answers', async () => {
  const { a, base, git, repo, hook } = makeClones();
  for (const cwd of [base, repo()]) expect(await hook(cwd, 'start')).toEqual({ code: 0, stdout: '', stderr: '' });
  write(base, { ssh: `#!/bin/sh\ntrap '' TERM\necho $$ > '${base}/pid'\nexec sleep 600\n` });
  fs.chmodSync(join(base, 'ssh'), 0o755);
  git(a, 'config', 'core.sshCommand', join(base, 'ssh'));
  git(a, 'remote', 'set-url', 'origin', 'silent.invalid:repo');
  expect((await hook(a, 'start')).stdout).toMatch(/first active.*Offline/s);
  await expect.poll(() => isRunning(Number(read(base, 'pid')))).toBe(false);
});

test('on a branch that `git push` would refuse, it is saved here and says why it was not pushed', async () => {
  const { a, git, failedSave, published } = makeClones();
  git(a, 'switch', '-qc', 'experiment', 'origin/main');
  const { message } = await failedSave(a, '--active', 'Only an experiment');
  expect(message).toMatch(/committed on experiment.*tracks origin\/main, which has another name/);
  expect(published()).toBe(FIRST.trimEnd());
});

test('a pre-push hook that refuses holds', async () => {
  const { a, failedSave, published } = makeClones();
  fs.mkdirSync(join(a, '.git/hooks'), { recursive: true });
  fs.writeFileSync(join(a, '.git/hooks/pre-push'), '#!/bin/sh\n! grep -q ^refs/heads/main\n', { mode: 0o755 });
  expect((await failedSave(a, '--active', 'Not yet')).message).toContain('pre-push hook refused');
  expect(published()).toBe(FIRST.trimEnd());
});

test('where main tracks upstream, it goes to the fork', async () => {
  const { a, base, git, save, published } = makeClones();
  git(base, 'clone', '-q', '--bare', a, 'fork.git');
  git(a, 'remote', 'rename', 'origin', 'upstream');
  git(a, 'remote', 'add', 'origin', join(base, 'fork.git'));
  expect(await save(a, '--active', 'My own notes')).toMatchObject({ upstream: 'origin/main', pushed: true });
  expect(published()).toBe(FIRST.trimEnd());
});
