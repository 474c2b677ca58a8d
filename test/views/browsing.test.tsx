import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { patchLines } from '../../src/views/parts/diff-lines';
import { SCREENS } from '../../src/views/screens';
import { agent, ENTER, ESC, PLAN, ref, show, TAB, turns } from './harness';

test('a card tells the task, what it needs or said last, and what has come of it', async () => {
  const long = `/work/${'deep/'.repeat(20)}login.ts`;
  const ui = await show([
    agent('auth', { status: 'running', task: 'Add a limit', detail: `edit ${long}`, targets: ['/work'], cells: '1!r' }),
    agent('db', { unread: true, replyEnd: `${'I moved the orders. '.repeat(9)}Shall I drop the table?`, errors: 1 }),
    agent('docs', { cost: null, tokens: 18_000, recording: false }),
  ]);
  await ui.resize(160, 23);
  const work = (unmerged: number) => ({ files: 2, added: 42, removed: 7, unmerged });
  const [auth, db, docs] = ui.feed.data.agents;
  ui.publish({ agents: [{ ...auth, work: work(2) }, { ...db, work: work(0) }, docs] });
  await ui.sees(/▂!↶ +\+42 −7 ┃.*1 error +\+42 −7 merged.*recording off/);
  expect(ui.screen()).toMatch(/● auth running.*✉ db idle.*\n.*Add a limit/);
  expect(ui.screen()).toMatch(/edit …(\/deep)+\/login\.ts .*….* Shall I drop the table\?/);
  expect(ui.screen()).toMatch(/shop +● 1 running +○ 2 idle +✉ 1 unread +\$0\.50 \+ 18k tok/);
});

test('cards become rows before any agent is hidden', async () => {
  const names = Array.from({ length: 20 }, (_, at) => `agent-${at + 10}`);
  const ui = await show(names.map((name) => agent(name)));
  await ui.sees(new RegExp(names.join('.*'), 's'));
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

test('Tab goes to a failure or a question first, then round all that need the user, and reads a reply', async () => {
  const needs = [{}, { unread: true }, { status: 'crashed' }, { status: 'waiting' }] as const;
  const events = [...turns(2), { event: 'turn_start', turn: 2 }, { event: 'turn_end', reply: 'Done.' }];
  const ui = await show(
    needs.map((more, at) => agent('abcd'[at], more)),
    { events },
  );
  ui.press('ll');
  await ui.sees('┏ ✗ c');
  ui.press('g');
  for (const title of ['┏ ✗ c', '┏ ◆ d', '┏ ✉ b']) {
    ui.press(TAB);
    await ui.sees(title);
  }
  await ui.sees(/╭ b .*i reply +d review +tab next/s);
  expect(ui.feed.markRead).not.toHaveBeenCalled();
  ui.press(TAB);
  expect(ui.feed.markRead.mock.calls).toEqual([[ref('b'), 2]]);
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
  await ui.sees(/9999 .*undone.*└ rolled back to turn 9998.*▸ » Try again.*10000/s);
  ui.press('g');
  await ui.sees(/▸ start.* 0 +✓ edit file-0\.ts/s);
});

test('an agent that vanishes while open gives way to the grid', async () => {
  const ui = await show([agent('a'), agent('b')]);
  ui.press(ENTER);
  await ui.sees('Conversation');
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
      agent(`${at}名前`.repeat(9), { detail: nasty, harness: nasty, task: nasty, replyEnd: at % 2 ? nasty : null }),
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
    const file = { folder: '/', path: nasty, added: 1, removed: 0, isMerged: false, text: `@@ -0 +1 @@\n+${nasty}` };
    ui.publish({ review: { agent: agents[1], files: [file] } });
    await ui.resize(columns, rows);
    for (const keys of ['l', 'v', ENTER, 'l', 'd', 'h', 'm', 'j', 'nn', '日本語'.repeat(50), `${ESC}[B`]) {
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
  await ui.resize(140, 130);
  ui.press('?');
  await ui.sees('Help');
  const [grid, open, review, all] = SCREENS[0].places;
  for (const { help } of SCREENS[0].places.flatMap(({ bindings }) => bindings)) expect(ui.screen()).toContain(help);
  const twice = (place) =>
    [...place.bindings, ...all.bindings]
      .flatMap(({ keys, when }) => (when ? [] : keys))
      .filter((key, at, keys) => keys.indexOf(key) < at);
  // In a review, c comments and does not compare.
  expect([grid, open, review].map(twice)).toEqual([[], [], ['c']]);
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
