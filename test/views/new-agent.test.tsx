import { expect, test } from 'vitest';
import { agent, ENTER, show, TAB } from './harness';

async function inRepo(due?: 'init' | 'trust') {
  const ui = await show([agent('a')]);
  ui.publish({ project: { path: '/shop', due, isUntrusted: due === 'trust', hasDev: false } });
  await ui.sees('? help');
  return ui;
}

test('a prompt that is typed over the question trusts nothing, and reaches its form', async () => {
  const ui = await inRepo('trust');
  ui.press('n');
  await ui.sees('Do it?');
  ui.press('Mend my cart');
  await ui.sees(/New agent.*Mend my cart/s);
  expect(ui.applied()).toEqual([]);
});

test('a no to the proposal is noted, and leads to the form', async () => {
  const ui = await inRepo('init');
  ui.press('n');
  await ui.sees('Do it?');
  ui.press('n');
  await ui.sees('New agent');
  expect(ui.applied()).toEqual([{ action: 'config init', input: { target: '/shop', skip: true } }]);
});

test('Tab passes by "Start from", and chooses no branch', async () => {
  const ui = await inRepo();
  ui.lookups.find.mockImplementation(async ({ find }) =>
    find === 'branches' ? { starts: [{ name: 'topic', detail: '' }] } : {},
  );
  ui.press('n', 'Go', TAB, TAB, TAB, TAB, TAB);
  await ui.sees('topic');
  ui.press(TAB, '5', ENTER);
  await expect.poll(() => ui.applied()[0]?.input).toEqual({ prompt: 'Go', harness: 'pi', maxTurns: '5' });
});
