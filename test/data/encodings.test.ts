import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { includedFiles } from '../../src/data/git/status';
import { addPatterns, patternsPath, readPatterns } from '../../src/features/stories/patterns';
import { readOverrides } from '../../src/features/stories/prompts';
import { FILE, FIRST, makeClones } from '../handoff/clones';
import { makeWorld, write } from '../support/world';

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
const ENCODINGS = [
  ['UTF-8 with a BOM', (text: string) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16', utf16],
  ['UTF-16, big-endian', (text: string) => utf16(text).swap16()],
] as const;

test.for(ENCODINGS)('an edited config stays in %s, with its line ends', async ([, encoded]) => {
  const world = makeWorld();
  const config = (auto: boolean) =>
    encoded(`{\r\n  // Größe\r\n  "checks": { "test": "true", "auto": ${auto} }\r\n}\r\n`);
  await world.record('a', [{ event: 'turn_start' }, { event: 'turn_end' }], '--target', world.repo());
  write(world.workspace, { 'config.json': config(false) });
  await world.json(['check', 'a', '--auto', 'on']);
  expect(readFileSync(join(world.workspace, 'config.json'))).toEqual(config(true));
});

test("the backup of a harness's settings has their very bytes", async () => {
  const world = makeWorld();
  const settings = utf16('{"theme": "grün"}\r\n');
  write(world.home, { '.claude/settings.json': settings });
  await world.json(['setup', 'claude', '--yes']);
  const backup = readdirSync(join(world.home, '.claude')).find((name) => name.endsWith('.bak'));
  expect(readFileSync(join(world.home, '.claude', backup))).toEqual(settings);
});

test("setup names a harness's settings that are in UTF-16", async () => {
  const world = makeWorld();
  write(world.home, { '.pi/agent/settings.json': utf16('{}') });
  expect((await world.run(['setup', 'pi', '--yes'])).stdout).toContain('settings.json is in UTF-16');
});

test('a hand-off in UTF-16 is saved whole, and leaves the checkout clean', async () => {
  const clones = makeClones();
  write(clones.a, { [FILE]: utf16(FIRST.replace('first next', 'Größe')) });
  await clones.save(clones.a);
  expect(clones.published()).toContain('Größe');
  expect(clones.git(clones.a, 'status', '--porcelain')).toBe('');
});

test('a prompt in UTF-16 is read', () => {
  const { workspace } = makeWorld();
  write(workspace, { 'prompts/judge.md': utf16('Prüfe\r\n{{story}}') });
  expect(readOverrides(workspace)).toEqual({ judge: 'Prüfe\n{{story}}' });
});

test.for([
  ['Latin-1', Buffer.from('Prüfe {{story}}', 'latin1')],
  ['no byte-order mark', Buffer.from('Judge {{story}}', 'utf16le')],
] as const)('a prompt that could only be guessed at is refused with "%s"', ([cause, bytes]) => {
  const { workspace } = makeWorld();
  write(workspace, { 'prompts/judge.md': bytes });
  expect(() => readOverrides(workspace)).toThrow(cause);
});

test('patterns in UTF-16 are added to, and none is lost', () => {
  const { workspace } = makeWorld();
  write('/', { [patternsPath(workspace, '/shop')]: utf16('# Ours\r\n- Größe\r\n') });
  addPatterns(workspace, '/shop', ['Neu']);
  expect(readPatterns(workspace, '/shop')).toEqual(['Neu', 'Größe']);
});

test('.worktreeinclude may be in UTF-16', () => {
  const project = makeWorld().repo({ '.gitignore': '.env\n', '.worktreeinclude': utf16('.env\r\n'), '.env': 'A=1' });
  expect(includedFiles(project)).toEqual(['.env']);
});
