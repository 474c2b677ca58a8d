import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { patchLines } from '../../src/views/parts/patch';
import { SCREENS } from '../../src/views/screens';
import { agent, ENTER, ESC, PLAN, show, TAB, turns } from './harness';

test('a card tells status, cost, errors and that recording is off', async () => {
  const ui = await show([
    agent('auth', { status: 'waiting', detail: 'npm publish?', errors: 1, recording: false, cells: '1!r' }),
    agent('docs', { cost: null, tokens: 18_000, lastCommit: { commit: 'a41f9c2ff', turn: 2, added: 42, removed: 7 } }),
  ]);
  for (const text of ['◆ auth', 'waiting  npm publish?', '▂!↶', 'recording off', '1 error', 'a41f9c2 turn 2  +42 −7']) {
    expect(ui.screen()).toContain(text);
  }
  expect(ui.screen()).toMatch(/shop +◆ 1 waiting +○ 1 idle +\$0\.25 \+ 18k tok/);
});

test('an empty workspace says what to press and how to record by hand', async () => {
  const ui = await show([]);
  await ui.sees(/Press n.*mission-control setup/s);
  ui.press('r');
  await ui.sees('No agent is selected.');
});

test('the selection follows its agent through a re-sort', async () => {
  const ui = await show([agent('a'), agent('b'), agent('c')]);
  await ui.sees('┏ ○ a');
  ui.publish({ agents: [agent('a', { status: 'done' }), agent('b'), agent('c')] });
  await ui.sees(/○ b.*○ c.*┏ ✓ a/s);
  ui.press('x');
  expect(ui.planned()).toEqual([{ action: 'stop', input: { agent: 'a' } }]);
});

test('Enter keeps the filter, an exact name is selected, and Esc clears it', async () => {
  const ui = await show([agent('a-quix'), agent('other'), agent('quix')]);
  ui.press(`/quix${ENTER}`);
  await ui.sees(/2 of 3.*┏ ○ quix/s);
  expect(ui.screen()).not.toContain('other');
  expect(ui.planned()).toEqual([]);
  ui.press(ESC);
  await ui.sees('other');
});

test('Tab goes round the agents that need a person', async () => {
  const ui = await show([agent('a'), agent('b', { status: 'crashed' }), agent('c'), agent('d', { status: 'waiting' })]);
  for (const title of ['┏ ✗ b', '┏ ◆ d', '┏ ✗ b']) {
    ui.press(TAB);
    await ui.sees(title);
  }
});

test('sort and list view', async () => {
  const ui = await show([agent('a'), agent('b', { status: 'waiting' })]);
  ui.press('vs');
  await ui.sees(/by status.*AGENT.*◆ b.*▸ ○ a/s);
});

test('an open agent shows prompts, undone turns and marks, among 10,000 turns too', async () => {
  const last = [{ event: 'turn_start', prompt: 'Try again' }, { event: 'turn_end' }];
  const events = [...turns(10_000), { event: 'rollback', to: 9998, message: 'rolled back to turn 9998' }, ...last];
  const ui = await show([agent('a')], { events });
  ui.press(ENTER);
  await ui.sees(/9999 .*undone.*└ rolled back to turn 9998.*» Try again.*▸ 10000/s);
  ui.press('g');
  await ui.sees(/▸ start.* 0 +c0ffee0 +edit file-0\.ts/s);
});

test('an agent that vanishes while open gives way to the grid', async () => {
  const ui = await show([agent('a'), agent('b')]);
  ui.press(ENTER);
  await ui.sees('roll back to here');
  ui.publish({ agents: [agent('b')] });
  await ui.sees('┏ ○ b');
});

test.each([
  [200, 50],
  [80, 24],
  [40, 12],
  [20, 6],
])(
  'no frame is larger than %ix%i, and no text of an agent reaches the terminal as a command',
  async (columns, rows) => {
    const nasty = '日本語🎉\u001b]0;title\u0007\u001b[2J\u009b31m\r\n\u202e'.repeat(30);
    const events = [
      { event: 'turn_start', prompt: nasty },
      { event: 'tool_call', tool: nasty, input: nasty },
      { event: 'turn_end', reply: nasty, commit: nasty },
    ];
    const agents = Array.from({ length: 7 }, (_, at) =>
      agent(`${at}名前`.repeat(9), { detail: nasty, harness: nasty }),
    );
    const ui = await show(agents, { events });
    const files = Array.from({ length: 90 }, () => ({
      action: 'delete' as const,
      root: '/',
      path: nasty,
      note: nasty,
    }));
    ui.dispatch.plan.mockResolvedValue({ plan: { ...PLAN, title: nasty, lines: [nasty], files } });
    ui.publish({ notices: { test: [nasty] }, patch: { turn: 0, text: nasty } });
    await ui.resize(columns, rows);
    for (const keys of ['l', 'v', ENTER, 'l', 'r', 'j', 'nn', '日本語'.repeat(50), `${ESC}[B`]) {
      ui.press(keys);
      await new Promise((done) => setImmediate(done));
      const lines = ui.screen().split('\n');
      expect(lines).toHaveLength(rows);
      expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns);
      expect(ui.raw().replace(/\p{Cc}\[\d+m|\n/gu, '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }
  },
);

test('the help and the key reference hold every key, and no two keys clash', async () => {
  const ui = await show([agent('a')]);
  await ui.resize(120, 90);
  ui.press('?');
  await ui.sees('Help');
  const [grid, open, both] = SCREENS[0].places;
  for (const { help } of [grid, open, both].flatMap(({ bindings }) => bindings)) expect(ui.screen()).toContain(help);
  for (const place of [grid, open]) {
    const keys = [...place.bindings, ...both.bindings].flatMap((binding) => binding.keys);
    expect(new Set(keys).size).toBe(keys.length);
  }
});

test('a removed line that looks like a header stays in its hunk', () => {
  const patch =
    'diff --git a/a b.sql b/a b.sql\nindex 1..2\n--- a/a b.sql\n+++ b/a b.sql\n@@ -1 +1 @@\n--- note\n+++ x\n';
  expect(patchLines(patch).map(({ tone, text }) => `${tone} ${text}`)).toEqual([
    'strong a b.sql',
    'accent @@ -1 +1 @@',
    'bad --- note',
    'good +++ x',
  ]);
});
