import { expect, onTestFinished, test, vi } from 'vitest';
import { readState } from '../../src/core/fleet/state';
import { clearInbox, queuedMessages, queueMessage } from '../../src/core/record/inbox';
import { openQuestions, setAnswer } from '../../src/core/record/questions';
import { withRecording } from '../../src/core/record/recording';
import { AgentPaths } from '../../src/data/store/paths';
import { relayQuestions } from '../../src/harnesses/codex/asking';
import { Link } from '../../src/harnesses/opencode/link';
import { obeyActions } from '../../src/harnesses/opencode/steering';
import { makeWorld } from '../support/world';

const TEXT = 'Use the other file.';
const refuse = () => Promise.reject(new Error('no such turn'));

/** An agent in a turn of the session `s`, with a message that was sent with `--now`. */
async function steeredAgent() {
  const world = makeWorld();
  await world.record('a', [{ event: 'turn_start' }]);
  for (const [name, value] of Object.entries(world.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const agent = new AgentPaths(world.workspace, 'a');
  withRecording(agent, (recording) => {
    recording.note({ event: 'memory_kept', memory: { session: 's' } });
    queueMessage(recording, { text: TEXT, urgency: 'now' });
  });
  return agent;
}

function endOpenCodeTool(agent: AgentPaths, post: () => Promise<unknown>) {
  const link = Object.assign(new Link(agent, { post }, true), { session: { id: 's' } });
  return obeyActions(link, undefined)['tool ended']({ sessionID: 's', tool: 'bash' });
}

function expectWaiting(agent: AgentPaths) {
  expect(queuedMessages(agent)).toMatchObject([{ text: TEXT, urgency: 'now' }]);
  expect(readState(agent)).toMatchObject({ inbox: { prompt: null, queued: 1 } });
}

test('a message that Codex refuses waits again, and the answer still goes through', async () => {
  const agent = await steeredAgent();
  const listen = vi.fn();
  const notify = (notice) => listen.mock.lastCall[0](notice);
  const reply = vi.fn((requestId) => notify({ method: 'serverRequest/resolved', params: { requestId } }));
  relayQuestions(agent, { call: refuse, reply, listen });
  const params = { threadId: 's', turnId: 't', command: 'make' };
  const relayed = notify({ id: 7, method: 'item/commandExecution/requestApproval', params });
  const [{ question }] = openQuestions(agent);
  withRecording(agent, (recording) => setAnswer(recording, question.id, { accepted: false, chosen: [] }));
  await relayed;
  expect(reply.mock.calls).toEqual([[7, { decision: 'decline' }]]);
  expectWaiting(agent);
});

test('a message that OpenCode refuses waits again', async () => {
  const agent = await steeredAgent();
  await endOpenCodeTool(agent, refuse);
  expectWaiting(agent);
});

test('a refused message that a stop has dropped meanwhile does not start the agent again', async () => {
  const agent = await steeredAgent();
  await endOpenCodeTool(agent, () => {
    withRecording(agent, (recording) => {
      clearInbox(recording);
      recording.emit({ event: 'stopped' });
    });
    return refuse();
  });
  expect(readState(agent)).toMatchObject({ phase: { name: 'stopped' }, inbox: { queued: 0, dropped: 1 } });
});
