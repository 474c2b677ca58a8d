import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { releaseIn } from '../support/release';
import { CLI, isRunning, makeWorld, read, write } from '../support/world';

/** The user upgrades while an agent runs under the release. */

const CURE = /older mission-control is still recording a\b.*mission-control stop a/;
const turnsOf = (world) => world.events('a').flatMap(({ event, turn }) => (event === 'turn_start' ? turn : []));

test('an agent that the release still records is named and left alone, and goes on after the cure', async () => {
  const world = makeWorld();
  const release = releaseIn(world);
  await release.json(['spawn', 'a', 'Go.', '--harness', 'demo', '--target', world.repo(), '--', '--pace', '60000']);
  await expect.poll(() => world.events('a').at(-1).event).toBe('turn_start');
  const { pid } = await world.agent('a');

  // It is named, with the cure.
  expect((await world.json(['status'])).warnings).toEqual([expect.stringMatching(CURE)]);
  expect((await world.run(['doctor'])).stdout.replace(/\s+/g, ' ')).toMatch(CURE);

  // Nothing writes to its record.
  const record = () => ['audit.jsonl', '.git/mission-control/recorder.json'].map((file) => read(world.dir('a'), file));
  const before = record();
  for (const args of ['send a More.', 'pause a', 'rollback a start --yes', 'branch a b --turn start'])
    expect(await world.refusal(args.split(' '))).toMatchObject({ code: 'older_recorder' });
  expect(record()).toEqual(before);

  // The cure.
  await world.json(['stop', 'a']);
  expect(isRunning(pid)).toBe(false);
  expect(await world.json(['status'])).toMatchObject({ warnings: [], agents: [{ status: 'stopped' }] });
  expect(read(world.dir('a'), '.git/mission-control/recorder.json')).toBeNull();

  // It goes on with the next turn.
  await world.json(['send', 'a', 'More.']);
  await expect.poll(() => turnsOf(world)).toEqual([0, 1]);
});

test("hooks that were upgraded under the release's supervisor lose no turn", async () => {
  const world = makeWorld();
  const release = releaseIn(world);
  const project = world.repo();
  const [before, after] = [release.cli, CLI].map((cli) => join(dirname(cli), '../dist/hook.js'));
  write(world.base, {
    'bin/claude': `#!${process.execPath}
      const hook = (bundle, hook_event_name) => require('node:child_process').execFileSync(process.execPath, [bundle, 'claude', 'launched'], {
        input: JSON.stringify({ hook_event_name, session_id: 's', prompt: 'Go.', source: 'startup' }),
      });
      const [before, after] = ${JSON.stringify([before, after])};
      hook(before, 'SessionStart');
      for (const [turn, [first, last]] of [[before, after], [after, after]].entries()) {
        hook(first, 'UserPromptSubmit');
        require('node:fs').writeFileSync('a.txt', 'turn ' + turn);
        hook(last, 'Stop');
      }
      hook(after, 'SessionEnd');`,
  });
  chmodSync(join(world.base, 'bin/claude'), 0o755);
  world.env.PATH = `${join(world.base, 'bin')}:${world.env.PATH}`;
  await release.json(['spawn', 'a', 'Go.', '--harness', 'claude', '--target', project]);
  await expect.poll(() => world.events('a').map(({ event }) => event)).toContain('exited');
  await expect.poll(async () => (await world.json(['status'])).warnings).toEqual([]);

  const agent = await world.agent('a');
  expect(agent).toMatchObject({ status: 'done', turns: 2, errors: 0 });
  expect(turnsOf(world)).toEqual([0, 1]);
  await world.json(['rollback', 'a', '0', '--yes']);
  expect(read(agent.targets[0], 'a.txt')).toBe('turn 0');
});

test('a script that still runs the release gives no number out twice', async () => {
  const world = makeWorld();
  const release = releaseIn(world);
  const project = world.repo();
  const call = { event: 'tool_call', tool: 'write', input: { path: 'a.txt' } };
  for (const [turn, recorder] of [release, world, release, world].entries()) {
    await recorder.record('a', [{ event: 'turn_start' }, call], '--target', project);
    write(project, { 'a.txt': `turn ${turn}` });
    await recorder.record('a', [{ event: 'turn_end', cost: 0.5 }, { event: 'agent_end' }]);
  }
  expect(turnsOf(world)).toEqual([0, 1, 2, 3]);
  expect(await world.agent('a')).toMatchObject({ status: 'done', cost: 2, errors: 0 });
  await world.json(['rollback', 'a', '2', '--yes']);
  expect(read(project, 'a.txt')).toBe('turn 2');
});
