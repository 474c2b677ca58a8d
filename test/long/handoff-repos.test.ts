import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FILE, FIRST, makeClones } from '../handoff/clones';
import { CLI, read, write } from '../support/world';

function remoteHook(remote: string, name: string, script: string) {
  write(remote, {
    [`hooks/${name}`]: `#!/bin/sh\nunset GIT_DIR GIT_OBJECT_DIRECTORY GIT_QUARANTINE_PATH\n${script}\n`,
  });
  fs.chmodSync(join(remote, 'hooks', name), 0o755);
}

test('a configured branch holds the hand-off, and the checked-out one gets no commit', async () => {
  const { a, b, remote, git, save, show, configure, published } = makeClones();
  configure({ handoff: { branch: 'state' } });
  const head = git(a, 'rev-parse', 'HEAD');
  await save(a, '--decision', 'from a');
  await save(b, '--decision', 'from b');
  expect(published('state')).toMatch(/first active.*first decision\n.*from a\n.*from b$/s);
  expect((await show(a)).text).toContain('from b');
  expect(git(remote, 'ls-tree', '-r', '--name-only', 'state')).toBe(FILE);
  expect([git(a, 'rev-parse', 'HEAD'), git(a, 'status', '--porcelain')]).toEqual([head, '']);
});

test("two agents' rewrites conflict, which a stop hook leaves for the next show to tell", async () => {
  const { a, save, show, hook, edit, worktree, published } = makeClones();
  const [one, two] = [worktree('one'), worktree('two')];
  await save(one, '--active', 'by one');
  edit(two, (text) => text.replace('first active', 'by two'));
  expect((await hook(two, 'stop')).code).toBe(0);
  expect(published()).toContain('by one');
  expect((await show(a)).failure.message).toMatch(/by two.*by one/s);
  await save(two, '--force');
  expect(await show(a)).toMatchObject({ failure: null, text: expect.stringContaining('by two') });
});

test('a pull that rebases works after saves on top of unpushed work', async () => {
  const { a, b, git, save, commit } = makeClones();
  commit(a, 'private.txt');
  await save(a, '--decision', 'one');
  commit(a, 'more.txt');
  await save(a, '--decision', 'two');
  await save(b, '--decision', 'three');
  git(a, 'pull', '-q', '--rebase');
  expect(git(a, 'log', '--format=%s', 'origin/main..')).toBe('Add more.txt\nAdd private.txt');
  expect(read(a, FILE)).toMatch(/one.*two.*three/s);
});

test('a checkout with CRLF stays clean, and the remote gets LF', async () => {
  const { base, b, remote, git, save, show, published } = makeClones();
  git(base, 'clone', '-q', '-c', 'core.autocrlf=true', remote, 'windows');
  const cwd = join(base, 'windows');
  await save(b, '--decision', 'from b');
  await show(cwd);
  await save(cwd, '--active', 'two\nlines');
  expect([published().includes('\r'), /[^\r]\n/.test(read(cwd, FILE))]).toEqual([false, false]);
  expect([git(cwd, 'status', '--porcelain'), (await save(cwd)).changed]).toEqual(['', false]);
});

