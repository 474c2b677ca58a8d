import { existsSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { actionsOf, agentAmongNestedRepos, recordedAgent, sh } from '../support/recorded';
import { listing, makeWorld, read, write } from '../support/world';

const everything = (path: string) => listing(path, /^$/);

test('holds what the shell did: rm, mv, sed -i and chmod', async () => {
  const world = makeWorld();
  const repo = world.repo({ gone: 'g\n', old: 'o\n', text: 'one\n', 'run.sh': 'r\n', key: 'k\n' });
  const before = listing(repo);
  const agent = await recordedAgent(world, 'a', repo);
  await agent.turn('rm gone; mv old new; sed -i.bak s/one/two/ text; rm text.bak; chmod +x run.sh; chmod 600 key', {
    named: false,
  });
  const after = listing(repo);
  expect((await agent.turns())[0].files).toEqual(['gone', 'new', 'old', 'run.sh', 'text']);
  const { stdout: patch } = await world.run(['diff', 'a', '0']);
  expect(read(world.workspace, 'target-patches/a@turn-0.patch')).toBe(patch);

  await agent.rollback('start');
  expect(listing(repo)).toEqual(before);
  await agent.undo();
  expect(listing(repo)).toEqual(after);
  await agent.redo();
  await world.exec(['git', 'apply'], { cwd: repo, input: patch });
  expect(listing(repo)).toEqual({ ...after, key: before.key });
});

test('a file that turn 0 deleted and turn 1 made again is gone at turn 0', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a', world.repo());
  await agent.turn('rm a.txt');
  await agent.turn('echo again > a.txt');
  await agent.rollback(0);
  expect(listing(agent.cwd)).toEqual({});
});

test('names nested repos as skipped, and holds the rest', async () => {
  const world = makeWorld();
  const agent = await agentAmongNestedRepos(world);
  expect((await agent.turns())[0]).toMatchObject({ files: ['a.txt'], skipped: ['clone/', 'sub/', 'unborn/'] });
});

test('the preview names each deletion and writes nothing, and undo brings it all back', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo plan > plan.md');
  await agent.turn('mkdir -p output/deep; echo r > output/deep/result.bin');
  write(agent.cwd, { 'mine.txt': 'typed by hand\n' });
  const [files, workspace] = [listing(agent.cwd), everything(world.workspace)];
  expect((await agent.plan(0)).files).toMatchObject([
    { action: 'delete', path: 'mine.txt', note: 'changed outside its turns' },
    { action: 'delete', path: 'output/deep/result.bin' },
  ]);
  expect(await world.refusal(['rollback', 'a', '0'])).toMatchObject({ code: 'needs_confirmation', exit: 1 });
  expect(everything(world.workspace)).toEqual(workspace);

  expect((await agent.rollback(0)).message).toContain('no conversation');
  expect(readdirSync(agent.cwd).sort()).toEqual(['.git', '.gitignore', 'audit.jsonl', 'plan.md', 'state.json']);
  expect(agent.subjects().slice(-2)).toEqual([
    '[a:safety] before rollback',
    '[a:rollback] rolled back to turn 0, 2 files',
  ]);
  expect((await agent.turns()).map(({ undone }) => undone)).toEqual([false, true]);
  await agent.undo();
  expect(listing(agent.cwd)).toEqual(files);
  expect((await agent.turns()).map(({ undone }) => undone)).toEqual([false, false]);
});

test.each(['a shared target', 'its own folder'])(
  'loses no ignored file in %s when the rules differ between turns',
  async (where) => {
    const world = makeWorld();
    const agent = await recordedAgent(world, 'a', where === 'a shared target' ? world.repo() : undefined);
    await agent.turn('echo .env > .gitignore; echo secret > .env; echo v1 > cache');
    await agent.turn('echo cache > .gitignore; echo v2 > cache; echo built > cache2; echo cache2 >> .gitignore');
    const later = listing(agent.cwd);
    await agent.rollback(0);
    // In a shared target, nobody can tell who wrote v2.
    const cache = where === 'a shared target' ? 'v2\n' : 'v1\n';
    expect(['.env', 'cache', 'cache2'].map((file) => read(agent.cwd, file))).toEqual(['secret\n', cache, 'built\n']);
    await agent.undo();
    expect(listing(agent.cwd)).toEqual(later);
  },
);

test('a checkpoint whose objects are missing fails the rollback, and nothing changes', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo first > a; echo first-b > b');
  const blob = world.git(agent.cwd, 'rev-parse', 'HEAD:b');
  await agent.turn('echo second > a; echo second > b');
  rmSync(join(agent.cwd, '.git/objects', blob.slice(0, 2), blob.slice(2)));
  const [before, subjects] = [listing(agent.cwd), agent.subjects()];
  expect(await world.refusal(['rollback', 'a', '0', '--yes'])).toMatchObject({ code: 'checkpoint_damaged' });
  expect([listing(agent.cwd), agent.subjects()]).toEqual([before, subjects]);
});

