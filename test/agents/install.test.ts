import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { pairs } from '../support/rounds';
import { read, write } from '../support/world';
import { makeAgentWorld, UNATTENDED } from './programs';

const ROOT = resolve(import.meta.dirname, '../..');

/** npm keeps this machine's own settings, which say where packages come from. */
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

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

const WAYS = {
  'a tarball'(clone: string, prefix: string) {
    run(clone, 'npm', 'ci');
    const [{ filename, files }] = JSON.parse(run(clone, 'npm', 'pack', '--json', '--foreground-scripts=false'));
    const paths = files.map(({ path }) => path);
    expect(paths.filter((path) => !/^(bin|dist|skills)\//.test(path))).toEqual([
      'CHANGELOG.md',
      'Dockerfile',
      'LICENSE',
      'README.md',
      'package.json',
    ]);
    expect(paths).toContain('dist/NOTICES');
    run(prefix, 'npm', 'install', join(clone, filename));
    rmSync(clone, { recursive: true });
    return join(prefix, 'node_modules/.bin/mission-control');
  },
  'a git URL'(clone: string, prefix: string) {
    run(prefix, 'npm', 'install', `git+file://${clone}`);
    rmSync(clone, { recursive: true });
    return join(prefix, 'node_modules/.bin/mission-control');
  },
  "the README's line"(clone: string, prefix: string) {
    const [line] = /^npm ci && npm install --global \./m.exec(read(clone, 'README.md'));
    run(clone, 'env', `npm_config_prefix=${prefix}`, 'sh', '-c', line);
    return join(prefix, 'bin/mission-control');
  },
};

const TRIED = pairs(Object.keys(WAYS), Object.keys(UNATTENDED));

test.each(Object.keys(WAYS))('installed from %s, it records and rolls back real agents', async (way) => {
  const world = await makeAgentWorld();
  const prefix = join(world.base, 'installed');
  write(prefix, { 'package.json': '{}' });
  const command = WAYS[way](freshClone(world), prefix);
  const cwd = world.repo();
  const json = async (...args: string[]) => {
    const { stdout, stderr, code } = await world.exec([command, '--json', ...args], { cwd });
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };
  expect((await json('demo')).agents.map(({ status }) => status)).toEqual(Array(6).fill('done'));
  for (const [, harness] of TRIED.filter(([tried]) => tried === way)) {
    const args = UNATTENDED[harness];
    const prompt = script('go', 'echo one > file', 'echo two > file');
    const { targets } = await json('spawn', harness, prompt, '--harness', harness, '--target', cwd, '--', ...args);
    expect((await json('wait', harness)).agents).toMatchObject([{ status: 'done', turns: 3 }]);
    expect(await json('rollback', harness, '0', '--yes')).toMatchObject({ conversation: true });
    expect(read(targets[0], 'file')).toBe('one\n');
  }
});
