import { expect, test } from 'vitest';
import { readState } from '../../src/core/fleet/state';
import { withRecording } from '../../src/core/record/recording';
import { endRun } from '../../src/core/record/turns';
import { isAlive } from '../../src/data/os/processes';
import { AgentPaths } from '../../src/data/store/paths';
import { inProcess } from '../support/in-process';
import { isRunning, makeWorld } from '../support/world';

const HOUR_MS = 3_600_000;

async function limitedAgent() {
  const world = makeWorld();
  await world.json(['spawn', 'a', 'Plan', '--harness', 'demo', '--headless', '--', '--pace', '0']);
  await world.json(['wait', 'a']);
  const watcher = () => world.events('a').findLast(({ event }) => event === 'limit_watched').pid;
  inProcess(world);
  await expect.poll(() => isAlive(readState(new AgentPaths(world.workspace, 'a')).supervisor)).toBe(false);
  const record = (work) => withRecording(new AgentPaths(world.workspace, 'a'), work);
  record((recording) => {
    recording.emit({ event: 'usage_limit', resetsAt: Date.now() + HOUR_MS });
    endRun(recording, { error: 'used up' });
  });
  async function waitAndReboot() {
    await world.json(['resume', 'a', '--at-reset']);
    process.kill(watcher(), 'SIGKILL');
    await expect.poll(() => isRunning(watcher())).toBe(false);
  }
  return { ...world, record, waitAndReboot };
}

test('a wait that a reboot ended is taken up again', async () => {
  const world = await limitedAgent();
  await world.waitAndReboot();
  expect(await world.json(['resume', '--all'])).toMatchObject({ agents: ['a'], waiting: ['a'] });
  expect((await world.agent('a')).limit).toMatchObject({ waits: true });
});

test.for([[['--all']], [['a']], [['a', '--at-reset']]])(
  'resume %s goes on if the reset has passed meanwhile',
  async ([args]) => {
    const world = await limitedAgent();
    await world.waitAndReboot();
    world.record((recording) => recording.emit({ event: 'usage_limit', resetsAt: Date.now() - HOUR_MS }));
    await world.json(['resume', ...args]);
    await expect.poll(() => world.agent('a')).toMatchObject({ status: 'done', limit: null });
  },
);

test('onLimit is obeyed if the reboot came before the wait began', async () => {
  const world = await limitedAgent();
  world.configure({ onLimit: 'wait' });
  expect((await world.json(['resume', '--all'])).waiting).toEqual(['a']);
});

test('an agent that nobody asked to wait is left alone', async () => {
  const world = await limitedAgent();
  expect((await world.json(['resume', '--all'])).agents).toEqual([]);
});

test('a wait that was stopped is not taken up', async () => {
  const world = await limitedAgent();
  world.configure({ onLimit: 'wait' });
  await world.waitAndReboot();
  await world.json(['stop', 'a']);
  expect((await world.json(['resume', '--all'])).agents).toEqual([]);
});
