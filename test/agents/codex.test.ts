import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { askingStep, HELD, makeFleet, step } from './conformance';
import { PLAIN_CODEX, UNATTENDED } from './programs';

/** What only Codex does: scripts, reviews, rewinds and subagents that take further tasks. */

const patch = (...lines: string[]) => ({
  tool: 'apply_patch',
  input: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n'),
});
const toolsIn = ({ messages }) => messages.filter(({ role }) => role === 'tool');

test("a script's commands and patches are tools, with their failures, and go to another harness and back", async () => {
  const fleet = await makeFleet('codex', 'headless');
  const { json, model } = fleet;
  fleet.configure({ args: UNATTENDED });
  const escalated = { cmd: 'echo reviewed', sandbox_permissions: 'require_escalated', justification: 'May I?' };
  const prompt = script(
    'Go.',
    { js: "for (const code of [0, 3]) await tools.exec_command({ cmd: 'echo ran-' + code + '; exit ' + code });" },
    patch('*** Add File: a.txt', '+one', '*** Add File: b.txt', '+two'),
    patch('*** Update File: a.txt', '@@', '-one', '+edited'),
    patch('*** Update File: a.txt', '@@', '-absent', '+never'),
    {
      js: "store('id', (await tools.exec_command({ cmd: 'read line; exit 4', tty: true, yield_time_ms: 250 })).session_id);",
    },
    { js: "await tools.write_stdin({ session_id: load('id'), chars: '\\n', yield_time_ms: 30000 });" },
    { js: 'not a script' },
    { tool: 'exec_command', input: escalated },
    { js: "await tools.exec_command({ cmd: 'touch .git', login: false });" },
  );
  await fleet.spawn('a', prompt, [], ['-c', 'approvals_reviewer=auto_review']);
  expect(await fleet.settle('a')).toMatchObject({ status: 'done', errors: 5, tokens: fleet.paidTokens() });
  expect(model.served.map(({ kind }) => kind)).toContain('review');
  expect(toolsIn(await json('show', 'a'))).toMatchObject([
    { turn: 0, input: { cmd: 'echo ran-0; exit 0' }, text: 'ran-0\n', error: false },
    { turn: 0, text: 'Exit code 3\nran-3\n', error: true },
    { turn: 1, tool: 'apply_patch', error: false },
    { turn: 2, tool: 'apply_patch', error: false },
    { turn: 3, tool: 'apply_patch', text: expect.stringContaining('absent'), error: true },
    { turn: 4, input: { command: 'read line; exit 4' }, unfinished: true },
    { turn: 5, text: expect.stringContaining('Exit code 4'), error: true },
    { turn: 6, tool: 'exec', text: expect.stringContaining('SyntaxError'), error: true },
    { turn: 7, text: 'reviewed\n', error: false },
    { turn: 8, text: expect.stringContaining('Read-only file system'), error: true },
  ]);
  expect((await fleet.turns('a')).map(({ errors }) => errors)).toEqual([1, 0, 0, 1, 0, 1, 1, 0, 1, 0]);

  async function goOn(source: string, name: string, harness: string, ...more: string[]) {
    const before = model.requests.length;
    await json('branch', source, name, '--harness', harness, '--prompt', script('On.', 'exit 5'), ...more);
    expect(await fleet.settle(name)).toMatchObject({ status: 'done' });
    expect((await fleet.turns(name)).at(-2)).toMatchObject({ errors: 1 });
    return JSON.parse(model.requests[before].raw);
  }
  const inClaude = await goOn('a', 'b', 'claude', '--turn', '3');
  const blocks = inClaude.messages.flatMap(({ content }) => content);
  expect(blocks.filter(({ type }) => type === 'tool_use')).toMatchObject([
    { name: 'Bash' },
    { name: 'Bash', input: { command: 'echo ran-3; exit 3' } },
    { name: 'Write', input: { content: 'one\n' } },
    { name: 'Write', input: { content: 'two\n' } },
    { name: 'Edit', input: { old_string: 'one', new_string: 'edited' } },
    { name: 'Edit', input: { old_string: 'absent' } },
  ]);
  const results = blocks.filter(({ type }) => type === 'tool_result');
  expect(results.map(({ is_error }) => !!is_error)).toEqual([false, true, false, false, false, true]);

  const callsIn = ({ input }) => input.filter(({ type }) => /_call$/.test(type));
  const scripts = callsIn(await goOn('b', 'c', 'codex'));
  expect(scripts.map(({ name }) => name)).toEqual(Array(7).fill('exec'));
  expect(scripts[4].input).toMatch(/tools\.apply_patch.*-one.*\+edited/);
  const plain = callsIn(await goOn('b', 'd', 'codex', '--', ...PLAIN_CODEX));
  expect(plain.map(({ name }) => name)).toEqual(Array(7).fill('exec_command'));
  expect(toolsIn(await json('show', 'd')).at(-1)).toMatchObject({ input: { cmd: 'exit 5' }, error: true });
});

