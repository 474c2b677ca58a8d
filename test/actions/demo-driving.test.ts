import { expect, test } from 'vitest';
import { DEMO_PROJECT } from '../../src/harnesses/demo/scripts';
import { inProcess } from '../support/in-process';
import { makeWorld } from '../support/world';

test("a demo agent's mode, model, commands and permissions take effect, and a rollback takes them back", async () => {
  const world = makeWorld();
  const launch = ['--harness', 'demo', '--headless', '--target', world.repo(DEMO_PROJECT), '--', '--pace', '0'];
  await world.json(['spawn', 'a', '/publish', '--command', '--mode', 'plan', ...launch]);
  const prepared = inProcess(world);
  async function act(verb: string, input: object = {}) {
    const { message, data } = await prepared(verb, { agent: 'a', agents: ['a'], ...input }).apply();
    return { message, ...data };
  }
  const settle = async () => (await act('wait', { timeout: 60 })).agents[0];
  const run = async (text: string) => (await world.json(['send', 'a', text, '--command'])) && settle();

  expect(await settle()).toMatchObject({ mode: 'plan', question: { choices: ['allow', 'edit', 'ask', 'deny'] } });
  await expect(act('answer', { choice: 'always' })).rejects.toMatchObject({ hint: 'Answer allow, edit, ask or deny.' });
  await act('answer', { choice: 'edit' });
  expect(await settle()).toMatchObject({ mode: 'edit', question: { always: { allows: 'npm publish *' } } });
  expect((await act('answer')).message).toContain("Always allows: npm publish *\nLasts: in this agent's conversation");
  expect(await act('answer', { choice: 'always' })).toMatchObject({
    message: expect.stringContaining('Always allows: npm publish *'),
    always: { allows: 'npm publish *' },
  });
  const { status, turns, context } = await settle();
  expect({ status, size: context.size }).toEqual({ status: 'done', size: 128_000 });

  expect(await run('/clear')).toMatchObject({ status: 'done', turns, context: null });
  expect((await run('/recall')).detail).toBe('I remember nothing.');
  await act('rollback', { turn: turns - 1 });
  await run('/compact the release');
  const compacted = await run('/recall');
  expect(compacted.detail).toContain('A summary of 1 prompt: the release');
  expect(compacted.context.used).toBeLessThan(context.used);
  await world.json(['send', 'a', '--model', 'scripted-mini']);
  expect(await settle()).toMatchObject({ model: 'scripted-mini', context: null });
  expect((await act('log')).message).toMatch(
    /└ mode plan → edit.*└ ran \/clear.*└ ran \/compact the release.*→ scripted-mini$/s,
  );
});
