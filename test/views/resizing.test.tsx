import { expect, test } from 'vitest';
import { keyName } from '../../src/views/keys';
import { SCREENS } from '../../src/views/screens';
import { agent, ENTER, ref, show, turns } from './harness';

const squeezed = (text: string) => text.replace(/[\s┃]/g, '');

function reviewOf(context: string[]) {
  const hunk = [`@@ -1,${context.length} +1,${context.length + 1} @@`, ...context.map((line) => ` ${line}`), '+added'];
  const file = { folder: '/', path: 'a.txt', added: 1, removed: 0, isMerged: false, text: hunk.join('\n') };
  return { review: { agent: ref('a'), files: [file] } };
}

test('the selected turn stays on screen when the pane shrinks, and keys go on from there', async () => {
  const ui = await show([agent('a')], { events: turns(15) });
  ui.press(`${ENTER}kk`);
  await ui.sees(/▸ 12 /);
  await ui.resize(40, 12);
  await ui.sees(/▸ 12 /);
  ui.press('k');
  await ui.sees(/▸ 11 .* 12 /s);
});

test('the selected line of a review stays on screen when the pane shrinks', async () => {
  const ui = await show([agent('a')]);
  ui.publish(reviewOf(Array.from({ length: 12 }, () => 'kept')));
  ui.press('d');
  await ui.sees(/▸ 13 \+ added/);
  await ui.resize(40, 12);
  await ui.sees(/▸ 13 \+ added/);
});

test('a review opens with its first change on screen, also below lines that fill the pane', async () => {
  const ui = await show([agent('a')]);
  await ui.resize(40, 12);
  ui.publish(reviewOf(Array.from({ length: 3 }, () => 'a long line '.repeat(10))));
  ui.press('d');
  await ui.sees(/▸ +4 \+ added/);
});

test.each([
  ['opens in a narrow pane', 40],
  ['is narrowed while it is open', 140],
])('no word of the help is cut off when it %s', async (_, columns) => {
  const ui = await show([agent('a')]);
  await ui.resize(columns, 499);
  ui.press('?');
  await ui.sees('Help');
  await ui.resize(40, 500);
  const [{ places, legend }] = SCREENS;
  const keys = places.flatMap(({ bindings }) => bindings).map(({ keys, help }) => keys.map(keyName).join(' ') + help);
  const shown = squeezed(ui.screen());
  expect([...keys, ...legend].filter((text) => !shown.includes(squeezed(text)))).toEqual([]);
});

test('a long result is wrapped anew when the pane changes, and its end stays on screen', async () => {
  const ui = await show([agent('a')]);
  const message = Array.from({ length: 30 }, (_, at) => `${'word '.repeat(15)}end-${at}.`).join('\n');
  ui.dispatch.apply.mockResolvedValue({ outcome: { message } });
  ui.press('C');
  await ui.sees(/end-0\..*esc close/s);
  await ui.resize(40, 12);
  await ui.sees('end-0.');
  ui.press('G');
  await ui.sees('end-29.');
  await ui.resize(100, 23);
  await ui.sees(/end-15\..*end-29\./s);
  ui.press('k');
  await ui.sees(/^(?!.*end-29\.).*end-28\./s);
});
