import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/needs';
import { interceptGit, ownedAgent, sh } from '../support/recorded';
import { CLI, isRunning, listing, makeWorld, read, type World, write } from '../support/world';

/** A world whose `pi` only writes down the folder that it was started in. */
function worldWithStandIn(env: Record<string, string> = { PI_WORKSPACE_ROOT: '' }) {
  const world = makeWorld(env);
  write(world.home, {
    'bin/pi': '#!/bin/sh\npwd > "$HOME/started-$PI_AGENT_NAME"\n',
    '.gitconfig': '[protocol "file"]\nallow = always\n',
  });
  chmodSync(join(world.home, 'bin/pi'), 0o755);
  world.env.PATH = `${world.home}/bin:${world.env.PATH}`;
  return world;
}

async function startedIn(world: World, name: string) {
  await expect.poll(() => read(world.home, `started-${name}`)).toContain('\n');
  return read(world.home, `started-${name}`).trim();
}

/** Spawns, and waits until the agent has ended. */
async function spawn(world: World, name: string, cwd: string, ...flags: string[]) {
  const spawned = await world.json(['spawn', name, 'Go', ...flags], { cwd });
  await world.json(['wait', name], { cwd });
  return { ...spawned, worktree: spawned.targets[0] };
}

const commandIn = (text: string) => /`(.+?)`/.exec(text)[1];

test('submodules are filled from what the project has, at any depth, with their remotes out of reach', async () => {
  const world = worldWithStandIn({});
  const [repo, library, inner] = ['project', 'library', 'inner'].map((name) => world.repo({ [name]: name }, name));
  sh(world, library, `git submodule -q add ${inner} deep; git commit -qm deep`);
  sh(
    world,
    repo,
    `git submodule -q add --name libs/one ${library} 'my lib'; git submodule -q add ${inner} absent
     git submodule -q update --init --recursive; git commit -qam subs
     git submodule -q deinit absent; rm -rf .git/modules/absent; echo new > new`,
  );
  sh(world, world.base, 'mkdir away; mv library inner away');
  const config = read(repo, '.git/config');
  const { worktree, remarks } = await spawn(world, 'a', repo, '--target', '.', '--carry');
  expect([read(worktree, 'my lib/library'), read(worktree, 'my lib/deep/inner')]).toEqual(['library', 'inner']);
  expect(world.git(worktree, 'status', '--porcelain')).toBe('?? new');
  expect(world.git(worktree, 'submodule', 'status', '--recursive', 'my lib')).toMatch(
    /^ \w+ my lib.*\n \w+ my lib\/deep/,
  );
  expect(world.git(join(worktree, 'my lib'), 'remote', 'get-url', 'origin')).toBe(library);
  expect(read(repo, '.git/config')).toBe(config);

  const agent = await ownedAgent(world, 'b', repo);
  await agent.turn('cd "my lib"; echo bump > library; git commit -qam bump; cd ..; git commit -qam bump');
  expect(read((await world.json(['branch', 'b', 'c'])).targets[0], 'my lib/library')).toBe('bump\n');

  expect(remarks).toEqual([expect.stringContaining('lacks the submodule absent')]);
  sh(world, world.base, `mv away/* .; ${commandIn(remarks[0])}`);
  expect(read(worktree, 'absent/inner')).toBe('inner');
});

test('an unlocked git-crypt repo works, and a filter that fails is refused with a way on', async () => {
  needs('git-crypt');
  const world = worldWithStandIn();
  const repo = world.repo({ '.gitattributes': 'secret filter=git-crypt\nother filter=broken\n', other: '' });
  sh(world, repo, 'git-crypt init; echo hush > secret; git add -A; git commit -qm secret');
  const { worktree } = await spawn(world, 'a', repo);
  expect([read(worktree, 'secret'), world.git(worktree, 'status', '--porcelain')]).toEqual(['hush\n', '']);

  sh(world, repo, 'git config filter.broken.smudge false; git config filter.broken.required true');
  const refusal = await world.refusal(['spawn', 'b', 'Go'], { cwd: repo });
  expect(refusal).toMatchObject({ code: 'filter_failed', hint: expect.stringContaining('--shared') });
  expect(world.git(repo, 'worktree', 'list').split('\n')).toHaveLength(2);
  await spawn(world, 'b', repo, '--shared');
});