test('the turns before a rewind, a fork or a review in its pane are kept, rolled back to and continued', async () => {
  const fleet = await makeFleet('codex', 'pane');
  const { json, terminal } = fleet;
  async function say(agent: string, name: string) {
    await json('send', agent, script('More.', step(name)));
    expect(await fleet.settle(agent)).toMatchObject({ status: 'idle' });
  }
  await fleet.spawn('a', script('Go.', askingStep('codex', step('one'))), [], ['-c', 'approvals_reviewer=auto_review']);
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', tokens: 3300 });
  await say('a', 'dropped');
  const pane = terminal.paneOf('a');
  const press = (key: string) => terminal.tmux('send-keys', '-t', pane, key);
  press('Escape');
  await terminal.sees(/esc again/i, pane);
  press('Escape');
  await terminal.sees(/rewind/, pane);
  press('Enter');
  // The prompt that was taken back is in the box again.
  await expect.poll(() => terminal.screen(pane).match(/All done/g)).toHaveLength(1);
  await fleet.staysAs('a', { status: 'idle' });
  press('C-u');
  await say('a', 'two');
  expect(fleet.shown()).toEqual(['one', 'two']);

  await fleet.enter(pane, '/fork');
  await terminal.sees(/forked/i, pane);
  await say('a', 'three');
  await fleet.enter(pane, `/review ${script('Look.', `${step('review')}; exit 1`)}`);
  await expect.poll(fleet.watch('a')).toMatchObject({ status: 'idle', turns: 10, errors: 1 });
  const texts = toolsIn(await json('show', 'a')).map(({ text }) => text);
  expect(texts).toEqual(
    ['one', 'dropped', 'two', 'three', 'review'].map((name) => expect.stringContaining(`did-${name}`)),
  );

  await json('stop', 'a');
  rmSync(join(fleet.home, '.codex/sessions'), { recursive: true });
  await json('rollback', 'a', '8', '--yes');
  await say('a', 'five');
  expect(fleet.shown()).toEqual(['one', 'two', 'three', 'five']);

  await json('branch', 'a', 'b', '--turn', '5', '--harness', 'pi');
  await say('b', 'six');
  expect(fleet.shown()).toEqual(['one', 'two', 'six']);
});

test('it is running for as long as a subagent has a task, also one that fails, or it has a goal', async () => {
  const fleet = await makeFleet('codex', 'pane');
  const task = (message: string) => ({ tool: 'followup_task', input: { target: 'help', message } });
  const helper = { tool: 'spawn_agent', input: { task_name: 'help', message: script('Help.', { fail: 400 }) } };
  await fleet.spawn('a', script('Go.', helper, { say: 'Handed over.' }));
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });

  await fleet.json('send', 'a', script('Again.', task(script('More.', HELD, step('one'))), { say: 'Asked again.' }));
  await fleet.isHeld('a');
  await fleet.terminal.sees('Asked again.\n', fleet.terminal.paneOf('a'));
  await fleet.staysAs('a', { status: 'running' });
  await fleet.json('send', 'a', script('Last.', step('two')));
  fleet.release('a');
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', queued: 0 });
  expect((await fleet.turns('a')).flatMap(({ files }) => files)).toEqual(
    expect.arrayContaining(['one.txt', 'two.txt']),
  );
  const goal = (tool: string, input: object) => ({ tool, namespace: 'goals', input });
  const [set, met] = [goal('create_goal', { objective: 'Go on' }), goal('update_goal', { status: 'complete' })];
  await fleet.json('send', 'a', script('Aim.', set, { say: 'Not yet.' }, step('three'), met, { say: 'Met.' }));
  await fleet.settle('a');
  expect((await fleet.turns('a')).at(-1).reply).toBe('Met.');
  expect(fleet.events('a').find(({ event }) => event === 'tool_call').tool).toBe('spawn_agent');
});
