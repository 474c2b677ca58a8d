import { expect, test } from 'vitest';
import { editFiles, withCheckouts } from '../../src/core/checkout/checkout';
import { inProcess } from '../support/in-process';
import { listing, makeWorld, read } from '../support/world';
import { FILE } from './clones';

const CLAUDE =
  '# App\r\n\r\n## Current State\r\nMid login work\r\n\r\n### Next steps\r\n- tests\r\n\r\n## Style\r\nTabs\r\n';

test('init shows its change first, moves the block, ignores heavy files, and changes nothing the second time', async () => {
  const { repo, run, json, git } = makeWorld();
  const cwd = repo({ 'CLAUDE.md': CLAUDE, '.gitignore': 'dist' });
  const untouched = listing(cwd);
  const asked = await run(['handoff', 'init'], { cwd });
  expect([asked.code, listing(cwd)]).toEqual([1, untouched]);
  expect(asked.stderr).toContain('- Mid login work');
  await json(['handoff', 'init', '--yes'], { cwd });
  expect(read(cwd, 'CLAUDE.md')).toMatch(/^# App\r\n\r\n.*current-state\.md.*\r\n\r\n## Style\r\nTabs\r\n$/);
  expect(read(cwd, FILE)).toMatch(
    /^v:1\nUpdated: .*\n\n## Active\n\nMid login work\n\n## Next\n\n- tests\n\n## Blockers\n\n## Decisions\n$/,
  );
  const heavy = ['dist', 'context/a.png', 'context/x/log.jsonl', 'context/recovery-1.md'];
  expect(git(cwd, 'check-ignore', ...heavy, FILE)).toBe(heavy.join('\n'));
  const once = listing(cwd);
  expect((await json(['handoff', 'init'], { cwd })).changed).toEqual([]);
  expect(listing(cwd)).toEqual(once);
  await json(['handoff', 'save'], { cwd });
  expect((await json(['handoff', 'check'], { cwd })).ok).toBe(true);
});

test('check names each thing that is wrong', async () => {
  const { repo, run } = makeWorld();
  const cwd = repo({ 'AGENTS.md': CLAUDE, [FILE]: `v:1\nUpdated: 1 May 2020\n## Active\n${'word '.repeat(2000)}` });
  const { code, stdout } = await run(['handoff', 'check'], { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(/✗ format .*Next.*\n✗ size .*\n✗ age .*\n✓ saved .*\n✗ rivals .*AGENTS.md:3/);
});

test('the hand-off is written even while an operation does not let go of the checkout', () => {
  const world = makeWorld();
  const root = world.repo({ 'a.txt': 'one\n' });
  inProcess(world);
  const texts = [{ path: `${root}/${FILE}`, original: null, text: 'new', encoding: 'utf-8' }];
  withCheckouts([{ root }], () => editFiles(root, { texts }));
  expect(read(root, FILE)).toBe('new');
});
