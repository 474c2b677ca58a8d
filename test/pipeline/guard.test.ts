import { expect, test } from 'vitest';
import type { RunWorktree } from '../../src/core/checkout/run-worktree';
import { Guard } from '../../src/features/stories/steps/guard';
import { breakTests, isTestFile, testCasesIn } from '../../src/features/stories/steps/test-text';

const PATH = 'tests/test_calc.py';
const OLD =
  'from calc import add\n\ndef test_add():\n    total = add(1, 2)\n    assert total == 3\n    assert add(0, 0) == 0\n';

/** A repo of one test file, whose commits are named by that file's text. */
function guardOf(before: string, after: string) {
  const changes = () => [{ how: after ? 'M' : 'D', path: PATH }];
  const worktree = { changes, fileAt: (text: string, path: string) => (path === PATH ? text : '') };
  return new Guard(worktree as unknown as RunWorktree, {}, before);
}

test.for([
  ['empty the file', '\n', 'We add double(n).', false],
  ['delete the file', '', 'We add double(n).', false],
  ['comment an assertion out', OLD.replace('assert add', '# assert add'), '', false],
  ['assert nothing', OLD.replace('total == 3', 'True'), '', false],
  ['stop calling the code', OLD.replaceAll(/add\((\d), (\d)\)/g, '$1 + $2'), '', false],
  ['update what it expects', OLD.replace('== 3', '== 3.5').replace('== 0', '== 0.5'), '', true],
  ['follow a rename', OLD.replaceAll(/\badd\b/g, 'plus'), 'Rename add to plus.', true],
  ['add a test', `${OLD}\ndef test_more():\n    assert add(2, 2) == 4\n`, '', true],
])('may the test writer %s?', ([, after, story, may]) => {
  expect(guardOf(OLD, after as string).harmByTestWriter(after as string, story as string)).toEqual(may ? [] : [PATH]);
});

test.for([
  ['change an assertion', OLD.replace('== 3', '> 0'), false],
  ['comment one out', OLD.replace('assert total', '# assert total'), false],
  ['reformat the file', OLD.replace('add(1, 2)', 'add(\n        1,\n        2,\n    )').replaceAll('\n', '\r\n'), true],
  [
    'import more for a new test',
    `${OLD.replace('import add', 'import add, half')}def test_half():\n    assert half(2)\n`,
    true,
  ],
])('may the implementer %s?', ([, after, may]) => {
  expect(guardOf(OLD, after as string).harmByImplementer(OLD, [], after as string)).toEqual(may ? [] : [PATH]);
});

test('a name that ends in _test is a test only if the file has one', () => {
  const isTest = (text: string) => isTestFile('src/ab_test.py', () => text);
  expect([isTest('def share(n):\n    assert n\n'), isTest('def test_share():\n    pass\n')]).toEqual([false, true]);
});

test('one test is broken at a time, and words in its title are left alone', () => {
  const text = `it('should assert (it)', () => {\n  expect(a).toBe(1);\n});\nit.skip('b', () => assert.ok(b));\n`;
  const cases = testCasesIn('a.test.js', text);
  expect(cases.map(({ isSkipped }) => isSkipped)).toEqual([false, true]);
  expect(breakTests(text, new Map([[cases[0].start, 'X']]))).toBe(text.replace('expect(', 'expect_X('));
});
