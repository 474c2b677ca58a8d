import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { unpack } from '../promises/unpack';
import { makeWorld, type World, write } from '../support/world';

const modeOf = (...path: string[]) => (statSync(join(...path)).mode & 0o777).toString(8);

/** The files under `root` that another user can read, if they can reach `root`. */
function exposed(root: string, path = root): string[] {
  const stats = lstatSync(path);
  if (stats.isFile()) return stats.mode & 0o044 ? [relative(root, path)] : [];
  if (!stats.isDirectory() || !(stats.mode & 0o011)) return [];
  return readdirSync(path).flatMap((name) => exposed(root, join(path, name)));
}

function openWorld() {
  const umask = process.umask(0o022);
  onTestFinished(() => void process.umask(umask));
  const world = makeWorld();
  return { ...world, project: world.repo() };
}

/** An agent that stays, with a check of its work, and one in the trash. */
async function work(world: World & { project: string }) {
  const options = { cwd: world.project };
  for (const name of ['kept', 'gone']) {
    await world.json(['record', `${name}-source`, '--target', world.project], options);
    const { targets } = await world.json(['branch', `${name}-source`, name], options);
    write(targets[0], { 'new.txt': 'new\n' });
    await world.record(name, [{ event: 'turn_start' }, { event: 'turn_end' }], '--workspace', await rootOf(world));
  }
  await world.json(['check', 'kept', '--save', '--', 'true'], options);
  await world.json(['rm', 'gone', '--force', '--yes'], options);
  await world.json(['killswitch', '--all'], options);
}

async function rootOf(world: World & { project: string }): Promise<string> {
  return (await world.json(['status'], { cwd: world.project })).workspace;
}

test.for(['its own', 'a named'])('with %s workspace, others can read nothing of a private repo', async (kind) => {
  const world = openWorld();
  if (kind === 'its own') delete world.env.PI_WORKSPACE_ROOT;
  chmodSync(world.project, 0o700);
  chmodSync(world.base, 0o755);
  world.env.MISSION_CONTROL_LOG = join(world.base, 'debug.log');
  await world.json(['setup', 'claude', '--yes'], { cwd: world.project });
  await work(world);
  expect(exposed(world.base)).toEqual([]);
});

test("a worktree's files keep their usual modes", async () => {
  const world = openWorld();
  await work(world);
  expect(exposed(join(world.workspace, 'worktrees/kept'))).toEqual(['.git', 'a.txt', 'new.txt']);
});

test("a workspace that is the user's project stays as open as it was, and our entries in it are closed", async () => {
  const world = openWorld();
  write(world.project, { 'runs/first.csv': '1\n', 'patterns/mine.md': 'mine\n' });
  const outsideGit = () => exposed(world.project).filter((path) => !path.startsWith('.git/'));
  const before = outsideGit();
  world.env.PI_WORKSPACE_ROOT = world.project;
  await work(world);
  expect(outsideGit()).toEqual(before);
  expect(exposed(world.home)).toEqual([]);
});

test('a folder that the user made for the workspace keeps its mode', async () => {
  const world = openWorld();
  mkdirSync(world.workspace);
  await work(world);
  expect(modeOf(world.workspace)).toBe('755');
  expect(exposed(world.workspace)).toEqual([]);
});

test("worktrees are closed in a linked folder that also has the user's files", async () => {
  const world = openWorld();
  const disk = join(world.base, 'disk');
  write(disk, { 'film.mp4': '' });
  mkdirSync(world.workspace);
  symlinkSync(disk, join(world.workspace, 'worktrees'));
  await work(world);
  expect(exposed(disk)).toEqual(['film.mp4']);
});

test.for(['workspace-1', 'workspace-2'])('%s of an older release is closed once it is opened', async (name) => {
  const world = unpack(name);
  write(world.home, { '.local/state/mission-control/worktrees/old/a/a.txt': 'one\n' });
  execFileSync('chmod', ['-R', 'go+rX', world.workspace, world.home]);
  await world.json(['status']);
  expect([...exposed(world.workspace), ...exposed(world.home)]).toEqual([]);
});

test("an older workspace among the user's files is closed, and those files are not", async () => {
  const world = unpack('workspace-2');
  write(world.workspace, { 'notes.md': '', 'agents/README.md': '' });
  execFileSync('chmod', ['-R', 'go+rX', world.workspace]);
  await world.json(['status']);
  expect(exposed(world.workspace).filter((path) => path !== 'config.json')).toEqual(['agents/README.md', 'notes.md']);
});

test('a folder that is no workspace is left as it is', async () => {
  const world = openWorld();
  write(world.workspace, { 'manifest.json': '{"name": "an app"}' });
  await world.run(['status']);
  expect(exposed(world.workspace)).toEqual(['manifest.json']);
});
