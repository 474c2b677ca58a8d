import { cpSync, mkdirSync, truncateSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { asPlatform } from '../support/platforms';
import { makeWorld, read } from '../support/world';

const ROOT = resolve(import.meta.dirname, '../..');

test.each([
  ['win32', 'Windows'],
  ['musl', 'Linux with musl'],
  ['freebsd', `This system (freebsd-${process.arch})`],
])('on %s, one line says that it is not supported, and names WSL', async (platform, name) => {
  const world = makeWorld(asPlatform(platform));
  for (const args of [[], ['status'], ['demo']]) {
    const { code, stdout, stderr } = await world.run(args);
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toContain(`${name} is not supported`);
    expect(stderr).toMatch(/^mission-control: .{0,150}WSL.{0,30}\n$/);
  }
});

test('a clone that was not built says how to build it', async () => {
  const world = makeWorld();
  cpSync(join(ROOT, 'bin'), join(world.base, 'bin'), { recursive: true });
  const { code, stderr } = await world.exec([process.execPath, 'bin/mission-control.js']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Run `npm ci`')]);
});

test("npm ci warns of nothing, and the warnings that it hides are those of Ink's packages alone", async () => {
  const world = makeWorld();
  const cwd = join(world.base, 'clone');
  mkdirSync(cwd);
  for (const file of ['package.json', 'package-lock.json', '.npmrc']) cpSync(join(ROOT, file), join(cwd, file));
  const install = ['npm', 'ci', '--dry-run', '--offline', '--ignore-scripts', '--no-audit', '--no-update-notifier'];
  expect(await world.exec(install, { cwd })).toMatchObject({ code: 0, stderr: '' });
  const { stderr } = await world.exec([...install, '--loglevel', 'warn'], { cwd });
  const hidden = [...stderr.matchAll(/package: '(.+)@/g)].map(([, name]) => name).sort();
  const ofInk = ['ansi-styles', 'chalk', 'cli-truncate', 'ink', 'slice-ansi'];
  expect(hidden).toEqual(process.version.startsWith('v20.') ? ofInk : []);
});

// npm writes such an entry for an optional package that the registry lacks, and `npm ci` fails on it once it has one.
test.for(['.', 'test/agents/programs'])('each package in the lock file of %s has a version', (folder) => {
  const { packages } = JSON.parse(read(import.meta.dirname, '../..', folder, 'package-lock.json'));
  expect(Object.keys(packages).filter((path) => path && !packages[path].version)).toEqual([]);
});

test('the dashboard loads although its compiled code is cut short', async () => {
  const { base, exec } = makeWorld();
  cpSync(join(ROOT, 'dist'), join(base, 'dist'), { recursive: true });
  truncateSync(join(base, 'dist/dashboard.js.v8'), 1000);
  expect(await exec([process.execPath, 'dist/dashboard.js'])).toMatchObject({ code: 0, stderr: '' });
});
