import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { journalFolder } from '../../src/data/store/paths';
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

  // The killswitch cannot wait for that.
  await world.json(['killswitch', 'a']);
  expect(await world.agent('a')).toMatchObject({ recording: false, pid });

  // The cure.
  await world.json(['stop', 'a']);
  expect(isRunning(pid)).toBe(false);
  expect(await world.json(['status'])).toMatchObject({ warnings: [], agents: [{ status: 'stopped' }] });
  expect(read(world.dir('a'), '.git/mission-control/recorder.json')).toBeNull();

  // It goes on with the next turn.
  await world.json(['killswitch', 'a', '--release']);
  await world.json(['send', 'a', 'More.']);
  await expect.poll(() => turnsOf(world)).toEqual([0, 1]);
});

test("hooks that were upgraded under the release's supervisor lose no turn, and it runs no message without the conversation", async () => {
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
      if (require('node:fs').existsSync('ran')) process.exit();
      require('node:fs').writeFileSync('ran', '');
      hook(before, 'SessionStart');
      require('node:child_process').execFileSync(process.execPath, ${JSON.stringify([release.cli, 'send', 'a', 'More.'])});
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
  expect(agent).toMatchObject({ status: 'done', turns: 2, errors: 0, dropped: 1 });
  expect(world.events('a').filter(({ event }) => event === 'launched')).toHaveLength(1);
  expect(turnsOf(world)).toEqual([0, 1]);
  await world.json(['rollback', 'a', '0', '--yes']);
  expect(read(agent.targets[0], 'a.txt')).toBe('turn 0');
});

test("the release's runner gives way to ours at the first command that changes anything", async () => {
  const world = makeWorld();
  const release = releaseIn(world);
  await release.json(['spawn', 'a', 'Go.', '--harness', 'demo', '--target', world.repo(), '--', '--pace', '60000']);
  await release.json(['loop', 'add', 'a', 'Again.', '--every', '1h']);
  const runner = () => JSON.parse(read(world.workspace, 'automation/runner.json')).pid;
  const older = runner();

  await world.json(['stop', 'a']);
  expect(isRunning(older)).toBe(false);
  expect(isRunning(runner())).toBe(true);
});

test('a redo that the release had all but finished is the one that is finished, and then undone', async () => {
  const world = makeWorld();
  const release = releaseIn(world);
  const project = world.repo();
  const call = { event: 'tool_call', tool: 'write', input: { path: 'a.txt' } };
  for (const turn of [0, 1, 2]) {
    await release.record('a', [{ event: 'turn_start' }, call], '--target', project);
    write(project, { 'a.txt': `turn ${turn}` });
    await release.record('a', [{ event: 'turn_end' }, { event: 'agent_end' }]);
  }
  for (const args of ['rollback a 1', 'rollback a 0', 'undo a', 'undo a', 'redo a'])
    await release.json([...args.split(' '), '--yes']);
  // Its journal, as a kill after the stacks were saved leaves it.
  const operations = JSON.parse(read(world.dir('a'), '.git/mission-control/operations.json'));
  const { message } = world.events('a').at(-1);
  const restore = { safety: operations.undo.at(-1).checkpoint, subject: 'redo] it', head: 1, notes: [] };
  const journal = { version: 1, id: 'killed', event: 'redo', message, trees: [], operations, restore };
  write(journalFolder(world.workspace), { 'a.json': JSON.stringify(journal) });

  const textAfter = async (verb: string) => {
    await world.json([verb, 'a', '--yes']);
    return read(project, 'a.txt');
  };
  expect(await textAfter('redo')).toBe('turn 1');
  expect(world.events('a').at(-1)).toMatchObject({ event: 'redo', message: 'redid: rolled back to turn 1' });
  expect(await textAfter('undo')).toBe('turn 2');
  expect(await textAfter('redo')).toBe('turn 1');
  expect(await textAfter('redo')).toBe('turn 0');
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
