import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { isRunning, read, write } from '../support/world';
import { HELD, makeFleet, step } from './conformance';

/** Claude Code on its default model, with the tools and the choices that only it has. */

const python = (name: string) => `python3 -c "open('${name}', 'w')"`;
const subagent = (prompt: string) => ({ tool: 'Agent', input: { description: 'Help', prompt } });

function workflow(...prompts: string[]) {
  const body = prompts.map((prompt) => `await agent(${JSON.stringify(prompt)})`);
  return {
    tool: 'Workflow',
    input: { script: ["export const meta = { name: 'w', description: 'Work' }", ...body].join('\n') },
  };
}

test('its own choices are offered, a subagent can be answered, and a command in the background shows', async () => {
  const fleet = await makeFleet('claude', 'pane');
  const { terminal } = fleet;
  fleet.configure({ notify: { command: 'echo "$MISSION_CONTROL_STATUS $MISSION_CONTROL_DETAIL" >> told' } });
  // The check of auto mode runs on the provider's server.
  write(fleet.home, { '.claude/settings.json': '{"useAutoModeDuringPlan": false}' });
  const writing = (name: string) => ({ tool: 'Write', input: { file_path: join(fleet.tree('a'), name), content: '' } });
  const answer = async (choice: string) => {
    await fleet.json('answer', 'a', choice);
    return fleet.settle('a');
  };

  // A plan goes on in the mode that was chosen.
  const unknowable = 'echo $(date) > date.txt';
  const steps = [{ tool: 'ExitPlanMode', input: {} }, unknowable, python('x'), python('x'), writing('y'), writing('z')];
  const questions = [
    { question: 'Ready?', header: 'Go', options: ['Yes', 'No'].map((label) => ({ label, description: label })) },
  ];
  await fleet.spawn(
    'a',
    script('Go.', { tool: 'AskUserQuestion', input: { questions } }, ...steps),
    [],
    ['--permission-mode', 'plan'],
  );
  expect(await fleet.settle('a')).toMatchObject({ mode: 'plan' });
  write(fleet.home, { [fleet.lastRequest().raw.match(/\.claude\/plans\/[\w-]+\.md/)[0]]: '# Plan' });
  expect((await answer('Yes')).question).toMatchObject({ kind: 'plan', choices: ['allow', 'edit', 'ask', 'deny'] });
  expect(await answer('ask')).toMatchObject({ mode: 'ask', question: { choices: ['allow', 'deny'] } });

  // "Always" needs a suggestion, and lasts where it says.
  expect(await fleet.refusal(['answer', 'a', 'always'])).toMatchObject({ code: 'no_such_choice' });
  const rules = join(fleet.project, '.claude/settings.local.json');
  expect((await answer('deny')).question.always).toEqual({
    allows: `Bash(${python('x')})`,
    lasts: `for good, in this repo and all its worktrees: ${rules}`,
  });
  expect((await answer('always')).question).toMatchObject({
    tool: 'Write',
    always: { lasts: expect.stringMatching(/^for this agent/) },
  });
  expect(read(rules)).toContain('python3');
  expect(await answer('always')).toMatchObject({ status: 'idle', mode: 'edit' });
  expect(['x', 'y', 'z'].filter((name) => fleet.has('a', name))).toHaveLength(3);

  // Two subagents ask the same, and each waits for its own answer.
  const help = subagent(script('Help.', python('sub')));
  await fleet.json('send', 'a', script('Share it.', { calls: [help, help] }, { say: 'Handed over.' }));
  const { question } = await fleet.settle('a');
  expect(question).toMatchObject({ kind: 'permission', input: { command: python('sub') } });
  await fleet.staysAs('a', { status: 'waiting', question });
  await fleet.json('answer', 'a', 'allow');
  await expect.poll(() => fleet.has('a', 'sub')).toBe(true);
  await expect.poll(() => fleet.events('a').findLast(({ tool }) => tool === 'Bash').event).toBe('tool_result');
  expect((await fleet.agent('a')).question).toMatchObject({ kind: 'permission' });

  // A user who goes to its pane gets the dialog there.
  terminal.tmux('select-window', '-t', terminal.paneOf('a'));
  await terminal.sees('Do you want to proceed?', terminal.paneOf('a'));
  await expect.poll(fleet.watch('a')).toMatchObject({ question: { kind: 'dialog' } });
  terminal.tmux('send-keys', '-t', terminal.paneOf('a'), 'Enter');
  await fleet.becomes('a', 'idle');

  // It says that it waits for a command, until that has ended.
  const background = { tool: 'Bash', input: { command: HELD, run_in_background: true } };
  await fleet.json('send', 'a', script('Test it.', background, { say: 'Started.' }));
  const detail = `waits in the background for ${HELD}`;
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', waitsFor: [HELD], detail });
  await expect.poll(() => read(fleet.workspace, 'told')).toContain(`done ${detail}\n`);
  fleet.release('a');
  await expect.poll(fleet.watch('a')).toMatchObject({ status: 'idle', waitsFor: [], detail: 'All done.' });
  await expect.poll(() => read(fleet.workspace, 'told')).toMatch(/\ndone \n$/);
});

