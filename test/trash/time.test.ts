import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { daysLater } from '../support/clock';
import { actionsOf, ownedAgent, sh } from '../support/recorded';
import { listing, read, write } from '../support/world';
import { ownBytes, withAgent } from './support';

const OWN = {
  '.env': 'key\n',
  'out/results.csv': '1,2\n',
  'build/notes.md': 'mine\n',
  'target/debug/run.log': 'no Cargo.toml is beside this\n',
  'data/raw/1.bin': 'x',
};

test('after 7 days only what can be made again goes, and undo writes the files back', async () => {
  const { world, agent, inWorktree, remove, unrelated, heldFiles } = await withAgent({
    'package.json': '{"scripts":{"build":"tsc"}}',
    'src/deep/b.txt': 'b\n',
  });
  world.configure({ maxFileBytes: 1000 });
  await agent.turn(
    'echo two > a.txt; ln -s a.txt link; echo x > run; chmod 750 run; echo p > private; chmod 600 private',
  );
  const remade = { 'node_modules/p/index.js': '', 'dist/main.js': '', 'src/__pycache__/b.pyc': '' };
  write(agent.cwd, { ...OWN, ...remade, big: Buffer.alloc(2000), 'clone/w': 'work\n' });
  inWorktree('git -C clone init -q; mkdir empty; chmod 700 src/deep');
  const state = () => ({ files: listing(agent.cwd), git: inWorktree('git status -sb; git diff-files --name-only') });
  const before = state();
  const own = [...Object.keys(OWN), 'big', 'clone/'].sort();

  const { plan } = await world.json(['rm', 'a', '--force', '--dry-run']);
  expect(actionsOf(plan)).toMatchObject({ '.env': 'keep', 'out/results.csv': 'keep', 'node_modules/': 'delete' });
  const { message, onlyCopies } = await remove();
  expect(onlyCopies.sort()).toEqual(own);
  expect(message).toContain('out/results.csv');

  await unrelated(6);
  expect(heldFiles()).toEqual(Object.keys(before.files).sort());
  await unrelated(8);
  expect(heldFiles()).toEqual(own.map((path) => path.replace('clone/', 'clone/w')));

  const undone = await world.json(['undo', 'a', '--yes'], daysLater(400));
  expect(undone.message).toMatch(/install and build again: .*node_modules/);
  for (const path of Object.keys(remade)) delete before.files[path];
  expect(state()).toEqual(before);
  expect(existsSync(join(agent.cwd, 'empty'))).toBe(true);
  expect(statSync(join(agent.cwd, 'src/deep')).mode & 0o777).toBe(0o700);
});

test('an undo on day 8 expires nothing of what it brings back', async () => {
  const { world, agent, remove } = await withAgent();
  write(agent.cwd, { 'node_modules/p.js': 'p', unmerged: 'work' });
  const before = listing(agent.cwd);
  await remove();
  await world.json(['undo', 'a', '--yes'], daysLater(8));
  expect(listing(agent.cwd)).toEqual(before);
});

test('what no checkpoint holds as it is now stays, and so do packages with a clone among them', async () => {
  const { world, agent, inWorktree, remove, unrelated, heldFiles } = await withAgent({
    'package.json': '{"scripts":{"build":"tsc"}}',
  });
  await world.json(['killswitch', 'a']);
  write(agent.cwd, {
    'a.txt': 'owe\n',
    'node_modules/fork/fix.js': 'fix',
    'dist/main.js': '',
    'dist/notes.md': 'mine',
  });
  inWorktree('git -C node_modules/fork init -q');
  await remove();
  await unrelated(8);
  expect(heldFiles()).toEqual(['a.txt', 'dist/main.js', 'dist/notes.md', 'node_modules/fork/fix.js']);
});

test('no file goes while its checkpoint cannot be read', async () => {
  const { world, agent, remove, unrelated, heldFiles, item } = await withAgent();
  await agent.turn('echo only > new');
  const blob = world.git(agent.cwd, 'hash-object', 'new');
  await remove();
  sh(world, item(), `rm -f agent/.git/mission-control/stores/*/objects/${blob.slice(0, 2)}/${blob.slice(2)}`);
  await unrelated(8);
  expect(heldFiles()).toContain('new');
});

