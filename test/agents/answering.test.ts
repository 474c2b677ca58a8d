import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { halfOf, pairs } from '../support/rounds';
import { read, write } from '../support/world';
import { askingStep, DIALOG, HELD, makeFleet, PROGRAMS, step } from './conformance';
import { TMUXES } from './programs';

async function questionOf(fleet, notThis?: { id: string }) {
  const agent = fleet.watch('a');
  const asked = async () => (await agent()).question ?? notThis;
  await expect.poll(async () => (await asked())?.id).not.toBe(notThis?.id);
  return asked();
}

/** Spawns `a` in a pane, and takes it through each way to answer a permission. */
async function answerPermissions(program: string, tmux: string) {
  const fleet = await makeFleet(program, 'pane', { tmux: TMUXES[tmux] });
  fleet.configure({ notify: { command: `echo $MISSION_CONTROL_STATUS >> ${fleet.base}/told` } });
  const { harness, terminal } = fleet;
  const asking = askingStep(harness);
  await fleet.spawn('a', script('Go.', asking, asking, step('one')), [], fleet.askingArgs());
  const first = await questionOf(fleet);
  expect(first).toMatchObject({ kind: 'permission', choices: expect.arrayContaining(['allow', 'deny']) });
  expect(first.input.command).toContain('touch held; until [ -e released ]');
  await terminal.sees(DIALOG, terminal.paneOf('a'));

  // A denial takes its reason to the model.
  await fleet.json('answer', 'a', 'deny', '--message', 'Not on a Friday.');
  const second = await questionOf(fleet, first);
  expect(fleet.lastRequest().raw).toContain('Not on a Friday.');
  expect(fleet.has('a', 'held')).toBe(false);
  expect(await fleet.refusal(['answer', 'a', 'allow', '--id', first.id])).toMatchObject({ code: 'question_changed' });

  // Once allowed, the tool runs.
  await fleet.json('answer', 'a', 'allow', '--id', second.id);
  await fleet.isHeld('a');
  await fleet.staysAs('a', { status: 'running', question: null });
  await fleet.json('send', 'a', script('Again.', asking), '--interrupt');
  await questionOf(fleet, second);

  // A message waits behind the question, and does not answer it.
  expect(await fleet.json('send', 'a', script('1 yes'))).toMatchObject({ queued: true });
  await terminal.sees(DIALOG, terminal.paneOf('a'));
  await fleet.staysAs('a', { status: 'waiting', queued: 1, detail: expect.stringContaining('touch held') });

  // The person at the pane answers first.
  terminal.tmux('send-keys', '-t', terminal.paneOf('a'), 'Enter');
  await fleet.becomes('a', 'running');
  expect(await fleet.refusal(['answer', 'a', 'deny'])).toMatchObject({ code: 'no_question' });
  fleet.release('a');
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', queued: 0, question: null });
  expect(fleet.shown()).toEqual(['held']);
  expect(fleet.lastRequest().prompts.join().split('1 yes')).toHaveLength(2);
  await expect.poll(() => read(fleet.base, 'told')).toMatch(/^(waiting\n)+(done\n){1,2}$/);
  return fleet;
}

// OpenCode is slow to start, so its turn comes below, with its other questions.
test.each(pairs(['pi', 'claude', 'codex', 'pi old'], Object.keys(TMUXES)))(
  '%s, in the %s tmux, is denied with a reason, allowed, and answered in its own pane but by no message',
  async (program, tmux) => void (await answerPermissions(program, tmux)),
);

