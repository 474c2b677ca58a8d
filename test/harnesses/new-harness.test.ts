import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { makeWorld, read, type World, write } from '../support/world';

const PROJECT = resolve(import.meta.dirname, '../..');

/** Builds a copy of the project that has one more folder and one more entry in the list, and gives its command. */
async function buildWithWren({ base, exec }: World) {
  const copy = join(base, 'source');
  for (const name of ['src', 'scripts', 'skills', 'package.json', 'tsconfig.json'])
    cpSync(join(PROJECT, name), join(copy, name), { recursive: true });
  symlinkSync(join(PROJECT, 'node_modules'), join(copy, 'node_modules'));
  const wren = join(import.meta.dirname, 'wren');
  for (const file of readdirSync(wren, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts')))
    write(copy, { [`src/harnesses/wren/${file}`]: read(wren, file).replaceAll('../src/', '') });
  const list = read(copy, 'src/harnesses/list.ts').replace('];', ', wren];');
  write(copy, { 'src/harnesses/list.ts': `import { wren } from './wren/harness';\n${list}` });
  expect(await exec([process.execPath, 'scripts/build.mjs'], { cwd: copy })).toMatchObject({ code: 0 });
  return join(copy, 'dist/cli.js');
}

test('a folder and an entry in the list are all that a new harness needs', async () => {
  const world = makeWorld();
  const { base, home, env, exec, repo } = world;
  const cli = await buildWithWren(world);
  const cwd = repo({ 'WREN.md': '# Rules\n\n## Current State\n\nHalf done.\nTests next.\n' });
  env.PATH = join(base, 'bin');
  mkdirSync(env.PATH);
  symlinkSync(which.sync('git'), join(env.PATH, 'git'));
  symlinkSync(process.execPath, join(env.PATH, 'wren'));
  const say = async (...args: string[]) => (await exec([process.execPath, cli, ...args], { cwd })).stdout;
  const json = async (...args: string[]) => JSON.parse(await say('--json', ...args));

  expect(await say('spawn', '--help')).toMatch(/or wren/);
  await say('spawn', 'bird', 'Sing.', '--harness', 'wren', '--headless');
  await say('wait', 'bird');
  expect((await json('status')).agents).toMatchObject([{ harness: 'wren', status: 'done', turns: 1 }]);
  expect(await say('diff', 'bird')).toContain('+Sing.');

  expect((await json('setup', '--yes')).harnesses).toEqual([{ name: 'wren', recording: true, handoff: false }]);
  expect((await json('doctor')).checks).toContainEqual(expect.objectContaining({ check: 'wren hooks', status: 'ok' }));
  expect((await json('skill', 'install', '--yes')).paths).toEqual([
    join(home, '.wren/abilities/mission-control/SKILL.md'),
  ]);

  const mcpServers = { docs: { command: 'serve', args: ['-v'] }, web: { url: 'https://example.invalid' } };
  write(home, { '.claude.json': JSON.stringify({ mcpServers }), '.claude/skills/review/SKILL.md': 'Review.' });
  expect((await json('parity', '--fix', '--yes')).rows).toMatchObject([
    { name: 'mission-control', claude: 'missing', wren: 'present' },
    { name: 'review', codex: 'present', wren: 'present' },
    { name: 'docs', pi: 'present', wren: 'present' },
    { name: 'web', pi: 'present', wren: 'unsupported' },
  ]);
  expect(JSON.parse(read(home, '.wren/wren.json')).tools).toEqual({ docs: { run: ['serve', '-v'] } });

  expect((await json('handoff', 'init', '--yes')).changed).toContain('WREN.md');
  await say('handoff', 'save', '--decision', 'Sing at dawn', '--author', 'wren cli');
  expect(await say('handoff', 'show')).toContain('[Wr] Sing at dawn');

  expect(await say('goal', 'run', '--from', 'Sing.', '--test', 'true', '--dry-run')).toMatch(/wren seems.*--may-edit/s);
});
