import { expect, test, vi } from 'vitest';
import type { Found } from '../../src/domain/lookups';
import { messageDraft } from '../../src/domain/note';
import { Refusal } from '../../src/domain/refusal';
import { agent, ENTER, ESC, show, TAB } from './harness';

const [UP, DOWN, SHIFT_TAB, HOME, DELETE, CTRL_D] = ['\x1b[A', '\x1b[B', '\x1b[Z', '\x01', '\x1b[3~', '\x04'];
const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`;

const offer = {
  commands: [
    { name: 'compact', description: 'Sum it up' },
    { name: 'clear', description: 'Forget it all' },
  ],
  models: [{ id: 'large-2' }, { id: 'small-2' }],
};
const IMAGES = ['/pics/my shot.png', '~/b.png', '/pics/at 1\u202fPM.png', 'docs/c.png'];

async function withBox(more = {}, options = {}) {
  const ui = await show([agent('a', { harness: 'demo', mode: 'ask', ...more })], options);
  ui.lookups.find.mockImplementation(async ({ find, query }) =>
    find === 'offer' ? { offer } : { paths: ['src/cart.ts', 'my docs/a.md'].filter((path) => path.includes(query)) },
  );
  ui.lookups.imageAt.mockImplementation((path) => {
    if (IMAGES.includes(path)) return path;
    throw new Refusal('no_such_image', `${path} is not a file.`, '');
  });
  /** The next request is this one, and no other came before it. */
  async function sends(input: object) {
    await expect.poll(() => ui.applied().map((request) => request.input), { interval: 5 }).toEqual([input]);
    await ui.sees('It is done');
    ui.dispatch.apply.mockClear();
  }
  async function leave() {
    ui.press(ESC);
    await ui.sees('? help');
  }
  return { ...ui, sends, leave };
}

test('a typed command runs, an unknown one is refused, and a path or a paste is text', async () => {
  const ui = await withBox();
  for (const [typed, note, input] of [
    ['/cl', 'Enter runs /clear', { text: '/clear', command: true }],
    ['/compact the cart', 'Enter runs /compact', { text: '/compact the cart', command: true }],
    ['/etc/hosts is wrong', 'It is sent as text', { text: '/etc/hosts is wrong' }],
    [pasted('/clear it'), 'It is sent as text', { text: '/clear it' }],
  ] as const) {
    ui.press('i', typed);
    await ui.sees(note);
    ui.press(ENTER);
    await ui.sends({ agent: 'a', ...input });
  }
  await ui.resize(40, 10);
  ui.press('i/');
  await ui.sees(/\/compact.*\/clear/s);
  ui.press(ENTER, 'claer it');
  await ui.sees('demo has no such command');
  ui.press(ENTER, HOME, ' ', ENTER);
  await ui.sends({ agent: 'a', text: ' /claer it' });
});

test('keys that come in one burst wait for no list, and undo no Enter or Tab', async () => {
  const ui = await withBox();
  let answer = (_: Found) => {};
  ui.lookups.find.mockReturnValue(new Promise((resolve) => (answer = resolve)));
  ui.press('i/cl x\ri/tmp/x is full \ri /clear\ri/model mine\riSee @src\rione\ntwo\x1b[13;2uthree\r');
  ui.press('iMail a@docs 读@docs\tnow');
  await ui.sees('读@docsnow');
  ui.press('\rinext\r');
  answer({ paths: ['my docs/a.md'] });
  await ui.sees('It is done');
  expect(ui.dispatch.apply.mock.calls.map(([{ input, asText }]) => [input, asText])).toEqual(
    [
      [{ text: '/cl x', command: true }],
      [
        { text: '/tmp/x is full', command: true },
        { agent: 'a', text: '/tmp/x is full ' },
      ],
      [{ text: ' /clear' }],
      [{ model: 'mine' }],
      [{ text: 'See @src' }],
      [{ text: 'one\ntwo\nthree' }],
      [{ text: 'Mail a@docs 读@"my docs/a.md" now' }],
      [{ text: 'next' }],
    ].map(([input, asText]) => [{ agent: 'a', ...input }, asText]),
  );
});

test('Esc closes a list that has not come, and keys that come with Ctrl-G send nothing', async () => {
  const ui = await withBox();
  ui.lookups.find.mockReturnValue(new Promise(() => undefined));
  ui.terminal.edit.mockImplementation(async (text) => `${text} today\n`);
  ui.press('iAsk @bo', ESC);
  await ui.sees(/^(?!.*Listing).*Ask @bo/s);
  ui.press('\x07Go\r');
  await ui.sees('Ask @bo today');
  ui.press(ENTER);
  await ui.sends({ agent: 'a', text: 'Ask @bo today' });
});

test('text that the user did not type is no command, also after an edit, Esc or the history', async () => {
  const queue = [{ id: '1', text: '/clear', cause: 'loop 1' }];
  const ui = await withBox({ queued: 1 }, { queue });
  await ui.sees('queued (loop 1)');
  ui.press('w');
  await ui.sees('Taken back');
  ui.dispatch.apply.mockClear();
  ui.press('i', ' now');
  await ui.leave();
  ui.press('i');
  await ui.sees('It is sent as text');
  ui.press(ENTER);
  await ui.sends({ agent: 'a', text: '/clear now' });
  ui.press('i', UP, ENTER);
  await ui.sends({ agent: 'a', text: '/clear now' });
  ui.feed.keepNote({ ...messageDraft('a', [{ text: 'x/clear' }], 0), workspace: '/ws' });
  ui.press('i', HOME, DELETE, ENTER);
  await ui.sends({ agent: 'a', text: '/clear' });
});

test('a command that is taken back is one again', async () => {
  const ui = await withBox({ queued: 1 }, { queue: [{ id: '1', text: '/compact', isCommand: true, mode: 'plan' }] });
  await ui.sees('queued (mode plan)');
  ui.press('w');
  await ui.sees('Taken back');
  ui.dispatch.apply.mockClear();
  ui.press('i', ENTER);
  await ui.sends({ agent: 'a', text: '/compact', command: true, mode: 'plan' });
});

test('a mode and a model are chosen from what the harness has', async () => {
  const ui = await withBox();
  ui.press('i', SHIFT_TAB, SHIFT_TAB);
  await ui.sees('ask → edit');
  ui.press(ENTER);
  await ui.sends({ agent: 'a', mode: 'edit' });
  ui.press('S', 'sm');
  await ui.sees(/▸ small-2.*sm +as typed/s);
  ui.press(ENTER);
  await ui.sends({ agent: 'a', model: 'small-2' });

  ui.press('n', SHIFT_TAB);
  await ui.sees('pi has no mode');
  ui.press(TAB, ' ', SHIFT_TAB, '/model lar');
  await ui.sees('Enter changes the model to large-2');
  ui.press(ENTER, 'Plan it', SHIFT_TAB, ENTER);
  await ui.sends({ prompt: 'Plan it', harness: 'demo', model: 'large-2', mode: 'plan' });
});

test('a pasted path of an image is attached in each of its forms, and outlasts Esc with the mode', async () => {
  const ui = await withBox();
  const forms = ['/pics/my shot.png', "'/pics/my shot.png' ", '/pics/my\\ shot.png', 'file:///pics/my%20shot.png'];
  ui.press('i', ...forms.map(pasted), 'Look', ENTER);
  await ui.sends({ agent: 'a', text: 'Look', image: ['/pics/my shot.png'] });
  ui.press('i', pasted('~/b.png /pics/at\\ 1\u202fPM.png "/pics/my shot.png"'), CTRL_D, SHIFT_TAB);
  await ui.leave();
  ui.press('i', pasted('/pics/gone.png'));
  await ui.sees('It is pasted as text. /pics/gone.png is not a file.');
  ui.press(' ', pasted('docs/c.png'), ENTER);
  await ui.sends({ agent: 'a', text: '/pics/gone.png docs/c.png', image: IMAGES.slice(1), mode: 'plan' });
});

test('the history loses nothing that was being typed', async () => {
  const ui = await withBox();
  ui.lookups.keepSent('/ws', { text: 'Run the tests', isCommand: false });
  ui.press('i', 'one\ntwo', UP, '!', UP);
  await ui.sees(/history 1 of 1.*Run the tests/s);
  await ui.leave();
  ui.press('i', UP, UP, ' again', DOWN);
  await ui.sees(/one!.*two/s);
  ui.press(UP, ENTER);
  await ui.sends({ agent: 'a', text: 'Run the tests again' });
  ui.press('i', ENTER);
  await ui.sends({ agent: 'a', text: 'one!\ntwo' });
});

test('a burst of keys arrives whole, and its draft is not saved for each of them', async () => {
  const ui = await withBox();
  const saved = vi.spyOn(ui.feed, 'keepNote');
  const text = '😀 and 語 '.repeat(100);
  ui.press(`i${text}\n/x a.png${ENTER}`);
  await ui.sends({ agent: 'a', text: `${text}\n/x a.png` });
  expect(saved.mock.calls.length).toBeLessThan(10);
});