describe.each(PROGRAMS)('%s', (program) => {
  test.each(halfOf(['pane', 'headless'], PROGRAMS.indexOf(program)))(
    '%s: takes a message after the running tool, or instead of it',
    async (mode) => {
      const fleet = await makeFleet(program, mode);
      await fleet.spawn('a', script('Go.', HELD, step('one')));
      await fleet.isHeld('a');
      await fleet.json('send', 'a', 'Mind the schema.', '--now');
      fleet.release('a');
      expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, queued: 0 });
      const times = ({ raw }) => raw.split('Mind the schema.').length - 1;
      expect(fleet.model.requests.map(times)).toEqual([0, 1, 1]);
      const { messages } = await fleet.json('show', 'a');
      expect(messages.filter(({ role }) => role === 'user')).toMatchObject([
        { turn: 0 },
        { turn: 1, text: 'Mind the schema.' },
      ]);

      await fleet.json('send', 'a', script('Wait.', 'echo $$ > pid; exec sleep 600', step('two')));
      await expect.poll(() => read(fleet.tree('a'), 'pid')).toMatch(/\n/);
      const isSleeping = async () =>
        (await fleet.exec(['sh', '-c', `lsof -a -d cwd -c sleep '${fleet.tree('a')}'`])).stdout;
      expect(await isSleeping()).toContain('sleep');
      expect(await fleet.json('send', 'a', script('Stop that.', step('three')), '--interrupt')).toMatchObject({
        interrupted: true,
      });
      await expect.poll(() => fleet.has('a', 'three.txt')).toBe(true);
      expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, queued: 0 });
      expect([fleet.shown(), await isSleeping()]).toEqual([['held', 'one', 'three'], '']);

      await fleet.json('rollback', 'a', '0', '--yes');
      await fleet.json('send', 'a', script('Once more.'));
      await fleet.settle('a');
      expect([fleet.shown(), times(fleet.lastRequest())]).toEqual([['held'], 0]);
    },
  );
});

const options = (...labels: string[]) => labels.map((label) => ({ label, description: `Use ${label}.` }));

test('Claude Code: its questions are answered one by one, and its plan is sent back and then approved', async () => {
  const fleet = await makeFleet('claude', 'pane');
  const questions = [
    { question: 'Which store?', header: 'Store', options: options('Redis', 'Postgres'), multiSelect: false },
    { question: 'Which tests?', header: 'Tests', options: options('unit', 'load', 'smoke'), multiSelect: true },
  ];
  const [plan, text] = [{ tool: 'ExitPlanMode', input: {} }, '# Plan\n\n1. Add a table.'];
  const prompt = script('Go.', { tool: 'AskUserQuestion', input: { questions } }, plan, plan);
  await fleet.spawn('a', prompt, [], ['--permission-mode', 'plan']);
  const store = await questionOf(fleet);
  expect(store).toMatchObject({ kind: 'choice', text: 'Which store?', choices: ['Redis', 'Postgres'] });
  // Claude Code names the file that the model is to write its plan to.
  write(fleet.home, { [fleet.lastRequest().raw.match(/\.claude\/plans\/[\w-]+\.md/)[0]]: text });
  await fleet.json('answer', 'a', 'other', '--message', 'SQLite');
  const tests = await questionOf(fleet, store);
  await fleet.json('answer', 'a', '1,smoke');
  const draft = await questionOf(fleet, tests);
  expect(fleet.lastRequest().raw).toMatch(/Which store\?\W+SQLite.*Which tests\?\W+unit, smoke/);
  expect(draft).toMatchObject({ kind: 'plan', text });
  await fleet.json('answer', 'a', 'deny', '--message', 'Add an index too.');
  await questionOf(fleet, draft);
  expect(fleet.lastRequest().raw).toContain('Add an index too.');
  await fleet.json('answer', 'a', 'allow');
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });
  expect(fleet.lastRequest().raw).toMatch(/approved/i);
});

test('Codex: a patch is shown whole before it is allowed, and a question is answered', async () => {
  const fleet = await makeFleet('codex', 'pane');
  const patch = '*** Begin Patch\n*** Add File: new.txt\n+a new line\n*** End Patch';
  const questions = [{ id: 'store', header: 'Store', question: 'Which store?', options: options('Redis', 'Postgres') }];
  const prompt = script('Go.', `apply_patch <<'EOF'\n${patch}\nEOF`, {
    tool: 'request_user_input',
    namespace: 'message_user',
    input: { questions },
  });
  await fleet.spawn(
    'a',
    prompt,
    [],
    ['-a', 'on-request', '-s', 'read-only', '--enable', 'default_mode_request_user_input'],
  );
  const edit = await questionOf(fleet);
  expect(edit).toMatchObject({ kind: 'permission', tool: 'apply_patch' });
  expect(JSON.stringify(edit.input)).toMatch(/new\.txt.*a new line/);
  await fleet.json('answer', 'a', 'allow');
  expect(await questionOf(fleet, edit)).toMatchObject({ kind: 'choice', choices: ['Redis', 'Postgres'] });
  expect(read(fleet.tree('a'), 'new.txt')).toBe('a new line\n');
  await fleet.json('answer', 'a', 'postgres');
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });
  expect(fleet.lastRequest().raw).toMatch(/answers\W+Postgres/);
});

