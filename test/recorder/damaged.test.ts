import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning, makeWorld, read, write } from '../support/world';

const HOME = '.git/mission-control';

/** A demo agent that thinks for `pace` ms before each turn, once it is in its first. */
async function runningAgent(pace: number, ...flags: string[]) {
  const world = makeWorld();
  await world.json([
    'spawn',
    'a',
    'Go.',
    '--harness',
    'demo',
    '--target',
    world.repo(),
    ...flags,
    '--',
    '--pace',
    `${pace}`,
  ]);
  await expect.poll(() => world.events('a').some(({ event }) => event === 'turn_start')).toBe(true);
  const { pid } = await world.agent('a');
  const damage = (text: string | null, ...files: string[]) => {
    for (const file of files) {
      if (text === null) rmSync(join(world.dir('a'), file));
      else write(world.dir('a'), { [file]: text });
    }
  };
  return { ...world, pid, damage };
}

const [SAVED, SPEC, INBOX] = ['saved-state', 'agent', 'inbox'].map((name) => `${HOME}/${name}.json`);

test.each([
  ['', [SPEC, INBOX, 'audit.jsonl']],
  ['{"version":2,"stat', [SAVED]],
  ['[]', [SAVED, SPEC, INBOX]],
])('stop ends an agent with %j in %j', async (text, files) => {
  const world = await runningAgent(60_000);
  world.damage(text, ...files);
  expect(await world.json(['stop', 'a'])).toMatchObject({ stopped: ['a'] });
  expect(isRunning(world.pid)).toBe(false);
  expect(await world.agent('a')).toMatchObject({ status: 'stopped', stopReason: 'user' });
});

test('stop ends an agent whose state is of a newer version, and leaves that file alone', async () => {
  const world = await runningAgent(60_000);
  world.damage('{"version":3}', SAVED);
  expect(await world.refusal(['stop', 'a'])).toMatchObject({
    code: 'newer_format',
    message: expect.stringContaining('were ended'),
  });
  expect([isRunning(world.pid), read(world.dir('a'), SAVED)]).toEqual([false, '{"version":3}']);
});

test('a limit is kept, whichever files are lost', async () => {
  const world = await runningAgent(0, '--max-turns', '1');
  let turns = 1;
  for (const [text, files] of [
    ['', [SPEC]],
    [null, [SAVED]],
    [null, [SAVED, 'audit.jsonl']],
  ] as const) {
    expect((await world.json(['wait', 'a'])).agents[0]).toMatchObject({ status: 'stopped', stopReason: 'limit' });
    await expect.poll(() => world.events('a').at(-1).event).toBe('supervised');
    world.damage(text, ...files);
    expect(await world.refusal(['send', 'a', 'More.'])).toMatchObject({ code: 'limit_reached' });
    await world.json(['send', 'a', 'More.', '--max-turns', `${++turns}`]);
  }
  await world.json(['wait', 'a']);
  expect((await world.json(['log', 'a'])).turns.map(({ turn }) => turn)).toEqual([3]);
});

test('waiting messages outlive a damaged inbox, and stop says that it drops them', async () => {
  const world = await runningAgent(60_000);
  await world.json(['send', 'a', 'First.']);
  world.damage('', INBOX);
  await world.json(['send', 'a', 'Second.']);
  expect(await world.json(['stop', 'a'])).toMatchObject({
    dropped: [{ text: 'First.' }, { text: 'Second.' }],
    message: expect.stringMatching(/Dropped .*First\./),
  });
});

test.each(['', null])('the killswitch, the status and the cost outlive a log that is %j', async (text) => {
  const world = makeWorld();
  await world.record('a', [{ event: 'turn_end', cost: 2 }, { event: 'turn_start' }]);
  await world.json(['killswitch', 'a']);
  if (text === null) rmSync(join(world.dir('a'), 'audit.jsonl'));
  else write(world.dir('a'), { 'audit.jsonl': text });
  expect(await world.agent('a')).toMatchObject({ recording: false, status: 'running', cost: 2 });
  rmSync(join(world.dir('a'), SAVED));
  expect(await world.agent('a')).toMatchObject({ recording: false });
});
