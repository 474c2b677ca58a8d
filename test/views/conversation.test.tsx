import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markdownChunks, textChunks } from '../../src/views/parts/chunks';
import { plainText, widthOf } from '../../src/views/parts/line';
import { markdownBlocks } from '../../src/views/parts/markdown';
import { textBlocks } from '../../src/views/parts/wrapping';
import { agent, ENTER, ESC, show, turns } from './harness';

const drawn = (blocks, width: number) => blocks.flatMap(({ lines }) => lines(width));
const numbered = (count: number) => Array.from({ length: count }, (_, at) => `line-${at}.`).join('\n');
const replying = (reply: string) => [{ event: 'turn_start' }, { event: 'turn_end', reply, commit: 'c0ffee0' }];

test('Markdown is drawn, and code keeps its indentation and gets colours', () => {
  const text = [
    '# Plan\n\nEdit `__init__.py` and __main__, **now**: see [the docs](https://example.invalid/a_b).',
    '1. one\n   - inner\n2. two',
    '```python\ndef f():\n\tif x < 1:\n        return "*a*"\n```',
    '| a | long |\n|---|---|\n| 1 | <b>2</b> |',
    '> quoted &amp; kept\n\n<!-- hidden? -->\n\n    four  spaces',
  ].join('\n\n');
  const lines = drawn(markdownBlocks(text), 80);
  expect(lines.map((line) => plainText(line).trimEnd()).join('\n')).toBe(
    [
      'Plan\n\nEdit __init__.py and __main__, now: see the docs (https://example.invalid/a_b).',
      '1. one\n   • inner\n2. two',
      '  def f():\n      if x < 1:\n          return "*a*"',
      'a  long\n─  ────────\n1  <b>2</b>',
      '│ quoted &amp; kept\n\n<!-- hidden? -->\n\n    four  spaces',
    ].join('\n\n'),
  );
  expect(lines.flat()).toEqual(expect.arrayContaining([expect.objectContaining({ text: 'def', tone: 'special' })]));
});

test('wrapping loses no character and passes no edge, and a control character shows', () => {
  const word = fc.constantFrom('a', 'word', ' ', '   ', '\n', '日本', '🎉', '👩‍👩‍👧', '❤️', 'x'.repeat(50), 'e\u0301');
  const property = fc.property(fc.array(word, { maxLength: 60 }), fc.integer({ min: 4, max: 40 }), (words, width) => {
    const lines = drawn(textBlocks(words.join('')), width);
    expect(lines.map(plainText).join('').replaceAll(' ', '')).toBe(words.join('').normalize().replace(/\s/g, ''));
    expect(Math.max(0, ...lines.map(widthOf))).toBeLessThanOrEqual(width);
  });
  fc.assert(property, { seed: 15, numRuns: 150 });
  const hiding = 'ls\u001b]0; rm -rf ~\u0007\rok\u202e\u200b';
  for (const blocks of [textBlocks, markdownBlocks])
    expect(drawn(blocks(hiding), 80).map(plainText)).toEqual(['ls␛]0; rm -rf ~␇␍ok<U+202E><U+200B>']);
});

test('a long text is cut into chunks that lose nothing, and code stays code across them', () => {
  const code = `\`\`\`js\n${numbered(2000).replaceAll('line', '  *a* b')}\n\`\`\`\n\n**after**`;
  expect(markdownChunks(code).length).toBeGreaterThan(5);
  const lines = drawn(markdownBlocks(code), 80).map(plainText);
  expect(lines).toEqual([...Array.from({ length: 2000 }, (_, at) => `    *a* b-${at}.`), '', 'after']);
  expect(textChunks('🎉'.repeat(9000)).every((chunk) => chunk.isWellFormed() && chunk.length <= 6000)).toBe(true);
  expect(drawn(markdownBlocks('>'.repeat(5000)), 50)).toHaveLength(100);
});

test('k passes through all of a long reply before the turn above it, and [ jumps', async () => {
  const ui = await show([agent('a')], { events: [...turns(2), ...replying(numbered(60))] });
  ui.press(ENTER);
  await ui.sees('line-59.');
  const seen = new Set(ui.screen().match(/line-\d+/g));
  for (let presses = 0; !/▸ 1 /.test(ui.screen()) && presses < 20; presses++) {
    const before = ui.screen();
    ui.press('k');
    await expect.poll(ui.screen, { interval: 2 }).not.toBe(before);
    for (const line of ui.screen().match(/line-\d+/g)) seen.add(line);
  }
  expect([seen.size, ui.screen()]).toEqual([60, expect.stringMatching(/▸ 1 /)]);
  ui.press('G[[r');
  expect(ui.planned()).toEqual([{ action: 'rollback', input: { agent: 'a', turn: 0 } }]);
});

test("a search finds words in a reply and in a tool's output, and goes round the ends", async () => {
  const failing = [
    { event: 'tool_call', tool: 'bash', input: 'npm test' },
    { event: 'tool_result', error: true, message: `${numbered(80)}\n\u001b[31mA Needle\u001b[0m failed` },
    { event: 'turn_end', commit: 'c0ffee0' },
  ];
  const events = [...failing, ...replying(`${numbered(50)} needle here\n${numbered(50)}`), ...replying('The end')];
  const ui = await show([agent('a')], { events });
  ui.press(`${ENTER}/needle${ENTER}`);
  await ui.sees(/▸ 0 .*A Needle failed/s);
  ui.press('n');
  await ui.sees(/Turn 1.*needle here/s);
  ui.press(ESC);
  await ui.sees(/^(?!.*\/needle)/s);
  ui.press(`/nowhere${ENTER}`);
  await ui.sees('“nowhere” is not here.');
  expect(ui.planned()).toEqual([]);
});
