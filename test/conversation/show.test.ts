import { appendFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lengthenConversation } from '../../bench/long-conversation.mjs';
import { ConversationReader } from '../../src/core/conversation/reader';
import { switchRecording } from '../../src/core/record/intents';
import { withRecording } from '../../src/core/record/recording';
import { register } from '../../src/core/record/sessions';
import { endTurn, notePrompt, startTurn } from '../../src/core/record/turns';
import * as files from '../../src/data/os/files';
import { SortedLines } from '../../src/data/os/sorted-lines';
import { readTimeline } from '../../src/data/store/audit-tail';
import { AgentPaths } from '../../src/data/store/paths';
import { DEMO_TRANSCRIPT } from '../../src/harnesses/demo/transcript';
import { HARNESSES } from '../../src/harnesses/list';
import { inProcess } from '../support/in-process';
import { makeWorld, read, write } from '../support/world';

const said = (messages) => messages.map(({ turn, role, text, tool }) => `${turn} ${tool ?? `${role}: ${text}`}`);

async function demoAgent() {
  const world = makeWorld();
  const flags = ['--harness', 'demo', '--headless', '--target', world.repo(), '--', '--pace', '0'];
  await world.json(['spawn', 'a', '  First\n\tindented', ...flags]);
  const prepared = inProcess(world);
  const act = async (verb: string, input = {}) => (await prepared(verb, { agent: 'a', ...input }).apply()).data;
  const settle = () => act('wait', { agents: ['a'] });
  await settle();
  return { world, act, settle, shown: async (input = {}) => (await act('show', input)).messages };
}