test('a shallow clone, a submodule and a worktree of a bare clone all save', async () => {
  const { base, a, remote, git, save, published } = makeClones();
  git(base, 'clone', '-q', '--depth=1', `file://${remote}`, 'shallow');
  git(a, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', remote, 'sub');
  git(base, 'clone', '-q', '--bare', remote, 'bare.git');
  git(join(base, 'bare.git'), 'worktree', 'add', '-q', '../tree', 'main');
  git(join(base, 'bare.git'), 'config', 'branch.main.remote', 'origin');
  for (const name of ['shallow', 'a/sub', 'tree']) {
    await save(join(base, name, 'context'), '--decision', `in ${name}`);
    expect([published().endsWith(name), git(join(base, name), 'status', '--porcelain')]).toEqual([true, '']);
  }
});

test('two clones of an empty remote each start a hand-off', async () => {
  const { base, git, json, save } = makeClones();
  git(base, 'init', '-q', '--bare', '-b', 'main', 'empty.git');
  const clones = ['one', 'two'].map((name) => join(base, name));
  for (const cwd of clones) {
    git(base, '-c', 'init.defaultBranch=main', 'clone', '-q', 'empty.git', cwd);
    await json(['handoff', 'init', '--yes'], { cwd });
  }
  for (const cwd of clones) await save(cwd, '--decision', cwd.slice(-3));
  expect(git(join(base, 'empty.git'), 'show', `main:${FILE}`)).toMatch(/one\n.*two$/);
  expect(git(clones[1], 'status', '-sb')).toBe('## main...origin/main\n?? .gitignore');
});

test('an edit and a commit that are made during the push are kept', async () => {
  const { a, remote, git, save, published } = makeClones();
  const commit = 'git -c user.name=Test -c user.email=test@example.invalid commit -qm Meanwhile a.txt';
  remoteHook(remote, 'post-receive', `rm "$0"; cd '${a}'; echo '- late' >> ${FILE}; echo two > a.txt; ${commit}`);
  await save(a, '--decision', 'early');
  expect(git(a, 'log', '--format=%s', 'origin/main..')).toBe('Merge the hand-off\nMeanwhile');
  await save(a);
  expect([published(), git(a, 'status', '--porcelain')]).toEqual([expect.stringMatching(/early\n.*late$/), '']);
});

test('a save that is killed after its push is finished by the next one', async () => {
  const { a, base, remote, git, start, save, published } = makeClones();
  remoteHook(remote, 'post-receive', `rm "$0"; kill -9 "$(cat '${base}/pid')"`);
  const { child, done } = start([process.execPath, CLI, 'handoff', 'save', '--decision', 'survives'], { cwd: a });
  write(base, { pid: String(child.pid) });
  expect((await done).code).toBeNull();
  await save(a);
  expect([published().match(/survives/g).length, git(a, 'status', '-sb')]).toEqual([1, '## main...origin/main']);
});

test('a remote that asks for a password fails the save, which commits all the same', async () => {
  const { a, git, failedSave, onCleanup } = makeClones();
  const server = createServer((_, response) =>
    response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="x"' }).end(),
  );
  onCleanup(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  git(a, 'remote', 'set-url', 'origin', `http://127.0.0.1:${server.address().port}/repo.git`);
  expect((await failedSave(a, '--decision', 'kept')).message).toContain('prompts disabled');
  expect(git(a, 'show', `HEAD:${FILE}`)).toContain('kept');
});

test("a newer format on the remote is not written over, and the user's text waits in the file", async () => {
  const { a, b, git, edit, failedSave, published } = makeClones();
  edit(b, () => FIRST.replace('v:1', 'v:2'));
  git(b, 'commit', '-qam', 'Newer');
  git(b, 'push', '-q');
  expect((await failedSave(a, '--decision', 'waits')).code).toBe('newer_format');
  expect([published().includes('waits'), read(a, FILE).includes('waits')]).toEqual([false, true]);
});

test('an untouched worktree adds nothing when the main checkout moves to an older branch', async () => {
  const { a, git, save, worktree } = makeClones();
  git(a, 'push', '-q', 'origin', 'main:older');
  await save(a, '--active', 'on main');
  worktree('idle');
  git(a, 'checkout', '-q', 'older');
  expect(await save(a)).toMatchObject({ changed: false, skipped: [] });
  expect(read(a, FILE)).toBe(FIRST);
});

test('unsaved text that a flag replaces is kept aside', async () => {
  const { a, save, edit } = makeClones();
  edit(a, (text) => text.replace('first active', 'never saved'));
  const { message } = await save(a, '--active', 'typed');
  expect(read(/kept in (.*)\./.exec(message)[1])).toContain('never saved');
});

test('a writer who was shown the newer text may replace it', async () => {
  const { a, b, git, save, show, commit, published } = makeClones();
  commit(a, 'code.txt');
  await save(a, '--active', 'by a');
  git(a, 'push', '-q');
  expect((await show(b)).text).toContain('by a');
  expect(git(b, 'status', '--porcelain')).toBe('');
  await save(b, '--active', 'by b');
  expect(published()).toContain('by b');
});