test("a workflow's subagents count, and the cost limit holds between their steps and between them", async () => {
  const fleet = await makeFleet('claude', 'headless');
  const usage = { output: 15_000 };
  const args = ['--allowedTools', 'Bash,Workflow'];
  const withTools = [script('Work.', ...Array(6).fill({ bash: 'true', usage }))];
  const withNone = Array(6).fill(script('Think.', { say: 'Thought.', usage }));
  for (const [name, prompts] of Object.entries({ withTools, withNone })) {
    await fleet.spawn(name, script('Go.', workflow(...prompts)), ['--max-cost', '0.5'], args);
    const { cost, stopReason } = await fleet.settle(name);
    // Each reply costs about $0.30.
    expect([stopReason, cost.toFixed(1)]).toEqual(['limit', '0.6']);
  }
});

test('however its hooks are turned off, it is not launched or is ended, with the cause', async () => {
  const fleet = await makeFleet('claude', 'headless', { comparesTokens: false });
  const ends = async (name: string, prompt: string) => {
    await fleet.spawn(name, prompt);
    const { status, detail } = await fleet.settle(name);
    return `${status}: ${detail}`;
  };
  const slow = script('Go.', 'echo $PPID > pid', HELD);

  write(fleet.project, { '.claude/settings.local.json': '{"disableAllHooks": true}' });
  expect(await ends('local', slow)).toMatch(/^error: .*disableAllHooks in .*project\/.claude\/settings.local.json/);
  rmSync(join(fleet.project, '.claude'), { recursive: true });

  fleet.env.CLAUDE_CODE_SIMPLE = '1';
  expect(await ends('variable', slow)).toMatch(/^error: .*CLAUDE_CODE_SIMPLE/);
  delete fleet.env.CLAUDE_CODE_SIMPLE;
  expect(fleet.model.requests).toEqual([]);

  // Its hooks fail in the middle of its work.
  const real = read(fleet.base, 'bin/claude');
  write(fleet.base, { 'gate.cjs': `if (require('fs').existsSync('broken')) process.exit(0);` });
  write(fleet.base, { 'bin/claude': real.replace('exec ', `NODE_OPTIONS=--require=${fleet.base}/gate.cjs exec `) });
  expect(await ends('later', script('Go.', 'touch broken', step('one'), HELD))).toMatch(/^stopped: its hooks are/);

  write(fleet.base, { 'bin/claude': real.replace('exec ', 'CLAUDE_CODE_SIMPLE=1 ') });
  expect(await ends('wrapped', slow)).toMatch(/^stopped: its hooks are turned off/);
  await expect.poll(() => isRunning(Number(read(fleet.tree('wrapped'), 'pid')))).toBe(false);
  expect((await fleet.agent('wrapped')).tokens).toBeGreaterThan(0);
  expect(await ends('quick', script('Go.'))).toMatch(/^(error|stopped): .*hooks/);
});
