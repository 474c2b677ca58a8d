import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { halfOf } from '../support/rounds';
import { isRunning } from '../support/world';
import { ASKING, askingStep, HELD, MODES, makeFleet, step } from './conformance';

const SUBAGENTS = {
  claude: (prompt: string) => ({ tool: 'Agent', input: { description: 'Help', prompt, run_in_background: true } }),
  codex: (message: string) => ({ tool: 'spawn_agent', input: { task_name: 'help', message } }),
};

describe.each(['claude', 'codex'])('%s, through its hooks', (harness) => {
  test.each(halfOf(MODES, Number(harness === 'codex')))(
    '%s, a pause that would outlast the hook ends the process, and resume goes on',
    async (mode) => {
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
    },
  );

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
    await expect.poll(async () => (await fleet.agent('a')).tokens - fleet.paidTokens()).toBe(0);
  });

  test('is idle once its question is refused, and is rolled back while it asks or is paused', async () => {
    const fleet = await makeFleet(harness, 'pane');
    const { terminal } = fleet;
    const asks = (label: string) => script(label, askingStep(harness));
    await fleet.spawn('a', asks('Go.'), [], ASKING[harness]);
    await fleet.becomes('a', 'waiting');
    const pane = terminal.paneOf('a');
    await terminal.sees(/Yes/, pane);
    terminal.tmux('send-keys', '-t', pane, 'Escape');
    await fleet.becomes('a', 'idle');

    await fleet.json('send', 'a', asks('Again.'));
    await fleet.becomes('a', 'waiting');
    await fleet.json('pause', 'a');
    await fleet.json('rollback', 'a', 'start', '--yes');
    await fleet.json('send', 'a', script('Afresh.'));
    await fleet.staysAs('a', { status: 'paused', queued: 1 });
    await fleet.json('resume', 'a');
    expect(await fleet.settle('a')).toMatchObject({ status: 'idle', queued: 0 });
    expect(fleet.lastRequest().prompts.join()).toMatch(/^(?!.*Again\. SCRIPT).*Afresh/s);
    expect(fleet.has('a', 'held')).toBe(false);
  });

  test('shows a trust dialog as its question, and goes on once that is answered', async () => {
    const fleet = await makeFleet(harness, 'pane');
    fleet.distrust();
    await fleet.spawn('a', script('Go.', step('one')));
    expect(await fleet.settle('a')).toMatchObject({ status: 'waiting', detail: expect.stringMatching(/trust/i) });
    // The session may start before the supervisor has seen the dialog go. The agent is not idle then: its prompt is due.
    const { pid } = fleet.events('a').find(({ event }) => event === 'supervised');
    // This waits for the agent's lock, so the supervisor does not hold that when it is stopped.
    await fleet.json('checkpoint', 'a');
    process.kill(pid, 'SIGSTOP');
    fleet.terminal.tmux(
      'send-keys',
      '-t',
      fleet.terminal.paneOf('a'),
      ...(harness === 'claude' ? ['Down'] : []),
      'Enter',
    );
    const events = () => fleet.events('a').map(({ event }) => event);
    await expect.poll(events).toContain('session_start');
    process.kill(pid, 'SIGCONT');
    expect(events().join()).toMatch(/answered.*session_start/);
    await fleet.becomes('a', 'idle');
    expect(fleet.has('a', 'one.txt')).toBe(true);
  });
});
