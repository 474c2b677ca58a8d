import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { halfOf, pairs } from '../support/rounds';
import { read, write } from '../support/world';
import { askingStep, COMPACTED, DIALOG, HARNESSES, HELD, makeFleet, step } from './conformance';
import { TMUXES, UNATTENDED } from './programs';

describe.each(pairs(HARNESSES, Object.keys(TMUXES)))(
  '%s, with a person at its pane in the %s tmux',
  (harness, version) => {
    test('waits with its question until that is answered, and no message answers it', async () => {
      const fleet = await makeFleet(harness, 'pane', { tmux: TMUXES[version] });
      const { terminal, base } = fleet;
      fleet.configure({ notify: { command: `echo $MISSION_CONTROL_STATUS >> ${base}/told` } });
      await fleet.spawn('a', script('Go.', askingStep(harness)), [], fleet.askingArgs());
      expect(await fleet.settle('a')).toMatchObject({
        status: 'waiting',
        detail: expect.stringContaining('touch held'),
      });
      expect(await fleet.json('send', 'a', script('1 yes'))).toMatchObject({ queued: true });
      const pane = terminal.paneOf('a');
      await terminal.sees(DIALOG, pane);
      await fleet.staysAs('a', { status: 'waiting', queued: 1 });
      expect(fleet.has('a', 'held')).toBe(false);

      terminal.tmux('send-keys', '-t', pane, 'Enter');
      await fleet.isHeld('a');
      await fleet.becomes('a', 'running');
      fleet.release('a');
      expect(await fleet.settle('a')).toMatchObject({ status: 'idle', queued: 0 });
      expect(fleet.lastRequest().prompts.join().split('1 yes')).toHaveLength(2);
      await expect.poll(() => read(base, 'told')).toMatch(/^waiting\n(done\n){1,2}$/);
    });

    test('is idle after Esc, and a message never spoils a draft', async () => {
      const fleet = await makeFleet(harness, 'pane', { tmux: TMUXES[version] });
      const { terminal } = fleet;
      await fleet.spawn('a', script('Go.', HELD));
      await fleet.isHeld('a');
      const pane = terminal.paneOf('a');
      expect(await fleet.json('attach', 'a')).toMatchObject({ pane });
      terminal.tmux('send-keys', '-t', pane, 'Escape');
      if (harness === 'opencode') {
        await terminal.sees('again to interrupt', pane);
        terminal.tmux('send-keys', '-t', pane, 'Escape');
      }
      await fleet.becomes('a', 'idle');
      fleet.release('a');

      terminal.tmux('send-keys', '-t', pane, '-l', 'my draft');
      await terminal.sees('my draft', pane);
      await fleet.json('send', 'a', script('Sent.', step('one')));
      // The others take a message through a channel, past the input box.
      if (harness === 'claude') {
        await fleet.staysAs('a', { queued: 1 });
        terminal.tmux('send-keys', '-t', pane, 'C-u');
      }
      await expect.poll(() => fleet.has('a', 'one.txt')).toBe(true);
      expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });
      expect(fleet.lastRequest().raw).not.toContain('my draft');
      if (harness !== 'claude') await terminal.sees('my draft', pane);
    });
  },
);

