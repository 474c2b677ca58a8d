import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { isPartRun } from '../support/rounds';
import { read, write } from '../support/world';
import { COMPACTED, HARNESSES, makeFleet, PROGRAMS, step, VIEWING } from './conformance';
import { UNATTENDED } from './programs';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const LOOKING = '  I look first:\n    indented';

const othersOf = (harness: string) => {
  const at = HARNESSES.indexOf(harness);
  return [...HARNESSES.slice(at + 1), ...HARNESSES.slice(0, at)];
};

test.each(isPartRun ? HARNESSES : PROGRAMS)(
  '%s: its conversation is shown whole, and continued in other harnesses',
  async (program) => {
    const fleet = await makeFleet(program, 'pane');
    const { harness, json, model } = fleet;
    fleet.configure({ args: UNATTENDED });
    write(fleet.project, { 'pixel.png': Buffer.from(PIXEL, 'base64') });
    const calls = [step('one'), `${step('failed')}; exit 3`];
    const viewing = VIEWING[harness](join(fleet.tree('a'), 'pixel.png'));
    const first = script('First.', { say: LOOKING, calls }, viewing, { say: 'Seen.' });
    await fleet.spawn('a', first, ['--carry'], []);
    await fleet.settle('a');
    await fleet.enter(
      JSON.parse(read(fleet.dir('a'), '.git/mission-control/saved-state.json')).state.launch.pane.id,
      '/compact',
    );
    await fleet.terminal.sees(
      COMPACTED,
      JSON.parse(read(fleet.dir('a'), '.git/mission-control/saved-state.json')).state.launch.pane.id,
    );
    await json('send', 'a', script('Second.', step('two'), step('later')));
    await fleet.settle('a');

    const shown = async (name: string) => (await json('show', name)).messages;
    const conversation = await shown('a');
    expect(conversation).toMatchObject([
      { turn: 0, role: 'user', text: first },
      { turn: 0, role: 'assistant', text: LOOKING },
      { turn: 0, role: 'tool', text: 'did-one', error: false },
      { turn: 0, role: 'tool', text: expect.stringContaining('did-failed'), error: true },
      { turn: 1, role: 'tool', text: expect.stringContaining('[image/png]'), ...viewing },
      { turn: 2, role: 'assistant', text: 'Seen.' },
      { turn: 3, role: 'user' },
      { turn: 3, text: 'did-two' },
      { turn: 4, text: 'did-later' },
      { turn: 5, text: 'All done.' },
    ]);

    /** Continues `source` at turn 3, and checks the first request of the new agent. */
    async function continueIn(source: string, name: string, other: string) {
      const before = model.requests.length;
      await json('branch', source, name, '--harness', other, '--turn', '3', '--prompt', script('On.', step('new')));
      expect(await fleet.settle(name)).toMatchObject({ status: 'idle', harness: other });
      const { raw } = model.requests[before];
      expect([...new Set(raw.match(/(?<=did-)[a-z]+/g))], other).toEqual(['one', 'failed', 'two']);
      for (const kept of [JSON.stringify(LOOKING).slice(3, -1), 'Seen.', 'base64', fleet.tree(name)])
        expect(raw, other).toContain(kept);
      expect(raw, other).not.toContain('Let me think.');
      expect(['two', 'later', 'new'].map((file) => fleet.has(name, `${file}.txt`))).toEqual([true, false, true]);
      expect(await shown(name)).toMatchObject([...conversation.slice(0, 8), { role: 'user' }, { text: 'did-new' }, {}]);
    }

    const [next, ...rest] = othersOf(harness);
    for (const other of isPartRun ? [] : rest) {
      await continueIn('a', other, other);
      await json('stop', other);
    }
    await continueIn('a', 'b', next);
    await json('rollback', 'b', '0', '--yes');
    await json('send', 'b', script('Back.'));
    expect(await fleet.settle('b')).toMatchObject({ status: 'idle' });
    expect([fleet.shown(), fleet.has('b', 'two.txt')]).toEqual([['one', 'failed'], false]);
    // No other run of this test continues in an older line of a program.
    if (program !== harness) {
      await json('branch', 'b', 'c', '--harness', harness, '--prompt', script('Home.'));
      expect(await fleet.settle('c')).toMatchObject({ status: 'idle' });
      expect([fleet.shown(), fleet.lastRequest().prompts.join()]).toEqual([
        ['one', 'failed'],
        expect.stringContaining('Back.'),
      ]);
    }
  },
);

