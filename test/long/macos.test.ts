import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeMacWorld } from '../support/platforms';
import { isRunning, read, write } from '../support/world';

type Mac = ReturnType<typeof makeMacWorld>;

/** Agents that report through `record`, each with a process that the test owns. */
async function liveAgents(world: Mac, count: number) {
  const agents = Array.from({ length: count }, (_, at) => ({ name: `a${at}`, ...world.start(['sleep', '600']) }));
  for (const { name, child } of agents) {
    world.onCleanup(() => child.kill());
    await world.record(name, [{ event: 'session_start', pid: child.pid }, { event: 'turn_start' }]);
  }
  return agents;
}

const statuses = async (world: Mac, env: Record<string, string>) =>
  (await world.json(['status'], { env })).agents.map(({ status }) => status);

test('one run of ps answers for eight live agents', async () => {
  const world = makeMacWorld();
  await liveAgents(world, 8);
  const PS_CALLS = join(world.base, 'calls');
  expect(await statuses(world, { PS_CALLS })).toEqual(Array(8).fill('running'));
  expect(read(PS_CALLS).trim().split('\n')).toHaveLength(1);
});

test('where ps cannot run, a live agent is running, a dead one has crashed, and stop does not claim success', async () => {
  const world = makeMacWorld();
  const [, dead] = await liveAgents(world, 2);
  dead.child.kill();
  await dead.done;
  const env = { PS_DENIED: '1' };
  expect(await statuses(world, env)).toEqual(['running', 'crashed']);
  expect(await world.refusal(['stop', 'a0'], { env })).toMatchObject({ code: 'cannot_list_processes' });
  expect(await statuses(world, {})).toEqual(['running', 'crashed']);
});

const LOOP = 'while :; do date > beat; sleep 0.2; done';

/** Spawns `a` on a stand-in for pi, whose tool leaves a shell loop behind. Gives the loop's pid. */
async function agentWithLoop(world: Mac, afterwards: string, ...flags: string[]) {
  const tool = JSON.stringify(`(${LOOP}) >/dev/null 2>&1 & echo $! > ${world.base}/loop.pid`);
  const harness = `require('child_process').spawn('sh', ['-c', ${tool}], { detached: true, stdio: 'ignore' })`;
  write(world.bin, { pi: `#!/usr/bin/env node\n${harness};\n${afterwards}\n` });
  chmodSync(join(world.bin, 'pi'), 0o755);
  await world.json(['spawn', 'a', 'Go', ...flags]);
  await expect.poll(() => read(world.base, 'loop.pid')).toMatch(/\d\n/);
  const pid = Number(read(world.base, 'loop.pid'));
  world.onCleanup(() => isRunning(pid) && process.kill(pid));
  return pid;
}

test.each([
  ['a', 'works', 'setInterval(() => {}, 1000)'],
  ['--all', 'has exited', ''],
])(
  "stop %s ends a shell loop whose tag is hidden, where the agent %s, and no shell of the user's",
  async (who, _, afterwards) => {
    const world = makeMacWorld();
    const loop = await agentWithLoop(world, afterwards, '--target', world.repo({ 'a.txt': '' }, 'my projéct'));
    if (!afterwards) await world.run(['wait', 'a']);
    const { child } = world.start(['sleep', '600'], { cwd: (await world.agent('a')).targets[0] });
    world.onCleanup(() => child.kill());
    expect(await world.json(['stop', who])).toMatchObject({ stopped: ['a'] });
    expect([loop, child.pid].map(isRunning)).toEqual([false, true]);
  },
);

test("in a shared folder such a loop may be the user's, so stop names it and leaves it", async () => {
  const world = makeMacWorld();
  const loop = await agentWithLoop(world, '', '--shared', '--target', world.repo());
  expect((await world.json(['stop', 'a'])).message).toContain(`kill ${loop}`);
  expect(isRunning(loop)).toBe(true);
});
