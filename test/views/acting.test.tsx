import { expect, test } from 'vitest';
import type { Reply } from '../../src/domain/feed';
import { agent, ENTER, ESC, PLAN, show, TAB, turns } from './harness';

const file = (path: string, more = {}) => ({ action: 'restore' as const, root: '/work', path, ...more });
const problem = (code: string) => ({ code, message: `Because of ${code}.`, hint: 'Try this.' });
const paste = (text: string) => `${ESC}[200~${text}${ESC}[201~`;

function later() {
  let resolve: (reply: Reply) => void;
  const promise = new Promise<Reply>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

test.each([
  ['r', 1],
  [`${ENTER}r`, 1],
  [`${ENTER}kr`, 1],
  [`${ENTER}kkkkkr`, 'start'],
])('%j previews a rollback to %s', async (keys, turn) => {
  const ui = await show([agent('a')]);
  ui.press(keys);
  await ui.sees('Do it?');
  expect(ui.planned()).toEqual([{ action: 'rollback', input: { agent: 'a', turn } }]);
  expect(ui.applied()).toEqual([]);
});

test('r in the grid goes back past closing turns that changed nothing', async () => {
  const ui = await show([agent('a')], { events: [...turns(2), { event: 'turn_end', files: ['x'] }, ...turns(2)] });
  ui.press('r');
  expect(ui.planned()).toEqual([{ action: 'rollback', input: { agent: 'a', turn: 1 } }]);
});

test.each([
  ['K', 'y', 'killswitch', { agent: 'a', release: false }],
  ['x', 'y', 'stop', { agent: 'a' }],
  ['X', 'y', 'stop', { all: true }],
  ['u', 'y', 'undo', { agent: 'a' }],
  ['U', 'y', 'redo', { agent: 'a' }],
  ['m', 'y', 'merge', { agent: 'a' }],
  ['D', 'y', 'rm', { agents: ['a'] }],
  ['M', 'y', 'rm', { merged: true }],
  ['E', 'y', 'rm', { purge: true }],
  ['P', 'y', 'gc', {}],
  ['r', 'f', 'rollback', { agent: 'a', turn: 1, filesOnly: true }],
  ['r', 'c', 'rollback', { agent: 'a', turn: 1, conversationOnly: true }],
])('%s asks first, and %s runs %s with the plan that was shown', async (key, answer, action, input) => {
  const ui = await show([agent('a')]);
  ui.press(key);
  await ui.sees('Do it?');
  ui.press('n', key);
  await ui.sees('Do it?');
  expect(ui.applied()).toEqual([]);
  ui.press(answer);
  await ui.sees('It is done.');
  expect(ui.dispatch.apply.mock.calls).toMatchObject([
    [{ action, input }, PLAN, expect.anything(), expect.anything(), []],
  ]);
});

test('a blocked plan goes ahead only once a file is kept or it is forced', async () => {
  const ui = await show([agent('a')]);
  const files = [file('one'), file('two', { action: 'conflict' })];
  ui.dispatch.plan.mockImplementation(async ({ input }) => ({
    plan: input.force ? { ...PLAN, title: 'Forced?' } : { ...PLAN, files, blocked: problem('conflict') },
  }));
  ui.press('r');
  await ui.sees('Because of conflict.');
  ui.press('y');
  await ui.sees('cannot go ahead');
  ui.press('j ');
  expect(ui.planned().at(-1).input.keep).toEqual(['/work/two']);
  ui.press('F');
  await ui.sees('Forced?');
  expect(ui.applied()).toEqual([]);
  ui.press('y');
  expect(ui.applied()).toMatchObject([{ input: { keep: ['/work/two'], force: true } }]);
});

test('K keeps all the files in conflict at once', async () => {
  const ui = await show([agent('a')]);
  const blocked = { ...PLAN, blocked: problem('conflict'), canKeepConflicts: true };
  ui.dispatch.plan.mockImplementation(async ({ input }) => ({
    plan: input.keepConflicts ? { ...PLAN, title: 'Kept?' } : blocked,
  }));
  ui.press('r');
  await ui.sees('K keeps them all');
  ui.press('K');
  await ui.sees('Kept?');
  ui.press('y');
  expect(ui.applied()).toMatchObject([{ action: 'rollback', input: { keepConflicts: true } }]);
});

test('a y typed ahead counts for a plain plan, but not for emptying the trash or a file that may be the user’s', async () => {
  const ui = await show([agent('a')]);
  ui.press('Ey');
  await ui.sees('Do it?');
  ui.dispatch.plan.mockResolvedValueOnce({ plan: { ...PLAN, files: [file('mine', { note: 'edited by hand' })] } });
  ui.press('nry');
  await ui.sees('edited by hand');
  expect(ui.applied()).toEqual([]);
  ui.press('nry');
  await ui.sees('It is done.');
});

test('when the files changed after the preview, the new plan is shown', async () => {
  const ui = await show([agent('a')]);
  ui.press('r');
  await ui.sees('Do it?');
  ui.dispatch.apply.mockResolvedValue({ problem: problem('plan_changed') });
  ui.dispatch.plan.mockResolvedValue({ plan: { ...PLAN, files: [file('newer')] } });
  ui.press('y');
  await ui.sees(/restore +newer.*This is the new plan/s);
  expect(ui.applied()).toHaveLength(1);
});

test('a slow action shows progress and leaves the keys working; its result stays until the next key', async () => {
  const ui = await show([agent('a'), agent('b')]);
  const slow = later();
  ui.dispatch.apply.mockImplementation((_request, _plan, progress) => {
    progress('saving');
    return slow.promise;
  });
  ui.press('Cl');
  await ui.sees(/┏ ○ b.*checkpoint a: saving/s);
  slow.resolve({ problem: problem('disk') });
  await ui.sees('Because of disk. Try this.');
  ui.press('h');
  await ui.sees('┏ ○ a');
  expect(ui.screen()).not.toMatch(/Because|saving/);
});

test('a prompt alone spawns, and the new agent is selected', async () => {
  const ui = await show([agent('a')]);
  ui.dispatch.apply.mockResolvedValue({ outcome: { message: 'Started.', data: { agent: 'mend' } } });
  ui.press('nMend it');
  await ui.sees(/Prompt +Mend it.*Harness +pi/s);
  expect(ui.screen()).not.toContain('Model');
  ui.press(ENTER);
  await ui.sees('Started.');
  ui.publish({ agents: [agent('a'), agent('mend')] });
  await ui.sees('┏ ○ mend');
  expect(ui.applied()).toEqual([{ action: 'spawn', input: { prompt: 'Mend it', harness: 'pi' } }]);
});

test('the spawn form checks the name, takes a paste as text, and loses nothing to a failure', async () => {
  const ui = await show([]);
  ui.press('n', paste('one\r$(two) q'), `${TAB} ${TAB}../x${ENTER}`);
  await ui.sees("cannot be an agent's name");
  ui.dispatch.apply.mockResolvedValueOnce({ problem: problem('harness') });
  ui.press('\u0015', `fix${ENTER}`);
  await ui.sees(/Prompt +one .*\$\(two\) q.*Because of harness/s);
  ui.press(ENTER);
  await ui.sees('It is done.');
  expect(ui.applied().at(-1)).toEqual({
    action: 'spawn',
    input: { name: 'fix', prompt: 'one\n$(two) q', harness: 'demo' },
  });
});

test('e edits the prompt that holds the selected turn, and a cancelled retry keeps the edit', async () => {
  const asked = (prompt: string) => [{ event: 'turn_start', prompt }, { event: 'turn_end' }, { event: 'turn_end' }];
  const ui = await show([agent('a')], { events: [...asked('First'), ...asked('Second')] });
  ui.press(`e!${ENTER}`);
  await ui.sees('Do it?');
  ui.press('n', 'e');
  await ui.sees(/Prompt +Second!/);
  ui.press(ENTER, 'y');
  await ui.sees('It is done.');
  ui.press(`${ENTER}kke${ENTER}`);
  expect(ui.applied()).toEqual([{ action: 'retry', input: { agent: 'a', turn: 2, prompt: 'Second!' } }]);
  expect(ui.planned().at(-1).input).toEqual({ agent: 'a', turn: 0, prompt: 'First' });
});

test('an agent at work is steered, its queue shows, and a message that is taken back can be edited', async () => {
  const ui = await show([agent('a', { status: 'running', queued: 1 })], { queue: [{ id: 'q1', text: 'Later on' }] });
  await ui.sees(/◌ queued Later on.*i steer +w take back/s);
  ui.press('iNow', '\u000e', 'iStop', '\u0018', 'w');
  await ui.sees('Taken back.');
  ui.press(`i!${ENTER}`);
  expect(ui.applied().map(({ input: { agent, ...rest } }) => rest)).toEqual([
    { text: 'Now', now: true },
    { text: 'Stop', interrupt: true },
    { withdraw: 'q1' },
    { text: 'Later on!' },
  ]);
});

test.each([
  [[`${ENTER}kb`, `b2${ENTER}${ENTER}`], 'branch', { agent: 'a', name: 'b2', turn: 1 }],
  [[`bb2${ENTER}go${TAB}${TAB}${TAB} ${ENTER}`], 'branch', { agent: 'a', name: 'b2', prompt: 'go', inPlace: true }],
  [['ihelo', `${ESC}[D`, `l${ENTER}`], 'send', { agent: 'a', text: 'hello' }],
  [[`Bnpm test${ENTER}`], 'bisect', { agent: 'a', command: ['sh', '-c', 'npm test'] }],
  [[`c${ENTER}`], 'compare', { agent: 'a', other: 'b' }],
  [['R'], 'resume', { all: true }],
  [['p'], 'pause', { agent: 'a' }],
  [['lp'], 'resume', { agent: 'b' }],
  [['a'], 'attach', { agent: 'a', reopen: true }],
])('%j runs %s', async (keys, action, input) => {
  const ui = await show([
    agent('a'),
    agent('b', { status: 'paused', pauseAsked: true }),
    agent('c', { status: 'crashed' }),
  ]);
  ui.press(...keys);
  expect(ui.applied()).toEqual([{ action, input }]);
});

test('a key that cannot work says why', async () => {
  const ui = await show([agent('a', { recording: false })], { events: [] });
  ui.press('C');
  await ui.sees('The recording of a is off. Switch it on');
  ui.press(`${ENTER}r`);
  await ui.sees('no turn to take back');
  expect(ui.planned()).toEqual([]);
});

test('read-only refuses every key that changes something, and a paste presses no key', async () => {
  const locked = await show([agent('a'), agent('b')], { readOnly: true });
  locked.press('rybnKyxyXyuyUyipmyCBDyPyewoORN', `${ENTER}ryb`);
  await locked.sees('Open it without --read-only');
  const open = await show([agent('a')]);
  open.press(paste('Xy'));
  expect([...locked.planned(), ...locked.applied(), ...open.planned()]).toEqual([]);
});

test.each([
  ['once the plan is shown', (ui) => ui.sees(/Because of cannot_interrupt.*f shows/s)],
  ['ahead of the plan', () => undefined],
])('where the conversation cannot go back, f typed %s previews the files alone', async (_, wait) => {
  const ui = await show([agent('a')]);
  ui.dispatch.plan.mockImplementation(async ({ input }) => ({
    plan: input.filesOnly ? { ...PLAN, title: 'Files?' } : { ...PLAN, blocked: problem('cannot_interrupt') },
  }));
  ui.press('r');
  await wait(ui);
  expect(ui.screen()).not.toContain('F force');
  ui.press('f');
  await ui.sees('Files?');
  expect(ui.applied()).toEqual([]);
  ui.press('y');
  expect(ui.applied()).toEqual([{ action: 'rollback', input: { agent: 'a', turn: 1, filesOnly: true } }]);
});

test('a warning that a small pane cuts short is whole in the help', async () => {
  const ui = await show([agent('a')]);
  await ui.resize(40, 12);
  ui.publish({ notices: { fleet: [`The merge of a is unfinished. ${'More words. '.repeat(6)}Undo reverses it.`] } });
  await ui.sees('! The merge of a is unfinished.');
  ui.press('?');
  await ui.sees(/reverses\W+it/);
});

test("a result's warnings that do not fit below the screen open in the pager", async () => {
  const ui = await show([agent('a')]);
  await ui.resize(40, 12);
  const message = `Merged.\n${'A warning that is long enough for two lines.\n'.repeat(2)}Mind the submodule.`;
  ui.dispatch.apply.mockResolvedValue({ outcome: { message } });
  ui.press('my');
  await ui.sees(/✓ Merged.*Mind the submodule.*close/s);
});
