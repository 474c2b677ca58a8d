import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hashesOf } from '../../src/harnesses/codex/trust';
import { script } from '../support/model';
import { pairs } from '../support/rounds';
import { read, write } from '../support/world';
import { HELD, makeFleet, step } from './conformance';

type Fleet = Awaited<ReturnType<typeof makeFleet>>;

const NOTIFY = { notify: { command: 'echo $MISSION_CONTROL_STATUS >> told' } };

/** Gives the user a Stop hook. Codex runs one only if its hash is trusted. */
async function addStopHook(fleet: Fleet, command: string) {
  const hooks = { Stop: [{ hooks: [{ type: 'command', command }] }] };
  const file = fleet.harness === 'claude' ? '.claude/settings.json' : '.codex/hooks.json';
  write(fleet.home, { [file]: JSON.stringify({ hooks }) });
  if (fleet.harness === 'claude') return;
  const [{ currentHash }] = await hashesOf(hooks, fleet.project, fleet.env);
  const trust = `[hooks.state."${join(fleet.home, file)}:stop:0:0"]\ntrusted_hash = "${currentHash}"\n`;
  appendFileSync(join(fleet.home, '.codex/config.toml'), `\n${trust}`);
}

describe.each(pairs(['claude', 'codex'], ['pane', 'headless']))(
  "%s, %s, with the user's Stop hook",
  (harness, mode) => {
    test("is not done while that sends it back to work, and a rollback asks about a formatter's edits", async () => {
      const fleet = await makeFleet(harness, mode);
      fleet.configure(NOTIFY);
      write(fleet.base, { reason: script('Not yet.', step('two')) });
      // It takes longer than our hook does, as a formatter or a test run would.
      const sendBackOnce = `test -e ../sent || { touch ../sent; cat ../reason >&2; exit 2; }`;
      await addStopHook(fleet, `sleep 1; echo formatted >> a.txt; ${sendBackOnce}`);
      await fleet.spawn('a', script('Go.', step('one')), ['--shared']);
      expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, turns: 4 });
      expect(read(fleet.project, 'a.txt')).toBe('one\nformatted\nformatted\n');
      await expect.poll(() => read(fleet.workspace, 'told')).toBe('done\n');

      expect((await fleet.refusal(['rollback', 'a', 'start', '--yes'])).message).toContain('a.txt');
      await fleet.json('rollback', 'a', 'start', '--yes', '--force');
      expect([read(fleet.project, 'a.txt'), read(fleet.project, 'two.txt')]).toEqual(['one\n', null]);
    });
  },
);

test.each(['pi', 'pi old'])('%s is not done while it retries a request', async (program) => {
  const fleet = await makeFleet(program, 'pane');
  fleet.configure(NOTIFY);
  const settings = JSON.parse(read(fleet.home, '.pi/agent/settings.json'));
  const retry = { baseDelayMs: 600, provider: { maxRetries: 0 } };
  write(fleet.home, { '.pi/agent/settings.json': JSON.stringify({ ...settings, retry }) });
  await fleet.spawn('a', script('Go.', { fail: 529, times: 2, bash: step('one') }));
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', toolCalls: 1 });
  await fleet.json('send', 'a', script('Fail.', { fail: 400 }));
  expect(await fleet.settle('a')).toMatchObject({ status: 'error' });
  await expect.poll(() => read(fleet.workspace, 'told')).toBe('done\nerror\n');
});

describe('claude', () => {
  const enterWorktree = script('Go.', { tool: 'EnterWorktree', input: { name: 'side' } }, step('one'));

  test('that was spawned is kept in its worktree, so its work is merged', async () => {
    const fleet = await makeFleet('claude', 'headless');
    await fleet.spawn('a', enterWorktree);
    expect(await fleet.settle('a')).toMatchObject({ status: 'done', turns: 3, recordingError: null });
    await fleet.json('merge', 'a', '--yes');
    expect(read(fleet.project, 'one.txt')).toBe('one\n');
  });

  test('that was started by hand may enter a worktree: its tokens are counted, and its card says so', async () => {
    const fleet = await makeFleet('claude', 'headless');
    await fleet.json('setup', 'claude', '--yes');
    const env = { PI_AGENT_NAME: 'a', PI_TARGET_REPOS: fleet.project };
    expect(await fleet.exec(fleet.once(enterWorktree), { cwd: fleet.project, env })).toMatchObject({ code: 0 });
    const recordingError = expect.stringMatching(/worktrees\/side, which is in no checkpoint/);
    expect(await fleet.agent('a')).toMatchObject({ turns: 3, tokens: 3300, recordingError });
  });

  test('shows the heading of a dialog that no hook tells of', async () => {
    const fleet = await makeFleet('claude', 'pane');
    // Auto mode needs a check that the scripted model does not offer.
    await fleet.spawn('a', script('Go.', 'python3 -c "print(1)"'), [], ['--permission-mode', 'auto']);
    expect(await fleet.settle('a')).toMatchObject({ status: 'waiting', detail: expect.stringMatching(/^Auto mode/) });
  });

  test('is not launched with its hooks off, and is stopped if they go off while it has a limit', async () => {
    const fleet = await makeFleet('claude', 'headless');
    const off = { '.claude/settings.json': '{"disableAllHooks": true}' };
    await fleet.spawn('a', script('Go.', HELD), ['--max-turns', '5']);
    await fleet.isHeld('a');
    write(fleet.tree('a'), off);
    expect(await fleet.settle('a')).toMatchObject({ status: 'stopped', stopReason: 'unobserved' });

    write(fleet.project, off);
    await fleet.spawn('b', script('Go.', step('one')), ['--shared']);
    expect(await fleet.settle('b')).toMatchObject({
      status: 'error',
      detail: expect.stringContaining('disableAllHooks'),
    });
    expect(fleet.model.requests).toHaveLength(1);
  });
});
