import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newAgentState } from '../../src/domain/agent-state';
import { encodeEvent, parseEvent } from '../../src/domain/events';
import { reduceLive } from '../../src/domain/live-effects';
import { makeWorld, read } from '../support/world';

const [start, end] = [{ event: 'turn_start' }, { event: 'agent_end' }];

test.each([
  ['error', 'error', 'error', [start, { event: 'turn_end', error: 'overloaded' }, end]],
  ['done', 'done', 'done', [start, { event: 'turn_end', error: 'overloaded' }, start, { event: 'turn_end' }, end]],
  ['crashed', 'error', 'crashed', [start, { event: 'session_shutdown' }]],
  ['waiting', 'running', 'waiting', [start, { event: 'waiting', message: 'May I?' }]],
])(
  'an agent that is %s is %s in the manifest and in state.json, and notifies of %s',
  async (status, listed, told, events) => {
    const world = makeWorld();
    world.configure({ notify: { command: 'echo $MISSION_CONTROL_STATUS >> told' } });
    await world.record('a', [{ event: 'session_start' }, ...events]);
    expect((await world.agent('a')).status).toBe(status);
    expect(JSON.parse(read(world.workspace, 'manifest.json')).agents.a.status).toBe(listed);
    expect(JSON.parse(read(world.dir('a'), 'state.json')).status).toBe(listed);
    await expect.poll(() => read(world.workspace, 'told')).toBe(`${told}\n`);
  },
);

function freeze<T>(value: T): T {
  if (value && typeof value === 'object') for (const part of Object.values(Object.freeze(value))) freeze(part);
  return value;
}

test('the reducer changes no event, and an event does the same once it is read back', () => {
  const names = `session_start session_shutdown turn_start tool_call tool_result turn_end usage waiting answered agent_end
    launched exited stopping stopped paused resumed message_queued rollback branched disabled commit_error unrecorded mine`;
  const line = fc.record(
    {
      event: fc.constantFrom(...names.split(/\s+/)),
      other: fc.constantFrom('turn_start', 'mine'),
      ts: fc.nat(),
      error: fc.constantFrom(true, 'failed'),
      pid: fc.nat(9),
      to: fc.nat(3),
      cost: fc.nat(3),
    },
    { requiredKeys: ['event'] },
  );
  const property = fc.property(fc.array(line, { size: 'medium' }), (lines) => {
    const [live, readBack] = [newAgentState(), newAgentState()];
    for (const event of lines.map(parseEvent)) {
      const effects = reduceLive(live, freeze(event));
      expect(reduceLive(readBack, parseEvent(JSON.parse(JSON.stringify(encodeEvent(event)))))).toEqual(effects);
      expect(readBack).toEqual(live);
    }
  });
  fc.assert(property, { seed: 9, numRuns: 50 });
});

test('pause refuses an agent that has crashed, which stays crashed', async () => {
  const world = makeWorld();
  await world.json(['spawn', 'a', 'Go.', '--harness', 'demo', '--', '--pace', '60000']);
  await expect.poll(async () => (await world.agent('a')).status).toBe('running');
  process.kill((await world.agent('a')).pid, 'SIGKILL');
  await expect.poll(async () => (await world.agent('a')).status).toBe('crashed');
  expect(await world.refusal(['pause', 'a'])).toMatchObject({ code: 'not_running' });
  expect(await world.agent('a')).toMatchObject({ status: 'crashed' });
});
