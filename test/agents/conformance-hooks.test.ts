import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { isRunning, read, write } from '../support/world';
import { HELD, MODES, makeFleet, step } from './conformance';

const SUBAGENTS = {
  claude: (prompt: string) => ({ tool: 'Agent', input: { description: 'Help', prompt, run_in_background: true } }),
  codex: (message: string) => ({ tool: 'spawn_agent', namespace: 'multi_agent_v1', input: { message } }),
};

describe.each(['claude', 'codex'])('%s, through its hooks', (harness) => {
  test.each(MODES)('%s, a pause that would outlast the hook ends the process, and resume goes on', async (mode) => {
    const fleet = await makeFleet(harness, mode);
    fleet.configure({ maxPauseSeconds: 1 });
    await fleet.spawn('a', script('Go.', HELD, step('one')));
    await fleet.isHeld('a');
    const { pid } = await fleet.agent('a');
    await fleet.json('pause', 'a');
    fleet.release('a');
    await expect.poll(() => isRunning(pid)).toBe(false);
    expect(await fleet.agent('a')).toMatchObject({ status: 'paused', turns: 1 });
    expect(fleet.model.requests).toHaveLength(1);

    await fleet.json('resume', 'a');
    expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested });
    expect(fleet.model.requests[1].raw).toMatch(/did-held.*You were paused/s);
  });

  test('is running while a subagent is still at work', async () => {
    const fleet = await makeFleet(harness, 'pane');
    await fleet.spawn(
      'a',
      script('Go.', SUBAGENTS[harness](script('Help.', HELD, step('one'))), { say: 'Handed over.' }),
    );
    await fleet.isHeld('a');
    await fleet.terminal.sees('Handed over.\n', fleet.terminal.paneOf('a'));
    await fleet.staysAs('a', { status: 'running' });
    fleet.release('a');
    expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });
    expect((await fleet.turns('a')).flatMap(({ files }) => files)).toContain('one.txt');
  });

  test('shows a trust dialog as its question, and goes on once that is answered', async () => {
    const fleet = await makeFleet(harness, 'pane');
    fleet.distrust();
    await fleet.spawn('a', script('Go.', step('one')));
    expect(await fleet.settle('a')).toMatchObject({ status: 'waiting', detail: expect.stringMatching(/trust/i) });
    fleet.terminal.tmux(
      'send-keys',
      '-t',
      fleet.terminal.paneOf('a'),
      ...(harness === 'claude' ? ['Down'] : []),
      'Enter',
    );
    await fleet.becomes('a', 'idle');
    expect(fleet.has('a', 'one.txt')).toBe(true);
  });

  test.each(MODES)('%s, says so when it has no key', async (mode) => {
    const fleet = await makeFleet(harness, mode);
    Object.assign(fleet.env, { ANTHROPIC_API_KEY: undefined, SCRIPTED_KEY: undefined });
    await fleet.spawn('a', 'Go.');
    expect(await fleet.settle('a')).toMatchObject({
      status: expect.stringMatching(/error|waiting/),
      detail: expect.stringMatching(/log ?in|SCRIPTED_KEY/i),
    });
  });

  test('has tokens but no invented price, and falls back to files for a transcript that it does not know', async () => {
    const fleet = await makeFleet(harness, 'headless');
    expect(await fleet.refusal(['spawn', 'a', 'Go.', '--harness', harness, '--max-cost', '1'])).toMatchObject({
      code: 'no_price',
    });
    await fleet.spawn('a', script('Go.', step('one'), step('two')));
    // Claude Code names its own total as it leaves.
    const cost = harness === 'claude' ? expect.any(Number) : null;
    expect(await fleet.settle('a')).toMatchObject({ tokens: 3300, cost });

    const folder = join(fleet.home, harness === 'claude' ? '.claude/projects' : '.codex/sessions');
    for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.endsWith('.jsonl'),
    ))
      write(folder, { [file]: read(folder, file).replaceAll('"type"', '"kind"') });
    expect(await fleet.json('rollback', 'a', '0', '--yes')).toMatchObject({
      conversation: false,
      message: expect.stringMatching(/files only.*a transcript that we do not know/s),
    });
    expect([fleet.has('a', 'one.txt'), fleet.has('a', 'two.txt')]).toEqual([true, false]);
  });
});