test("pi: an extension's choice and its question are answered, and its editor is left to the pane", async () => {
  const fleet = await makeFleet('pi', 'pane');
  write(fleet.base, {
    'ask.js': `export default (pi) => pi.on('tool_call', async (_, { ui }) => ({ block: true, reason:
      [await ui.select('Which store?', ['Redis', 'Postgres']), await ui.input('Which port?'), await ui.editor('Notes', 'none')].join() }));`,
  });
  await fleet.spawn('a', script('Go.', step('one')), [], ['-e', join(fleet.base, 'ask.js')]);
  const store = await questionOf(fleet);
  await fleet.json('answer', 'a', '2');
  const port = await questionOf(fleet, store);
  expect(port).toMatchObject({ kind: 'text', text: 'Which port?' });
  await fleet.json('answer', 'a', '5432');
  expect(await questionOf(fleet, port)).toMatchObject({ kind: 'dialog' });
  expect(await fleet.refusal(['answer', 'a', 'allow'])).toMatchObject({ code: 'own_dialog' });
  fleet.terminal.tmux('send-keys', '-t', fleet.terminal.paneOf('a'), 'Enter');
  await fleet.becomes('a', 'idle');
  expect(fleet.lastRequest().raw).toContain('Postgres,5432,none');
});

test('OpenCode: its permissions are answered, then its questions one by one, and then what its subagent asks', async () => {
  const fleet = await answerPermissions('opencode', 'oldest');
  for (const file of ['held', 'released']) rmSync(join(fleet.tree('a'), file));
  const [asked, { turns }] = [fleet.model.requests.length, await fleet.agent('a')];
  const questions = [
    { question: 'Which store?', header: 'Store', options: options('Redis', 'Postgres') },
    { question: 'Which tests?', header: 'Tests', options: options('unit', 'load', 'smoke'), multiple: true },
  ];
  const help = { description: 'Help', subagent_type: 'general', prompt: script('Help.', HELD, step('one')) };
  const prompt = script('Go.', { tool: 'question', input: { questions } }, { tool: 'task', input: help });
  await fleet.json('send', 'a', prompt);
  const store = await questionOf(fleet);
  expect(store).toMatchObject({ kind: 'choice', text: 'Which store?', choices: ['Redis', 'Postgres'] });
  await fleet.json('answer', 'a', 'other', '--message', 'SQLite');
  const tests = await questionOf(fleet, store);
  await fleet.json('answer', 'a', '1,smoke');
  expect(await questionOf(fleet, tests)).toMatchObject({ kind: 'permission', input: { command: HELD } });
  expect(fleet.model.requests[asked + 1].raw).toMatch(/Which store\?\W+SQLite.*Which tests\?\W+unit, smoke/);
  await fleet.json('answer', 'a', 'allow');
  await fleet.isHeld('a');
  await fleet.staysAs('a', { status: 'running' });
  fleet.release('a');
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', turns: turns + 3 });
  expect((await fleet.turns('a')).at(-2).files).toContain('one.txt');
});

test('OpenCode: a message keeps it in the mode that it was launched in, also after a rollback', async () => {
  const fleet = await makeFleet('opencode', 'pane');
  const writing = { tool: 'write', input: { filePath: join(fleet.tree('a'), 'one.txt'), content: 'one' } };
  await fleet.spawn('a', script('Plan.', writing), [], ['--agent', 'plan']);
  await fleet.settle('a');
  await fleet.json('rollback', 'a', '0', '--yes');
  await fleet.json('send', 'a', script('Again.', writing));
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', errors: 2 });
  expect(fleet.has('a', 'one.txt')).toBe(false);
});