test('retry sends the whole prompt again, keeps an edit from before it, and one undo takes it back', async () => {
  const { world, act, settle, shown } = await demoAgent();
  const tree = join(world.workspace, 'worktrees/a');
  const long = `Second ${'word '.repeat(9000)}end`;
  write(tree, { 'mine.txt': 'by hand' });
  await world.json(['send', 'a', long]);
  await settle();
  const before = await shown();
  expect(before[0]).toMatchObject({ turn: 0, role: 'user', text: '  First\n\tindented' });
  expect(before.find(({ tool }) => tool === 'read').text).toContain('- [ ] plan\n');

  expect(await world.refusal(['retry', 'a'])).toMatchObject({ code: 'needs_confirmation' });
  expect(await world.json(['retry', 'a', '6', '--yes'])).toMatchObject({ turn: 4, prompt: long });
  await settle();
  const prompts = (await shown()).filter(({ role }) => role === 'user');
  expect(prompts.map(({ turn, text }) => [turn, text])).toEqual([
    [0, '  First\n\tindented'],
    [8, long],
  ]);
  const { conversation } = JSON.parse(read(world.dir('a'), '.git/mission-control/saved-state.json')).state;
  expect(read(conversation.file).match(/"Second word/g)).toHaveLength(1);
  expect([read(tree, 'mine.txt'), read(tree, 'notes/turn-4.md')]).toEqual(['by hand', null]);
  expect((await shown({ turns: '4' }))[0]).toMatchObject({ text: long, undone: true });

  await act('undo');
  expect(await shown()).toEqual(before);
  expect([read(tree, 'notes/turn-8.md'), !!read(tree, 'notes/turn-4.md')]).toEqual([null, true]);
  await act('branch', { name: 'b', turn: '5' });
  expect(await shown({ agent: 'b' })).toEqual(before.filter(({ turn }) => turn <= 5));
  await expect(act('retry', { turn: '99' })).rejects.toMatchObject({ code: 'unknown_turn' });
  await expect(shown({ turns: '99' })).rejects.toMatchObject({ code: 'unknown_turn' });
  await expect(shown({ turns: '3..1' })).rejects.toMatchObject({ code: 'usage' });
});

test('retry names an image that it cannot send again, in its plan and its result', async () => {
  const { world } = await demoAgent();
  const prepared = inProcess(world);
  const { read: readLines } = DEMO_TRANSCRIPT;
  const images = [{ mediaType: 'image/png', data: 'AAAA' }];
  const reading = vi.spyOn(DEMO_TRANSCRIPT, 'read');
  reading.mockImplementation((lines) => readLines(lines).map((entry) => ({ ...entry, images })));
  onTestFinished(() => reading.mockRestore());
  const retry = prepared('retry', { agent: 'a' });
  expect((await retry.plan()).lines.join()).toContain('without the 1 image');
  expect((await retry.apply()).message).toContain('without the 1 image');
});

test('the end of a long conversation is read without the rest', async () => {
  const { world } = await demoAgent();
  const lastReply = '    code\n'.repeat(2000);
  lengthenConversation(world.workspace, 'a', { turns: 10_000, lastReply });
  const agent = new AgentPaths(world.workspace, 'a');
  const timeline = readTimeline(agent.audit);
  const reads = vi.spyOn(files, 'readRange');
  const turns = new ConversationReader(agent, HARNESSES).read(timeline, timeline.turns.slice(-30));
  const bytes = reads.mock.results.reduce((sum, { value }) => sum + value.length, 0);
  expect(turns[0].map(({ text }) => text.slice(0, 24))).toEqual([
    'Go on with part 1994.',
    'I will read part 9974.',
    '  const part = 9974;\n  c',
  ]);
  expect(turns.at(-1)).toEqual([{ role: 'assistant', text: lastReply }]);
  expect(bytes).toBeGreaterThan(lastReply.length);
  expect(bytes).toBeLessThan(statSync(agent.file('checkpoints.jsonl')).size / 5);
});

test('nothing that the harness wrote under the killswitch is shown', async () => {
  const world = makeWorld();
  const prepared = inProcess(world);
  const agent = new AgentPaths(world.workspace, 'a');
  const file = join(world.base, 'transcript.jsonl');
  write(agent.dir, { 'audit.jsonl': '' });
  vi.useFakeTimers({ toFake: ['Date'] });
  world.onCleanup(() => vi.useRealTimers());
  const step = (work) => {
    vi.advanceTimersByTime(10);
    withRecording(agent, work);
  };
  const say = (role: string, text: string) =>
    step(() => appendFileSync(file, `${JSON.stringify({ role, text, at: Date.now() })}\n`));
  const end = () => step((it) => endTurn(it, { conversation: { file, bytes: statSync(file).size } }));
  step((it) => register(it, { harness: 'demo' }));
  step((it) => notePrompt(it, 'Go'));
  step(startTurn);
  say('assistant', 'zero');
  end();
  step(startTurn);
  say('assistant', 'one');
  step((it) => switchRecording(it, false));
  say('assistant', 'secret');
  const shown = async () => said((await prepared('show', { agent: 'a' }).apply()).data.messages);
  expect(await shown()).toEqual(['0 user: Go', '0 assistant: zero', '1 assistant: one']);
  end();
  step(startTurn);
  say('user', 'secret');
  step((it) => switchRecording(it, true));
  say('assistant', 'two');
  end();
  expect(await shown()).toEqual(['0 user: Go', '0 assistant: zero', '1 assistant: one', '2 assistant: two']);
});

test('an agent with no transcript shows its long texts from the log, and escape codes stay text', async () => {
  const world = makeWorld();
  const [reply, output] = ['  reply\n'.repeat(9000), `\u001b[2Jhidden\r${'out\n'.repeat(20_000)}`];
  const input = { command: 'make', env: { CI: '1' } };
  await world.record('a', [
    { event: 'turn_start', prompt: 'Build' },
    { event: 'tool_call', tool: 'bash', input },
    { event: 'tool_result', tool: 'bash', output },
    { event: 'turn_end' },
    { event: 'turn_start' },
    { event: 'turn_end', reply },
  ]);
  expect((await world.json(['show', 'a'])).messages).toMatchObject([
    { turn: 0, role: 'user', text: 'Build', tool: null, input: null, error: false },
    { turn: 0, role: 'tool', text: output, tool: 'bash', input, error: false },
    { turn: 1, role: 'assistant', text: reply },
  ]);
  expect((await world.run(['show', 'a', '0'])).stdout).toContain('│ ␛[2Jhidden␍out\n');
});

test('bisection finds the line that a scan finds', () => {
  const path = join(makeWorld().base, 'lines');
  const line = fc.record({ gap: fc.option(fc.nat(2), { freq: 2 }), padding: fc.constantFrom(0, 50, 3000, 9000) });
  const property = fc.property(fc.array(line, { maxLength: 40, size: 'max' }), (shapes) => {
    let key = 0;
    const lines = shapes.map(({ gap, padding }, at) => {
      key += gap ?? 0;
      return `${gap === null ? '-' : key} ${at}${'é'.repeat(padding)}`;
    });
    writeFileSync(path, `${lines.map((text) => `${text}\n`).join('')}0 still being written`);
    const keyOf = (text: string) => (text.startsWith('-') ? undefined : Number.parseInt(text, 10));
    const sorted = new SortedLines(path, keyOf);
    for (let most = -1; most <= key; most++)
      expect(sorted.lastUpTo(most)?.text).toBe(lines.findLast((text) => keyOf(text) <= most));
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});