test('the plan and the result of merge --rm name the ignored files', async () => {
  const { world, agent } = await withAgent();
  write(agent.cwd, { 'a.txt': 'two\n', 'out/results.csv': '1\n' });
  expect((await world.run(['merge', 'a', '--rm', '--dry-run'])).stdout).toContain('out/results.csv');
  expect((await world.json(['merge', 'a', '--rm', '--yes'])).message).toContain('out/results.csv');
  expect((await world.run(['rm', '--purge', '--dry-run'])).stdout).toContain('out/results.csv');
});

test('many old agents are slimmed in the background', async () => {
  const { world, unrelated } = await withAgent();
  const names = ['b', 'c', 'd', 'e', 'f'];
  for (const name of names) await world.json(['branch', 'a', name]);
  await world.json(['rm', 'a', ...names, '--yes']);
  await unrelated(8);
  const held = join(world.workspace, 'worktrees/.trash');
  await expect
    .poll(() => readdirSync(held).flatMap((name) => readdirSync(join(held, name))))
    .toEqual(Array(6).fill('.git'));
});

test('status and gc count the trash', async () => {
  const { world, inWorktree, remove } = await withAgent();
  inWorktree('mkdir data node_modules; for f in data/d node_modules/n; do head -c 2000000 /dev/urandom > $f; done');
  await remove();
  world.configure({ warnDiskBytes: 3_000_000 });
  const megabytes = ({ trash }) => ({ ...trash, bytes: Math.floor(trash.bytes / 1e6) });
  const status = await world.json(['status']);
  expect(megabytes(status)).toEqual({ agents: 1, bytes: 4 });
  expect(status.warnings).toEqual([expect.stringContaining('and the trash')]);
  for (const args of [['status'], ['status', '--all'], ['gc', '--dry-run']])
    expect((await world.run(args)).stdout).toMatch(/The trash holds 1 agent in 4\.\d+ MB/);
  expect(await world.refusal(['gc'])).toMatchObject({ code: 'needs_confirmation' });
  expect(megabytes(await world.json(['gc', '--yes']))).toEqual({ agents: 1, bytes: 2 });
  expect(megabytes(await world.json(['status']))).toEqual({ agents: 1, bytes: 2 });
});

test("after gc, landed agents keep alive neither the repo's files nor its old packs, and each still comes back", async () => {
  const { world, project, inProject } = await withAgent();
  inProject('for n in $(seq 40); do head -c 25000 /dev/urandom > $n; done; git add -A; git commit -qm Large');
  await world.json(['rm', 'a', 'a-source', '--purge', '--yes']);
  for (const name of ['b', 'c', 'd']) {
    const agent = await ownedAgent(world, name, project);
    await agent.turn(`echo ${name} > ${name}.txt`);
    await world.json(['merge', name, '--rm', '--yes']);
    await world.json(['rm', `${name}-source`, '--purge', '--yes']);
    inProject(`git add -A; git commit -qm ${name}; git gc -q`);
    if (name === 'c') await world.json(['gc', '--yes']);
  }
  expect((await world.json(['gc', '--yes'])).warnings).toEqual([]);
  expect(ownBytes(world.workspace, project)).toBeLessThan(150_000);
  await world.json(['undo', 'b', '--yes']);
  await world.json(['rollback', 'b', 'start', '--yes']);
  expect(read(world.workspace, 'worktrees/b/7')).toBe(read(project, '7'));
});

test('what was put beside the packages in their folder is named, and stays', async () => {
  const { world, agent, remove, heldFiles } = await withAgent({
    '.gitignore': '.venv/\nenv/\nvendor/\ntarget/\nnode_modules/\nbuild/\n',
    'Cargo.toml': '',
    'package.json': '{"scripts":{"build":"tsc"}}',
  });
  const own = [
    ...['.venv/notes.txt', 'env/data/1.bin', 'vendor/mine/lib.php', 'target/release/results.csv'],
    ...['node_modules/notes.md', 'build/genome.map'],
  ];
  const remade = [
    ...['.venv/lib/p.py', 'env/bin/python', 'vendor/acme/log/a.php', 'target/release/deps/a.rlib'],
    'node_modules/p/README.md',
  ];
  write(agent.cwd, {
    ...Object.fromEntries([...own, ...remade, 'env/pyvenv.cfg'].map((path) => [path, 'x'])),
    'vendor/composer/installed.json': '{"packages":[{"name":"acme/log"}]}',
  });
  expect((await remove()).onlyCopies).toEqual(expect.arrayContaining(own));
  await world.json(['gc', '--yes']);
  expect(heldFiles()).toEqual([...own, 'env/pyvenv.cfg'].sort());
});
