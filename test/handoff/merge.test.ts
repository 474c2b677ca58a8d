import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readingsOf } from '../../src/features/handoff/dates';
import { signNew, withDecision, withinBudget } from '../../src/features/handoff/decisions';
import {
  asBody,
  parseHandoff,
  parseValid,
  render,
  textOf,
  updatedAt,
  withBody,
} from '../../src/features/handoff/document';
import { mergeHandoffs } from '../../src/features/handoff/merge';
import { FIRST } from './clones';

const base = parseHandoff(FIRST);
const author = { tag: 'CC', now: new Date(2026, 2, 4, 12).getTime() };
const merge = (ours: string, theirs: string) =>
  mergeHandoffs({ bases: [base], ours: parseHandoff(ours), theirs: parseHandoff(theirs) });

test.each([
  ['BOM and CRLF', `\ufeff${FIRST.replaceAll('\n', '\r\n')}`],
  ['heading case', FIRST.replace(/^#.*/gm, (line) => `${line.toUpperCase()}:`)],
  ['bold headings', FIRST.replace(/^## (.*)/gm, '**$1**')],
  ['underlined headings', FIRST.replace(/^## (.*)/gm, '$1\n---')],
  ['a title', `# Our state\n\n${FIRST.replace('v:1', '<!-- v: 1 -->').replace('Updated:', '**Last updated:**')}`],
  ['extra sections', `${FIRST.replace('## Next', '## Links\n\n```\n## Active\n```\n\n## Next')}\n## Notes\nmine\n`],
  ['another date', FIRST.replace('2026-01-05 [Pi]', '5 Jan 2026: [pi]')],
])('a file with %s reads like a clean one, and a merge keeps its lines', (_, text) => {
  const handoff = parseValid(text, 'it');
  expect(render(handoff)).toBe(text);
  expect([textOf(handoff, 'active'), updatedAt(handoff)]).toEqual(['first active', updatedAt(base)]);
  const merged = merge(text, `${FIRST.replace('first next', 'their next')}- 2026-01-06 [CC] theirs\n`);
  expect(merged.conflicts).toEqual([]);
  const expected = text
    .replace('first next', 'their next')
    .replace(/first decision(\r?\n)/, '$&- 2026-01-06 [CC] theirs$1');
  expect(render(merged.handoff)).toBe(expected.replace('2026-01-05T10:00:00Z', ''));
});

test.each([
  '2026-03-14 15:04',
  '2026/3/14 3:04pm',
  '14.03.2026, 15:04',
  '14/03/2026 15:04:00',
  '3/14/26 3:04 PM',
  'Saturday, March 14th, 2026 at 15:04',
  '14-Mar-2026 15:04 by Ann',
])('reads the date %s', (text) => {
  expect(readingsOf(text)).toEqual([new Date(2026, 2, 14, 15, 4).getTime()]);
});

test('blockers and added sections keep the lines of both sides', () => {
  const side = (name) =>
    `${FIRST.replace('## Blockers\n', `## Blockers\n- ${name}\n`)}\n## Notes\n${name}\n\n## ${name}\nx\n`;
  const text = render(merge(side('ann'), side('bob')).handoff);
  for (const part of ['- bob\n- ann', 'bob\nann', '## ann\nx', '## bob\nx']) expect(text).toContain(part);
});

test('a deleted decision comes back, and one that the other side retired stays out', () => {
  const without = FIRST.replace(/- 2026.*\n/, '');
  expect(textOf(merge(without, FIRST).handoff, 'decisions')).toContain('first decision');
  expect(textOf(merge(`${FIRST}- mine\n`, without).handoff, 'decisions')).toBe('- mine');
});

test('new decisions get the date and tag that they lack, and remarks get none', () => {
  const added = ['plain', '* [Ann] tagged', '- Jan 9, 2026 dated', '  goes on', '<!-- remark -->', '- [a](b) link'];
  const signed = signNew(parseHandoff(FIRST + added.join('\n')), [base], base, author);
  expect(textOf(signed, 'decisions').split('\n').slice(1)).toEqual([
    '- 2026-03-04 [CC] plain',
    '* 2026-03-04 [Ann] tagged',
    '- Jan 9, 2026 [CC] dated',
    '  goes on',
    '<!-- remark -->',
    '- 2026-03-04 [CC] [a](b) link',
  ]);
});

test('only decisions that a commit holds are retired', () => {
  const long = Array.from({ length: 40 }, (_, at) => `${at} ${'x'.repeat(300)}`);
  const full = long.reduce((handoff, text) => withDecision(handoff, text, author), base);
  expect(textOf(withinBudget(full, base), 'decisions').split('\n')).toHaveLength(40);
  expect(render(withinBudget(full, full)).length).toSatisfy((length) => length > 7600 && length <= 8000);
});

test('typed text never changes another section', () => {
  const line = fc.constantFrom(
    '## Decisions',
    '# x',
    '```',
    '~~~',
    '<<<<<<< a',
    '>>>>>>> b',
    'Next',
    '---',
    'Next:',
    'v:2',
    '',
  );
  const property = fc.property(fc.array(line, { maxLength: 6 }), (lines) => {
    const body = asBody(lines.join('\n'));
    const again = parseValid(render(withBody(withBody(base, 'active', body), 'blockers', body)), 'it');
    expect(again.sections.map(({ key }) => key)).toEqual(base.sections.map(({ key }) => key));
    expect([textOf(again, 'active'), textOf(again, 'next')]).toEqual([body.join('\n'), 'first next']);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
