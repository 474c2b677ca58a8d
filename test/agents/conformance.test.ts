import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { script } from '../support/model';
import { sharedOut } from '../support/rounds';
import { isRunning, read, write } from '../support/world';
import { HARNESSES, HELD, MODES, makeFleet, step } from './conformance';

const LONG = Array.from({ length: 400 }, (_, at) => `- line ${at}: "quoted" 'twice' $(touch no) \`x\` \\n é;`).join(
  '\n',
);
const PRICE = { input: 3, output: 15 };
const TURN_COST = 0.0045;

describe.each(HARNESSES.flatMap((harness) => MODES.map((mode) => [harness, mode])))('%s, %s', (harness, mode) => {
  const test = sharedOut(HARNESSES.indexOf(harness) + MODES.indexOf(mode), 3);

  test('is recorded, takes messages, rolls back, stops at its cost limit and branches', async () => {
    const fleet = await makeFleet(harness, mode);
    fleet.configure({ prices: { [harness]: PRICE } });
    // As on OpenCode's first day, when each of its commands begins to install something.
    rmSync(join(fleet.home, '.config/opencode/node_modules'), { recursive: true });
    const prompt = script(`/help ${LONG}`, step('one'), `${step('two')}; exit 3`, { say: 'Both written.' });
    await fleet.spawn('a', prompt);
    expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, turns: 3, toolCalls: 2, errors: 1 });
    expect(fleet.lastRequest().prompts.join().split(prompt)).toHaveLength(2);
    const turns = await fleet.turns('a');
    expect(turns.map(({ files }) => files)).toEqual([['one.txt'], ['two.txt'], []]);
    expect(turns[0].prompt).toBe(prompt);
    for (const turn of turns)
      expect(turn).toMatchObject({ commit: expect.any(String), cost: expect.closeTo(TURN_COST, 6) });

    const message = script(`/clear ${LONG.replaceAll('line', 'row')}`, step('three'));
    await fleet.json('send', 'a', message);
    expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, turns: 5 });
    expect(fleet.lastRequest().prompts.join().split(message)).toHaveLength(2);
    expect(fleet.shown()).toEqual(['one', 'two', 'three']);

    await fleet.json('rollback', 'a', '0', '--yes');
    expect(['one', 'two', 'three'].map((name) => fleet.has('a', `${name}.txt`))).toEqual([true, false, false]);
    // It stops at the first turn boundary past its cost limit.
    const onwards = script('Another way.', step('four'), step('last'), step('never'));
    const asked = fleet.model.requests.length;
    await fleet.json('send', 'a', onwards, '--max-cost', String(6.5 * TURN_COST));
    expect(await fleet.settle('a')).toMatchObject({
      status: 'stopped',
      turns: 7,
      cost: expect.closeTo(7 * TURN_COST, 6),
    });
    expect([fleet.model.requests.length - asked, fleet.has('a', 'never.txt')]).toEqual([2, false]);
    expect(fleet.shown()).toEqual(['one', 'four']);
    expect(fleet.lastRequest().raw).not.toContain('row 399');

    await fleet.json('branch', 'a', 'b', '--turn', '1', '--prompt', script('From turn 1.', step('five')));
    expect(await fleet.settle('b')).toMatchObject({ status: fleet.rested, cost: expect.closeTo(2 * TURN_COST, 6) });
    expect(fleet.shown()).toEqual(['one', 'two', 'five']);
    expect(fleet.lastRequest().raw).toContain(fleet.tree('b'));
    expect([fleet.has('b', 'two.txt'), fleet.has('b', 'five.txt'), fleet.has('a', 'five.txt')]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test('pauses at a turn boundary, and stops at its limit', async () => {
    const fleet = await makeFleet(harness, mode);
    await fleet.spawn('a', script('Go.', HELD, step('one'), step('two')), ['--max-turns', '2']);
    await fleet.isHeld('a');
    await fleet.json('pause', 'a');
    fleet.release('a');
    await fleet.becomes('a', 'paused');
    expect(fleet.model.requests).toHaveLength(1);

    await fleet.json('resume', 'a');
    await fleet.becomes('a', 'stopped');
    await expect.poll(() => fleet.events('a').some(({ event }) => event === 'exited')).toBe(true);
    expect(await fleet.agent('a')).toMatchObject({ status: 'stopped', turns: 2 });
    expect(fleet.model.requests).toHaveLength(2);

    await fleet.json('send', 'a', script('More.'), '--max-turns', '9');
    expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, turns: 3 });
    expect(fleet.shown()).toEqual(['held', 'one']);
  });

  test('is stopped with its tool, and shows a failed request', async () => {
    const fleet = await makeFleet(harness, mode);
    await fleet.spawn('a', script('Go.', 'trap "" TERM HUP; while :; do echo x >> held; sleep 0.05; done'));
    await fleet.isHeld('a');
    const { pid } = await fleet.agent('a');
    await fleet.json('stop', 'a');
    const written = read(fleet.tree('a'), 'held');
    expect(isRunning(pid)).toBe(false);
    expect(await fleet.agent('a')).toMatchObject({ status: 'stopped' });

    await fleet.json('send', 'a', script('Fail.', { fail: 400 }));
    await fleet.becomes('a', 'error');
    expect((await fleet.run(['status'])).stdout).toContain('scripted failure');
    expect(read(fleet.tree('a'), 'held')).toBe(written);
  });

  test('is rolled back in the middle of a turn, and undoes that', async () => {
    const fleet = await makeFleet(harness, mode);
    await fleet.spawn('a', script('Go.', step('one'), step('two'), HELD));
    await fleet.isHeld('a');
    await fleet.json('rollback', 'a', 'start', '--yes');
    expect([fleet.has('a', 'one.txt'), fleet.has('a', 'held')]).toEqual([false, false]);
    await fleet.json('send', 'a', script('Afresh.', step('three')));
    expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested });
    expect(fleet.shown()).toEqual(['three']);

    await fleet.json('undo', 'a', '--yes');
    await fleet.json('send', 'a', script('As before.'));
    expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested });
    expect([fleet.shown(), fleet.has('a', 'held')]).toEqual([['one', 'two'], true]);
  });

  test('says so when it is not logged in', async () => {
    const fleet = await makeFleet(harness, mode);
    Object.assign(fleet.env, { ANTHROPIC_API_KEY: undefined, SCRIPTED_KEY: undefined });
    write(fleet.home, { '.pi/agent/models.json': '{"providers":{}}' });
    await fleet.spawn('a', 'Go.');
    expect(await fleet.settle('a')).toMatchObject({
      status: expect.stringMatching(/error|waiting/),
      detail: expect.stringMatching(/log ?in|SCRIPTED_KEY/i),
    });
  });
});
