import { describe, expect, test } from 'vitest';
import { answerTo, type Question } from '../../src/domain/question';
import { DEMO_PROJECT } from '../../src/harnesses/demo/scripts';
import { inProcess } from '../support/in-process';
import { makeWorld, read } from '../support/world';

const PUBLISH = 'Publish version 1.0 of the shop';

/** A scripted agent `a` that has run up to its question. */
async function askingAgent(prompt: string) {
  const world = makeWorld();
  const cwd = world.repo(DEMO_PROJECT);
  await world.json(['spawn', 'a', prompt, '--harness', 'demo', '--headless', '--target', cwd, '--', '--pace', '0']);
  const prepared = inProcess(world);
  async function act(verb: string, input: object = {}) {
    const { message, data } = await prepared(verb, { agent: 'a', agents: ['a'], ...input }).apply();
    return { message, ...data };
  }
  const settle = async () => (await act('wait', { timeout: 60 })).agents[0];
  const prompts = async () => (await act('log')).turns.flatMap(({ prompt }) => prompt ?? []);
  const file = (name: string) => read(world.workspace, 'worktrees/a', name);
  return { world, act, settle, prompts, file, question: (await settle()).question };
}

test('an answer reaches only the question that was shown, from a person, and once', async () => {
  const { world, act, settle, file, question, prompts } = await askingAgent(PUBLISH);
  expect(question).toMatchObject({
    tool: 'bash',
    input: { command: 'npm publish --access public' },
    choices: ['allow', 'always', 'deny'],
  });
  expect((await act('answer')).message).toContain('command: npm publish --access public');
  await expect(act('answer', { choice: 'allow', id: 'another' })).rejects.toMatchObject({ code: 'question_changed' });
  await expect(act('answer', { choice: 'maybe' })).rejects.toMatchObject({ hint: 'Answer allow, always or deny.' });
  const fromAgent = await world.refusal(['answer', 'a', 'allow'], { env: { PI_AGENT_NAME: 'b' } });
  expect(fromAgent).toMatchObject({ code: 'agent_environment', exit: 1 });

  await act('send', { text: 'Later.' });
  await act('send', { text: 'Never.' });
  await act('send', { text: 'At once.', now: true });
  const { messages } = await act('send', { list: true });
  expect(messages.map(({ text }) => text)).toEqual(['At once.', 'Later.', 'Never.']);
  expect(await act('send', { withdraw: messages[2].id })).toMatchObject({ text: 'Never.' });
  await expect(act('send', { withdraw: messages[2].id })).rejects.toMatchObject({ code: 'not_queued' });

  const both = await Promise.allSettled(['allow', 'deny'].map((choice) => act('answer', { choice, id: question.id })));
  expect(both.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
  expect(await settle()).toMatchObject({ status: 'done', question: null, queued: 0, dropped: 0 });
  expect(file('CHANGELOG.md')).not.toContain('not published');
  expect(file('notes/steering.md')).toBe('At once.\n');
  expect(await prompts()).toEqual([PUBLISH, 'At once.', 'Later.']);
  await expect(act('answer', { choice: 'allow' })).rejects.toMatchObject({ code: 'no_question' });
});

test('an interruption, a rollback and a crash each end the question, and name the messages that they drop', async () => {
  const { world, act, settle, question } = await askingAgent(PUBLISH);
  expect(await act('send', { text: PUBLISH, interrupt: true })).toMatchObject({ interrupted: true, queued: false });
  const again = await settle();
  expect(again).toMatchObject({ status: 'waiting', dropped: 0 });
  await expect(act('answer', { choice: 'allow', id: question.id })).rejects.toMatchObject({ code: 'question_changed' });

  await act('send', { text: 'Lost in a crash.' });
  process.kill(again.pid, 'SIGKILL');
  await expect.poll(settle).toMatchObject({ status: 'crashed', question: null, dropped: 1 });
  expect((await act('status')).message).toContain('1 message not delivered');
  expect((await act('send', { list: true })).dropped).toMatchObject([{ text: 'Lost in a crash.' }]);
  expect((await act('log')).message).toContain('not delivered: Lost in a crash.');

  await world.json(['send', 'a', PUBLISH]);
  expect(await settle()).toMatchObject({ status: 'waiting', dropped: 0 });
  await act('send', { text: 'Lost in a rollback.' });
  expect((await act('rollback', { turn: 0 })).message).toContain('1 queued message: “Lost in a rollback.”');
  expect(await settle()).toMatchObject({ status: 'stopped', question: null });
  expect(read(world.dir('a'), '.git/mission-control/questions.json')).not.toContain('npm publish');

  await act('pause');
  await act('send', { text: 'Removed with it.' });
  expect((await act('rm', { force: true })).message).toContain('never delivered: Removed with it.');
});

test('under the killswitch a choice is answered, and neither it nor the answer is kept', async () => {
  const { world, act, settle, file, question } = await askingAgent('Keep the orders across a restart');
  expect(question).toMatchObject({ kind: 'choice', choices: ['SQLite', 'Postgres', 'JSON file'] });
  await world.json(['killswitch', 'a']);
  await act('answer', { choice: 'other', message: 'a-secret-place' });
  expect(await settle()).toMatchObject({ status: 'done' });
  expect(file('src/orders.js')).toContain('a-secret-place');
  for (const name of ['audit.jsonl', '.git/mission-control/questions.json', '.git/mission-control/unrecorded.jsonl'])
    expect(read(world.dir('a'), name)).not.toContain('a-secret-place');
});

describe('what a user types as an answer', () => {
  const ask = (fields: Partial<Question>): Question => ({
    ...{ id: '1', kind: 'choice', text: '?', tool: null, input: null },
    ...{ choices: ['2', 'Red, dark', 'Blue'], ...fields },
  });

  test.each([
    [' blue ', {}, ['Blue']],
    ['2', {}, ['2']],
    ['3', {}, ['Blue']],
    ['red, dark', { multiple: true }, ['Red, dark']],
    ['1, blue', { multiple: true }, ['2', 'Blue']],
    ['deny', { choices: ['Allow', 'Deny'] }, ['Deny']],
    ['Ada', { kind: 'text', choices: [] }, ['Ada']],
  ])('%j is taken', (typed, fields, chosen) =>
    expect(answerTo(ask(fields), typed)).toEqual({ accepted: true, chosen }),
  );

  test.each([
    ['allow', {}],
    ['0', {}],
    ['1,3', {}],
    ['Green', { freeText: true }],
    ['other', { freeText: true }],
    ['allow', { kind: 'text', choices: [] }],
  ])('%j is refused', (typed, fields) => expect(() => answerTo(ask(fields), typed)).toThrow('does not answer'));
});
