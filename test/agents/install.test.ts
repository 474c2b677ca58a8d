import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { read, write } from '../support/world';
import { makeAgentWorld, UNATTENDED } from './programs';

const ROOT = resolve(import.meta.dirname, '../..');
const QUICK_NPM = { npm_config_prefer_offline: 'true', npm_config_audit: 'false' };

/** npm keeps this machine's own settings, which say where packages come from. */
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, env: { ...process.env, ...QUICK_NPM }, encoding: 'utf8', stdio: 'pipe' }).trim();

/** A repo with the files as they are now, committed or not, and nothing built. */
function freshClone(world) {
  const clone = join(world.base, 'clone');
  mkdirSync(clone);
  run(ROOT, 'sh', '-c', 'git ls-files -z -co --exclude-standard | tar -c --null -T - | tar -x -C "$0"', clone);
  world.git(clone, 'init', '-q');
  world.git(clone, 'add', '-A');
  world.git(clone, 'commit', '-qm', 'Release');
  return clone;
}

/** An empty project to install into. */
function prefixIn(world, name: string) {
  write(join(world.base, name), { 'package.json': '{}' });
  return join(world.base, name);
}

async function expectToRecordAndRollBack(world, command: string, harness: string) {
  const cwd = world.repo(undefined, `project-${harness}`);
  const json = async (...args: string[]) => {
    const { stdout, stderr, code } = await world.exec([command, '--json', ...args], { cwd });
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const args = ['--harness', harness, '--target', cwd, '--', ...UNATTENDED[harness]];
  const { targets } = await json('spawn', harness, script('go', 'echo one > file', 'echo two > file'), ...args);
  expect((await json('wait', harness)).agents).toMatchObject([{ status: 'done', turns: 3 }]);
  expect(await json('rollback', harness, '0', '--yes')).toMatchObject({ conversation: true });
  expect(read(targets[0], 'file')).toBe('one\n');
}

test("installed by the README's line, and then from a tarball, it records and rolls back real agents", async () => {
  const world = await makeAgentWorld();
  const [clone, global, local] = [freshClone(world), prefixIn(world, 'global'), prefixIn(world, 'local')];

  // The README's line builds the clone, and links to it.
  const [line] = /^npm ci && npm install --global \./m.exec(read(clone, 'README.md'));
  run(clone, 'env', `npm_config_prefix=${global}`, 'sh', '-c', line);
  await expectToRecordAndRollBack(world, join(global, 'bin/mission-control'), 'codex');

  // The tarball has all of that build. With `true` for its shell, npm does not build it once more.
  const [{ filename, files }] = JSON.parse(
    run(clone, 'npm', 'pack', '--json', '--foreground-scripts=false', '--script-shell=true'),
  );
  const paths = files.map(({ path }) => path);
  expect(paths.filter((path) => !/^(bin|dist|skills)\//.test(path))).toEqual([
    'CHANGELOG.md',
    'Dockerfile',
    'LICENSE',
    'README.md',
    'package.json',
  ]);
  expect(paths).toContain('dist/NOTICES');
  run(local, 'npm', 'install', join(clone, filename));
  const built = (root: string) => readdirSync(join(root, 'dist'), { recursive: true }).sort();
  expect(built(join(local, 'node_modules/mission-control'))).toEqual(built(clone));

  // It works without the clone.
  rmSync(clone, { recursive: true });
  const command = join(local, 'node_modules/.bin/mission-control');
  const { agents } = JSON.parse((await world.exec([command, '--json', 'demo'])).stdout);
  expect(agents.map(({ status }) => status)).toEqual(Array(6).fill('done'));
  await expectToRecordAndRollBack(world, command, 'pi');
});

test('installed from a git URL, it records and rolls back a real agent', async () => {
  const world = await makeAgentWorld();
  const [clone, prefix] = [freshClone(world), prefixIn(world, 'local')];
  run(prefix, 'npm', 'install', `git+file://${clone}`);
  rmSync(clone, { recursive: true });
  await expectToRecordAndRollBack(world, join(prefix, 'node_modules/.bin/mission-control'), 'claude');
});