describe.each(HARNESSES)('%s, with a person at its pane', (harness) => {
  test.each(halfOf(['cleared', 'compacted'], HARNESSES.indexOf(harness)))(
    'rolls back across a %s conversation, in both directions',
    async (how) => {
      const fleet = await makeFleet(harness, 'pane');
      const said = async (...args: string[]) => {
        await fleet.json('send', 'a', script('Next.', ...args));
        expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });
        return fleet.shown();
      };
      await fleet.spawn('a', script('Go.', step('one'), step('two')));
      await fleet.settle('a');
      const pane = fleet.terminal.paneOf('a');
      await fleet.enter(pane, how === 'compacted' ? '/compact' : /pi|opencode/.test(harness) ? '/new' : '/clear');
      if (how === 'compacted') await fleet.terminal.sees(COMPACTED, pane);
      else await expect.poll(() => fleet.terminal.screen(pane)).not.toContain('All done.');
      // OpenCode has no new session until its user has typed in it.
      if (harness === 'opencode' && how === 'cleared') {
        await fleet.enter(pane, 'Afresh.');
        await expect.poll(async () => (await fleet.agent('a')).turns).toBe(4);
      }
      expect(await said(step('three'), step('four'))).toEqual(['three', 'four']);
      const later = (await fleet.turns('a')).find(({ files }) => files.includes('three.txt')).turn;

      await fleet.json('rollback', 'a', '0', '--yes');
      expect(await said()).toEqual(['one']);
      await fleet.json('rollback', 'a', String(later), '--yes');
      expect(await said()).toEqual(['three']);
      expect(['two', 'three', 'four'].map((name) => fleet.has('a', `${name}.txt`))).toEqual([true, true, false]);
    },
  );

  test('started by hand, it is recorded, takes a message and is done when it quits', async () => {
    const fleet = await makeFleet(harness, 'pane');
    await fleet.json('setup', harness, '--here', '--yes');
    const pane = fleet.byHand(
      ...(harness === 'codex' ? ['--no-daemon'] : []),
      ...UNATTENDED[harness],
      harness === 'opencode' ? '--prompt' : '--',
      script('Go.'),
    );
    const only = async () => (await fleet.json('status')).agents;
    await expect.poll(only).toMatchObject([{ status: 'idle', turns: 1 }]);
    const [{ name }] = await only();
    await fleet.json('send', name, script('Sent.', step('one')));
    await expect.poll(only).toMatchObject([{ status: 'idle', turns: 3 }]);
    if (harness !== 'pi') {
      expect(await fleet.refusal(['rollback', name, '0', '--yes'])).toMatchObject({ code: 'cannot_interrupt' });
      await fleet.json('rollback', name, '0', '--files-only', '--yes');
      expect(read(fleet.project, 'one.txt')).toBeNull();
    }
    await fleet.enter(pane, /claude|opencode/.test(harness) ? '/exit' : '/quit');
    await expect.poll(only).toMatchObject([{ status: 'done' }]);
  });
});

test("each session in Codex's shared daemon is an agent of its own, and is only watched while it is open", async () => {
  const fleet = await makeFleet('codex', 'pane');
  const { project, terminal } = fleet;
  await fleet.json('setup', 'codex', '--here', '--yes');
  // The daemon that Codex starts by itself would also look for updates.
  const socket = join(fleet.base, 'daemon');
  const daemon = fleet.byHand('app-server', '--listen', `unix://${socket}`);
  await expect.poll(() => existsSync(socket)).toBe(true);
  const session = (prompt: string) =>
    fleet.byHand('--remote', `unix://${socket}`, '-C', project, ...UNATTENDED.codex, '--', prompt);
  const agents = async () => (await fleet.json('status')).agents.toSorted((a, b) => b.turns - a.turns);
  session(script('First.', step('one'), step('two')));
  await expect.poll(agents).toMatchObject([{ status: 'done', turns: 3 }]);
  session(script('Second.', HELD));
  await expect.poll(() => read(project, 'held')).toBe('');
  const [first, second] = (await agents()).map(({ name }) => name);
  for (const args of [
    ['stop', second],
    ['pause', second],
    ['send', first, 'Hello.'],
    ['rollback', second, 'start', '--files-only', '--yes'],
    ['rollback', first, '0', '--yes'],
  ])
    expect(await fleet.refusal(args)).toMatchObject({ code: 'out_of_reach' });
  write(project, { released: '' });
  await expect.poll(agents).toMatchObject([{ turns: 3 }, { status: 'done', turns: 2 }]);

  await fleet.json('branch', first, 'b', '--turn', '0', '--prompt', script('Branched.'));
  await fleet.settle('b');
  expect(fleet.shown()).toEqual(['one']);
  terminal.tmux('kill-pane', '-t', daemon);
  await expect.poll(async () => (await fleet.run(['rollback', first, '0', '--yes'])).code).toBe(0);
  expect([read(project, 'one.txt'), read(project, 'two.txt')]).toEqual(['one\n', null]);
});