test('a branch name or a folder that is taken leads to another', async () => {
  const world = worldWithStandIn({});
  const repo = world.repo();
  const branchOf = ({ targets }) => world.git(targets[0], 'branch', '--show-current');
  sh(world, repo, 'git branch agent; git branch Agent-b');
  write(world.workspace, { 'worktrees/a/mine': 'mine' });
  expect(branchOf(await spawn(world, 'a', repo, '--target', '.'))).toBe('agent-a');
  expect(listing(join(world.workspace, 'worktrees/a'))).toEqual({ mine: expect.stringContaining('mine') });
  expect(branchOf(await world.json(['branch', 'a', 'b']))).toBe('agent-b-2');
  sh(world, repo, 'git branch -D agent; git branch agent/c/old');
  expect(branchOf(await world.json(['branch', 'a', 'c']))).toBe('agent/c-2');
});

test('it starts in the folder of a monorepo that the user is in, and a post-checkout hook is named', async () => {
  const world = worldWithStandIn();
  const repo = world.repo({ 'pkg/app/a.txt': 'a', 'hooks/post-checkout': '#!/bin/sh\necho "$3" > hooked\n' });
  sh(world, repo, 'chmod +x hooks/*; git commit -qam x; git config core.hooksPath hooks; mkdir empty');
  const { worktree, remarks, dir } = await spawn(world, 'a', join(repo, 'pkg/app'));
  expect(await startedIn(world, 'a')).toBe(join(worktree, 'pkg/app'));
  expect([remarks, read(worktree, 'hooked')]).toEqual([[expect.stringMatching(/post-checkout.*"setup"/)], null]);
  sh(world, worktree, 'git mv pkg/app pkg/web; rm "$HOME/started-a"');
  await world.json(['send', 'a', 'More'], { cwd: repo });
  await world.json(['wait', 'a'], { cwd: repo });
  expect(await startedIn(world, 'a')).toBe(worktree);

  write(dirname(dirname(dir)), { 'config.json': JSON.stringify({ setup: commandIn(remarks[0]) }) });
  const second = await spawn(world, 'b', join(repo, 'empty'));
  expect([await startedIn(world, 'b'), read(second.worktree, 'hooked')]).toEqual([second.worktree, '1\n']);
  expect(second.remarks).toEqual(['Its worktree has no folder empty, so it starts at the root.']);
});

test.each(['SIGINT', 'SIGTERM', 'SIGKILL'] as const)('%s during the set-up leaves nothing', async (signal) => {
  const world = worldWithStandIn({});
  const repo = world.repo();
  write(world.dir('a'), { 'plan.md': 'mine' });
  world.configure({ setup: 'sleep 600 & echo $! > "$HOME/pid"; wait' });
  const { child, done } = world.start([process.execPath, CLI, 'spawn', 'a', 'Go', '--target', repo]);
  await expect.poll(() => read(world.home, 'pid')).toContain('\n');
  expect((await world.refusal(['spawn', 'a', 'Go', '--target', repo])).code).toBe('name_taken');
  child.kill(signal);
  await done;
  expect(child.signalCode).toBe(signal);
  if (signal === 'SIGKILL') expect((await world.json(['status'])).agents).toEqual([]);
  else {
    expect([readdirSync(world.dir('a')), world.git(repo, 'branch')]).toEqual([['plan.md'], '* main']);
    expect(readdirSync(join(repo, '.git/worktrees'))).toEqual([]);
  }
  world.configure({});
  const { worktree } = await spawn(world, 'a', repo, '--target', '.');
  expect([worktree, read(world.dir('a'), 'plan.md')]).toEqual([join(world.workspace, 'worktrees/a'), 'mine']);
  expect(world.git(repo, 'branch')).toBe('+ agent/a\n* main');
  expect(isRunning(Number(read(world.home, 'pid')))).toBe(false);
});

