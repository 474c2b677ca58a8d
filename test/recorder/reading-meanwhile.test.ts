import { expect, onTestFinished, test, vi } from 'vitest';
import { freshReader, viewAgent } from '../../src/core/fleet/agent-reader';
import { readState } from '../../src/core/fleet/state';
import { withRecording } from '../../src/core/record/recording';
import { noteReplyUsage } from '../../src/core/record/spending';
import { endRun, endTurn, startTurn } from '../../src/core/record/turns';
import { appendLines, statOf, writePrivate } from '../../src/data/os/files';
import { AgentPaths } from '../../src/data/store/paths';
import { makeWorld, read } from '../support/world';

vi.mock('../../src/data/os/files', { spy: true });
const files = await vi.importActual('../../src/data/os/files');

/** An agent in its second turn. `finish` ends the turn and the prompt under one lock, as Claude Code's recorder does. */
async function agentAtWork() {
  const world = makeWorld();
  await world.record('a', [{ event: 'turn_start' }, { event: 'turn_end' }]);
  for (const [name, value] of Object.entries(world.env)) vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    vi.resetAllMocks();
  });
  const agent = new AgentPaths(world.workspace, 'a');
  withRecording(agent, (recording) => {
    startTurn(recording);
    noteReplyUsage(recording, { cost: 1 });
  });
  const finish = () =>
    withRecording(agent, (recording) => {
      endTurn(recording, {});
      endRun(recording, {});
    });
  return { world, agent, finish };
}

/** What `look` gives just before each write of `work`, and after the last. */
function atEachWrite(work, look) {
  const seen = [];
  for (const [name, write] of Object.entries({ appendLines, writePrivate }))
    vi.mocked(write).mockImplementation((...args) => {
      seen.push(look());
      return files[name](...args);
    });
  work();
  return [...seen, look()];
}

test('between any two writes, an agent that shows as done has its last turn in the log', async () => {
  const { agent, finish } = await agentAtWork();
  const seen = atEachWrite(finish, () => viewAgent(agent)).map(({ status, turns }) => `${status} ${turns}`);
  expect(seen[0]).toBe('running 1');
  expect(new Set(seen.filter((each) => !each.startsWith('running')))).toEqual(new Set(['done 2']));
});

test('between any two writes, a manifest that says done has its last turn in the log', async () => {
  const { world, finish } = await agentAtWork();
  const look = () => {
    const { status } = JSON.parse(read(world.workspace, 'manifest.json')).agents.a;
    return `${status} ${world.events('a').filter(({ event }) => event === 'turn_end').length}`;
  };
  expect(new Set(atEachWrite(finish, look))).toEqual(new Set(['running 1', 'running 2', 'done 2']));
});

test('a recorder that is killed between any two writes leaves its reply paid for once', async () => {
  const { agent, finish } = await agentAtWork();
  const seen = atEachWrite(finish, () => readState(agent));
  expect(new Set(seen.map(({ spent }) => (spent.cost ?? 0) + (spent.reply?.cost ?? 0)))).toEqual(new Set([1]));
});

test("between any two writes, a turn's number that the log has is saved too", async () => {
  const { world, agent, finish } = await agentAtWork();
  finish();
  const look = () => {
    const { nextTurn } = JSON.parse(read(agent.home, 'saved-state.json'));
    return `saved ${nextTurn}, logged ${world.events('a').filter(({ event }) => event === 'turn_start').length}`;
  };
  const seen = atEachWrite(() => withRecording(agent, startTurn), look);
  expect([...new Set(seen)]).toEqual(['saved 2, logged 2', 'saved 3, logged 2', 'saved 3, logged 3']);
});

test('a prompt that ends after the log was read, and before the state is, shows with its last turn', async () => {
  const { agent, finish } = await agentAtWork();
  const reader = freshReader(agent);
  vi.mocked(statOf).mockImplementation((path) => {
    if (path === agent.file('saved-state.json')) {
      vi.mocked(statOf).mockReset();
      finish();
    }
    return files.statOf(path);
  });
  reader.refresh();
  expect(reader.view(undefined)).toMatchObject({ status: 'done', turns: 2 });
});

test('a prompt ends although its log cannot be written', async () => {
  const { agent, finish } = await agentAtWork();
  vi.mocked(appendLines).mockImplementation((path, lines) => {
    if (path === agent.audit) throw new Error('no room');
    files.appendLines(path, lines);
  });
  expect(finish).toThrow('no room');
  expect(viewAgent(agent)).toMatchObject({ status: 'done', cost: 1 });
});