test('a retry leaves the model only the new prompt, also when it is retried again', async () => {
  const fleet = await makeFleet('claude', 'pane');
  await fleet.spawn('a', script('First.', step('one')));
  await fleet.settle('a');
  await fleet.json('retry', 'a', '0', '--prompt', script('Anew.', step('anew')), '--yes');
  await fleet.settle('a');
  await fleet.json('retry', 'a', '--yes');
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });
  const prompts = fleet.lastRequest().prompts.join();
  expect(prompts.match(/First\.|Anew\./g)).toEqual(['Anew.']);
  const { messages } = await fleet.json('show', 'a');
  expect(messages.map(({ turn, role }) => `${turn} ${role}`)).toEqual(['4 user', '4 tool', '5 assistant']);
});

/** Claude Code names a reset only on a subscription, and pi would take a quarter of a minute over its retries. */
function subscribe(fleet) {
  Object.assign(fleet.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'made-up' });
  const settings = JSON.parse(read(fleet.home, '.pi/agent/settings.json'));
  const retry = { enabled: false, provider: { maxRetries: 0 } };
  write(fleet.home, { '.pi/agent/settings.json': JSON.stringify({ ...settings, retry }) });
}

test.each(isPartRun ? HARNESSES : PROGRAMS)(
  '%s: at a usage limit it says when that resets, and continues elsewhere',
  async (program) => {
    const fleet = await makeFleet(program, 'pane');
    const other = fleet.harness === 'pi' ? 'claude' : 'pi';
    subscribe(fleet);
    await fleet.spawn('a', script('Go.', `${step('one')}; echo '429 usage_limit_reached'; exit 1`, { fail: 400 }));
    expect(await fleet.settle('a')).toMatchObject({ status: 'error', limit: null });

    fleet.configure({ onLimit: other, args: UNATTENDED });
    await fleet.json('send', 'a', script('More.', { limitFor: 7200, bash: step('two') }));
    await fleet.becomes('a', 'stopped');
    const name = `a-${other}`;
    // The old line of pi is told no time.
    const resetsAt = program === 'pi old' ? null : fleet.model.limits.get(7200).resetsAt * 1000;
    expect(await fleet.agent('a')).toMatchObject({ pid: null, limit: { resetsAt, waits: false, continuedAs: name } });
    expect(await fleet.settle(name)).toMatchObject({ status: 'idle', harness: other, limit: null });
    expect(fleet.lastRequest().prompts.join()).toMatch(/More\..*usage limit interrupted/s);
    expect(fleet.shown()).toContain('one');
  },
);

/** At a limit, Claude Code shows a dialog in its pane, and OpenCode would try again by itself. */
test.each(['claude', 'opencode'])('%s waits for the reset, and then goes on once', async (harness) => {
  const fleet = await makeFleet(harness, 'pane');
  subscribe(fleet);
  fleet.configure({ onLimit: 'wait' });
  await fleet.spawn('a', script('Go.', step('one'), { limitFor: 12, say: 'Through.' }));
  await expect.poll(fleet.watch('a')).toMatchObject({ limit: { waits: true } });
  const refused = fleet.model.requests.length;
  await expect.poll(() => fleet.model.requests.length).toBeGreaterThan(refused);
  expect(Date.now()).toBeGreaterThan(fleet.model.limits.get(12).resetsAt * 1000);
  expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, limit: null });
  await fleet.staysAs('a', { status: fleet.rested });
  expect([fleet.model.requests.length, fleet.shown()]).toEqual([refused + 1, ['one']]);
});
