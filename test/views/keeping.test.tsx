import { expect, test } from 'vitest';
import { agent, ENTER, ESC, ref, show, TAB, turns } from './harness';

const events = [...turns(2), { event: 'turn_start', turn: 2 }, { event: 'turn_end', reply: 'Shall I go on?' }];

test("an error's hint has a line of its own after a program's output", async () => {
  const ui = await show([agent('a')]);
  const problem = { code: 'failed', message: 'The hook said:\nlint: 3 errors', hint: 'Mend them.' };
  ui.dispatch.apply.mockResolvedValue({ problem });
  ui.press('C');
  await ui.sees(/lint: 3 errors *\n Mend them\./);
});

test('conflicts do not push an unread reply off the screen', async () => {
  const others = Array.from({ length: 37 }, (_, at) => agent(`other-${at}`));
  const conflicts = others.map(({ name }) => ({ other: name, files: ['a.txt'] }));
  const ui = await show([agent('a'), agent('b', { unread: true, conflicts }), ...others], { events });
  await ui.resize(60, 45);
  ui.press(TAB);
  await ui.sees(/╭ b .*Shall I go on\?/s);
});

test('a draft brings back no choice of demo', async () => {
  const ui = await show([agent('a')]);
  ui.press('n', 'Mend it', TAB, ' ', ESC);
  await ui.sees('? help');
  ui.press('n', ENTER);
  await expect.poll(ui.applied).toEqual([{ action: 'spawn', input: { prompt: 'Mend it', harness: 'pi' } }]);
});

test('a comment that is newer than the draft of their message is sent with it', async () => {
  const ui = await show([agent('a')]);
  const comment = (id: string) => ({
    id,
    at: 0,
    workspace: '/ws',
    agent: 'a',
    kind: 'comment',
    path: 'a.txt',
    code: '',
    text: id,
  });
  ui.feed.keepNote(comment('first'));
  ui.press('d', 'i', ' Thanks.', ESC);
  await ui.sees('? help');
  ui.feed.keepNote(comment('second'));
  ui.press('i', ENTER);
  await expect.poll(() => ui.applied()[0]?.input.text).toMatch(/first Thanks\..*second$/s);
  await expect.poll(() => ui.feed.data.notes).toEqual([]);
});

test('the draft of their message loses the old text of a comment that was changed', async () => {
  const ui = await show([agent('a')]);
  const file = { folder: '/', path: 'a.txt', added: 1, removed: 0, isMerged: false, text: '@@ -0 +1 @@\n+one' };
  ui.press('d');
  ui.publish({ review: { agent: ref('a'), files: [file] } });
  ui.press('c', 'Delete it', ENTER, 'i', ' Thanks.', ESC);
  await ui.sees('? help');
  ui.press('c', '\x15', 'Keep it', ENTER, 'i', ENTER);
  await expect.poll(() => ui.applied()[0]?.input.text).toMatch(/^(?!.*Delete it).*Keep it$/s);
});
