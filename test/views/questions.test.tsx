import { expect, test, vi } from 'vitest';
import { agent, ENTER, show } from './harness';

const question = (id: string, more = {}) => ({
  ...{ id, kind: 'permission', text: 'May I?', tool: 'Bash', choices: ['allow', 'deny'] },
  ...{ input: { command: `npm publish ${id}` }, ...more },
});
const asking = (id: string, more = {}) => agent('a', { status: 'waiting', question: question(id, more) as never });
const answers = (ui) => ui.applied().map(({ input: { agent, ...rest } }) => rest);

test.each([
  [100, 23],
  [40, 12],
])('at %ix%i, y allows the command on screen once, and N denies with a reason', async (columns, rows) => {
  const ui = await show([asking('q1'), ...'bcdefghijklmnopqrstuvw'.split('').map((name) => agent(name))]);
  await ui.resize(columns, rows);
  await ui.sees(/a asks to use Bash.*\$ npm publish q1.*y allow +N deny/s);
  ui.press(`NNot yet${ENTER}`);
  await ui.sees(/publish q1.*It is done/s);
  ui.press('y', 'y');
  expect(answers(ui)).toEqual([
    { choice: 'deny', message: 'Not yet', id: 'q1' },
    { choice: 'allow', id: 'q1' },
  ]);
});

test('what does not fit is opened, and is allowed only once its end was on screen', async () => {
  const command = `ls \u001b]0; hidden \u0007${'\n'.repeat(30)}rm -rf ~`;
  const ui = await show([asking('q1', { input: { command, other_field: { deep: 1 } } })]);
  await ui.sees('y allow');
  ui.press('y');
  await ui.sees(/more ↓.*\$ ls ␛\]0; hidden ␇/s);
  ui.press('y');
  await ui.sees('There is more below.');
  expect(answers(ui)).toEqual([]);
  ui.press(' ', ' ');
  await ui.sees(/┃ +rm -rf ~.*┃ other_field: {"deep":1}/s);
  await expect
    .poll(() => {
      ui.press('y');
      return answers(ui);
    })
    .toEqual([{ choice: 'allow', id: 'q1' }]);
});

test('a question that has just replaced another takes no key, in its pane or in a dialog', async () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(1000);
  const ui = await show([asking('q1')]);
  await ui.sees('publish q1');
  ui.publish({ agents: [agent('a', { status: 'running' })] });
  await ui.sees('running');
  ui.publish({ agents: [asking('q2', { kind: 'choice', choices: ['x', 'y'] })] });
  await ui.sees('2. y');
  ui.press('y');
  await ui.sees('This is a new question.');
  now.mockReturnValue(2000);
  ui.press('y');
  await ui.sees('enter choose');
  ui.publish({ agents: [asking('q3')] });
  await ui.sees('no longer open');
  ui.press(ENTER, '1');
  expect(answers(ui)).toEqual([]);
  now.mockRestore();
});

test.each([
  [{}, `yj${ENTER}`, { choice: 'SQLite' }],
  [{}, 'y3', { choice: 'Files' }],
  [{ multiple: true }, `y jj ${ENTER}`, { choice: '1,3' }],
  [{ freeText: true }, `yiBoth${ENTER}`, { choice: 'other', message: 'Both' }],
  [{ kind: 'text', choices: [] }, `yMine${ENTER}`, { choice: 'other', message: 'Mine' }],
  [{ kind: 'plan', choices: ['allow', 'deny'] }, 'y', { choice: 'allow' }],
])('a question with %j is answered by %j', async (more, keys, answer) => {
  const options = { kind: 'choice', text: 'Which store?', choices: ['Postgres', 'SQLite', 'Files'] };
  const ui = await show([asking('q1', { ...options, ...more })]);
  await ui.sees(/╭ a .*Which store\?/s);
  ui.press(keys);
  expect(answers(ui)).toEqual([{ ...answer, id: 'q1' }]);
});

test('a dialog that we cannot answer is shown as it stands, with the way there and back', async () => {
  const ui = await show([asking('q1', { kind: 'dialog', text: 'Trust it?\n  > 1. Yes', choices: [], input: null })]);
  await ui.sees(/Trust it\?.*\n│ {5}> 1\. Yes.*Press a .* comes back.*\n a attach/s);
  ui.press('y');
  await ui.sees('Only its own pane can answer this.');
  expect(answers(ui)).toEqual([]);
});

const always = (id: string) => ({
  choices: ['allow', 'always', 'deny'],
  always: { allows: `${id} *`, lasts: 'for good' },
});

test('Y is one key where its scope is on screen, and is refused where the harness offers none', async () => {
  const ui = await show([asking('q1')]);
  await ui.resize(40, 12);
  ui.press('Y');
  await ui.sees('is offered no “always allow”');
  const offered = await show([asking('q2', always('npm'))]);
  await offered.resize(40, 12);
  await offered.sees(/Y always allows: npm \*.*lasts: for good.*y allow +Y always/s);
  offered.press('Y');
  expect([answers(ui), answers(offered)]).toEqual([[], [{ choice: 'always', id: 'q2' }]]);
});

test('Y answers all marked agents, and only once each scope has been on screen', async () => {
  const input = { command: `ls${'\n'.repeat(20)}pwd` };
  const marked = ['a', 'b'].map((name) =>
    agent(name, { status: 'waiting', question: question(name, { ...always(name), input }) as never }),
  );
  const ui = await show(marked);
  ui.press(' ', 'j', ' ', 'Y');
  await ui.sees('2 marked agents ask');
  ui.press('G');
  await ui.sees(/┃ +Y always allows: b \*/);
  ui.press('Y');
  await ui.sees('You have not seen all of it.');
  ui.press('g', ' ');
  await ui.sees('always allows: a *');
  expect(answers(ui)).toEqual([]);
  await expect
    .poll(() => {
      if (!answers(ui).length) ui.press('Y', 'G');
      return answers(ui);
    })
    .toEqual(['a', 'b'].map((id) => ({ choice: 'always', id })));
});

test("Y lists a plan's modes, and a number chooses one", async () => {
  const modes = { choices: ['allow', 'edit', 'ask', 'deny'], descriptions: ['As usual', 'Freely', 'With care', ''] };
  const ui = await show([asking('q1', { kind: 'plan', ...modes })]);
  await ui.sees(/y As usual.*Y Choose the mode: edit or ask/s);
  ui.press('Y');
  await ui.sees(/1\. edit.*Freely.*2\. ask.*With care/s);
  await expect
    .poll(() => {
      if (!answers(ui).length) ui.press('2');
      return answers(ui);
    })
    .toEqual([{ choice: 'ask', id: 'q1' }]);
});