test("leaves the user's repo alone under inherited GIT_ variables, signing, failing hooks and no identity", async () => {
  const world = makeWorld();
  const [repo, other] = [world.repo(), world.repo({ o: 'o\n' }, 'other')];
  sh(world, repo, 'echo s > stashed; git stash -uq; echo staged > staged; git add staged');
  const trap = `#!/bin/sh\ntouch ${world.base}/ran\nexit 1\n`;
  const hooks = ['pre-commit', 'post-commit', 'post-checkout', 'reference-transaction', 'post-index-change', 'gpg'];
  write(world.home, Object.fromEntries(hooks.map((hook) => [`hooks/${hook}`, trap])));
  sh(world, world.home, 'chmod +x hooks/*');
  const settings = `[commit]\ngpgsign=true\n[gpg]\nprogram=${world.home}/hooks/gpg\n[core]\nhooksPath=${world.home}/hooks\nautocrlf=true\n[user]\nuseConfigOnly=true\n`;
  write(world.home, { '.gitconfig': settings });
  Object.assign(world.env, {
    GIT_DIR: join(other, '.git'),
    GIT_INDEX_FILE: join(other, '.git/index'),
    GIT_WORK_TREE: other,
  });
  const before = [everything(join(repo, '.git')), everything(other)];

  const agent = await recordedAgent(world, 'a', repo);
  await agent.turn('echo two > a.txt');
  await agent.rollback('start');
  expect(read(repo, 'a.txt')).toBe('one\n');
  expect([everything(join(repo, '.git')), everything(other)]).toEqual(before);
  await world.json(['branch', 'a', 'b', '--turn', '0']);
  expect(read(world.workspace, 'worktrees/b/a.txt')).toBe('two\n');
  expect(existsSync(join(world.base, 'ran'))).toBe(false);
});

test('holds the bytes on disk under eol and filter attributes, through an amend and a prune', async () => {
  const world = makeWorld();
  write(world.home, { '.gitconfig': '[filter "up"]\nclean = tr a-z A-Z\nsmudge = tr A-Z a-z\n' });
  const repo = world.repo({
    '.gitattributes': '*.bat eol=crlf\n*.up filter=up\n',
    'x.bat': 'a\r\nb\r\n',
    'x.up': 'low\n',
    plain: 'p\n',
  });
  const before = listing(repo);
  const agent = await recordedAgent(world, 'a', repo);
  await agent.turn(
    'rm x.bat x.up plain; git commit -qa --amend -m new; git reflog expire --expire=now --all; git gc -q --prune=now',
  );
  await agent.rollback('start');
  expect(listing(repo)).toEqual(before);
});

test('skips a 5 GB file, names it and leaves it alone', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a', world.repo({ grows: 'small\n' }));
  await agent.begin();
  write(agent.cwd, { huge: '', new: 'n\n' });
  for (const file of ['huge', 'grows']) truncateSync(join(agent.cwd, file), 5 * 2 ** 30);
  await agent.end();
  expect((await agent.turns())[0]).toMatchObject({ files: ['new'], skipped: ['grows', 'huge'] });
  expect(actionsOf(await agent.rollback('start'))).toEqual({ grows: 'keep', new: 'delete' });
  expect(['huge', 'grows'].map((file) => statSync(join(agent.cwd, file)).size)).toEqual([5 * 2 ** 30, 5 * 2 ** 30]);
});

test('never writes through a link, and asks before it removes an ignored file that is in the way', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(
    world,
    'a',
    world.repo({ 'src/x': 'x\n', out: 'a file\n', '.gitignore': '*.log\n' }),
  );
  const before = listing(agent.cwd);
  write(world.base, { 'outside/x': 'not ours\n' });
  await agent.turn(`rm -r src out; ln -s ${world.base}/outside src; mkdir out; echo precious > out/run.log`);
  const after = listing(agent.cwd);
  expect((await world.refusal(['rollback', 'a', 'start', '--yes'])).message).toContain('out');
  await agent.rollback('start', '--force');
  expect([listing(agent.cwd), read(world.base, 'outside/x')]).toEqual([before, 'not ours\n']);
  await agent.undo();
  expect(listing(agent.cwd)).toEqual(after);
});

test('refuses what cannot be a target, and a rollback that cannot be done, with the reason', async () => {
  const world = makeWorld();
  sh(world, world.base, 'git init -q unborn; git init -q home');
  const code = async (...args: string[]) => (await world.refusal(args)).code;
  expect(await code('record', 'x', '--target', world.home)).toBe('target_too_wide');
  expect(await code('record', 'x', '--target', 'unborn')).toBe('no_commit');
  expect(await code('record', 'x', '--target', 'nowhere')).toBe('bad_target');
  expect(existsSync(world.workspace)).toBe(false);

  const agent = await recordedAgent(world, 'a', world.repo());
  await agent.turn('echo two > a.txt');
  const rollback = (...args: string[]) => code('rollback', 'a', ...args, '--yes');
  expect(await rollback('9')).toBe('unknown_turn');
  expect(await rollback('first')).toBe('usage');
  expect(await rollback('start', '--keep', 'a.text')).toBe('unknown_path');
  expect(await rollback('start', '--conversation-only')).toBe('no_conversation');
  expect(await code('undo', 'a', '--yes')).toBe('nothing_to_undo');
  sh(world, agent.cwd, 'mkdir .git/rebase-merge');
  expect(await rollback('start')).toBe('target_busy');
  sh(world, world.base, 'rmdir project/.git/rebase-merge; mv project moved');
  expect(await rollback('start')).toBe('target_missing');
  sh(world, world.base, 'mv moved project');
  await agent.begin();
  expect(await rollback('start')).toBe('cannot_interrupt');
  expect(read(agent.cwd, 'a.txt')).toBe('two\n');
});
