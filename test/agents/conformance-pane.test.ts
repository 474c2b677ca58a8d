import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { halfOf } from '../support/rounds';
import { read, write } from '../support/world';
import { HARNESSES, HELD, makeFleet, step } from './conformance';
import { UNATTENDED } from './programs';

test.each(halfOf(HARNESSES))('%s rolls back across a cleared conversation, in both directions', async (harness) => {
  const fleet = await makeFleet(harness, 'pane');
  const said = async (...args: string[]) => {
    await fleet.json('send', 'a', script('Next.', ...args));
    expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });
    return fleet.shown();
  };
  await fleet.spawn('a', script('Go.', step('one'), step('two')));
  await fleet.settle('a');
  const pane = fleet.terminal.paneOf('a');
  await fleet.enter(pane, /pi|opencode/.test(harness) ? '/new' : '/clear');
  await expect.poll(() => fleet.terminal.screen(pane)).not.toContain('All done.');
  // OpenCode has no new session until its user has typed in it.
  if (harness === 'opencode') {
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
});

describe.each(HARNESSES)('%s, with a person at its pane', (harness) => {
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
    await expect.poll(() => fleet.model.requests).not.toEqual([]);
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