test('a branch has what was staged at its turn', async () => {
  const world = makeWorld();
  const agent = await ownedAgent(world, 'a', world.repo());
  await agent.turn('echo staged > a.txt; git add a.txt; echo later > a.txt');
  await agent.turn('git reset -q --hard; git prune');
  const [worktree] = (await world.json(['branch', 'a', 'b', '--turn', '0'])).targets;
  expect([world.git(worktree, 'show', ':a.txt'), read(worktree, 'a.txt')]).toEqual(['staged', 'later\n']);
});

test('a branch that is interrupted while git works leaves nothing', async () => {
  const world = makeWorld();
  const repo = world.repo();
  await ownedAgent(world, 'a', repo);
  const env = interceptGit(world, 'case "$*" in *"reset -q --hard"*) kill -INT $PPID;; esac');
  expect((await world.run(['branch', 'a', 'b'], { env })).code).toBe(null);
  expect([existsSync(world.dir('b')), world.git(repo, 'branch')]).toEqual([false, '+ agent/a\n* main']);
});

test.each([
  ['.bare', 'echo "gitdir: ./.bare" > .git'],
  ['shop.git', 'true'],
])('a bare repo in %s has one workspace, from anywhere in its layout', async (bare, finish) => {
  const world = worldWithStandIn();
  const [origin, top] = [world.repo({ 'src/a.txt': 'one\n' }), join(world.base, 'shop')];
  mkdirSync(top);
  sh(world, top, `git clone -q --bare ${origin} ${bare}; ${finish}`);
  const { hint } = await world.refusal(['spawn', 'a', 'Go'], { cwd: join(top, bare) });
  sh(world, top, `${commandIn(hint)}; git -C ${bare} worktree add -q -b aside ../aside`);
  const { worktree } = await spawn(world, 'a', top);
  for (const folder of ['.', bare, 'main/src', 'aside', worktree])
    expect((await world.json(['status'], { cwd: resolve(top, folder) })).agents).toMatchObject([{ name: 'a' }]);
  write(worktree, { 'src/a.txt': 'two\n' });
  await world.json(['merge', 'a', '--yes'], { cwd: top });
  expect(read(top, 'main/src/a.txt')).toBe('two\n');
  expect((await world.refusal(['handoff', 'show'], { cwd: top })).code).toBe('no_handoff');
});

test('on macOS a worktree lies on a path with no space, and its workspace is found from there', async () => {
  const rig = resolve(import.meta.dirname, '../rigs/as-macos.cjs');
  const world = worldWithStandIn({ PI_WORKSPACE_ROOT: '', NODE_OPTIONS: `--require ${JSON.stringify(rig)}` });
  const repo = world.repo();
  const { worktree, dir } = await spawn(world, 'a', repo);
  expect([dir, worktree]).toEqual([expect.stringContaining('Application Support'), expect.not.stringContaining(' ')]);
  write(worktree, { 'a.txt': 'two\n' });
  const second = await spawn(world, 'b', worktree);
  expect([dirname(second.dir), second.remarks]).toEqual([dirname(dir), []]);
});

test('a command that hangs in bisect has failed at its time-out', async () => {
  const world = makeWorld();
  const agent = await ownedAgent(world, 'a', world.repo({ check: 'true\n' }));
  await agent.turn('echo "sleep 600" > check');
  expect(await world.json(['bisect', 'a', '--timeout', '1', '--', 'sh', 'check'])).toMatchObject({
    turn: 0,
    output: 'The command timed out after 1 s.',
  });
});
