import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { noteSettings } from '../../src/core/record/readings';
import { specOf, withRecording } from '../../src/core/record/recording';
import { AgentPaths } from '../../src/data/store/paths';
import { DEMO_PROJECT } from '../../src/harnesses/demo/scripts';
import { inProcess } from '../support/in-process';
import { makeWorld, read, write } from '../support/world';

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

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

test('a mode never widens by itself, and an image and a /clear outlast a branch and an undo', async () => {
  const world = makeWorld();
  write(world.base, { 'dot.png': Buffer.from(PIXEL, 'base64') });
  const image = join(world.base, 'dot.png');
  const prepared = inProcess(world);
  async function act(verb: string, agent: string, input: object = {}) {
    const { message, data } = await prepared(verb, { agent, agents: [agent], ...input }).apply();
    return { message, ...data };
  }
  const settle = async (agent: string) => (await act('wait', agent, { timeout: 60 })).agents[0];
  const refusal = (verb: string, input: object) => act(verb, 'a', input).catch(({ code }) => code);
  const launch = { name: 'a', prompt: 'Note it', harness: 'demo', headless: true, target: world.repo() };

  expect(await refusal('spawn', { ...launch, model: 'other' })).toBe('no_such_model');
  expect(await refusal('spawn', { ...launch, model: '--yolo' })).toBe('usage');
  const flags = ['--harness', 'demo', '--headless', '--target', launch.target, '--mode', 'plan', '--image', image];
  await world.json(['spawn', 'a', 'Note it', ...flags, '--', '--pace', '0']);
  await settle('a');

  vi.stubEnv('PI_AGENT_NAME', 'a');
  expect(await refusal('send', { mode: 'plan' })).toBe('agent_environment');
  expect(await refusal('send', { text: '/publish', command: true })).toBe('agent_environment');
  expect(await refusal('spawn', { ...launch, name: 'b', mode: 'edit' })).toBe('agent_environment');
  vi.stubEnv('PI_AGENT_NAME', undefined);

  await act('answer', 'a', { choice: 'edit' });
  await settle('a');
  expect(await refusal('branch', { name: 'b', model: 'other' })).toBe('no_such_model');
  await act('branch', 'a', { name: 'b', args: ['--quota', '5'] });
  expect(specOf(new AgentPaths(world.workspace, 'b')).mode).toBe('edit');

  await act('send', 'a', { text: '/clear', command: true });
  await act('rollback', 'a', { turn: 1 });
  expect((await act('undo', 'a')).message).toContain('files and conversation');
  rmSync(join(world.dir('a'), '.git/mission-control/images'), { recursive: true });

  expect(await world.json(['retry', 'b', '--yes'])).toMatchObject({ droppedImages: 0 });
  expect(await settle('b')).toMatchObject({ mode: 'plan', question: { kind: 'plan' } });

  await act('send', 'b', { model: 'scripted-mini' });
  await act('send', 'b', { text: ' /review\nREADME.md', command: true });
  await expect(act('send', 'b', { text: 'Look', image })).rejects.toMatchObject({ code: 'no_images' });
  expect(await refusal('send', { text: '/model scripted', command: true, image })).toBe('usage');
  expect((await act('stop', 'b')).message).toMatch(/b: model scripted-mini\n.*b: \/review README.md/);
});

test('an interruption comes after a change of mode, and an image is kept only while something has it', async () => {
  const world = makeWorld();
  const pixel = Buffer.from(PIXEL, 'base64');
  const unlike = (text: string) => Buffer.concat([pixel, Buffer.from(text)]);
  write(world.base, { shown: pixel, cut: pixel.subarray(0, 50), back: unlike('b'), secret: unlike('s') });
  const prepared = inProcess(world);
  const act = async (verb: string, input: object = {}) =>
    (await prepared(verb, { agent: 'a', agents: ['a'], ...input }).apply()).data;
  const settle = async () => (await act('wait', { timeout: 60 })).agents[0];
  const show = (name: string, input = {}) => act('send', { text: 'Look', image: join(world.base, name), ...input });
  const kept = () => readdirSync(join(world.dir('a'), '.git/mission-control/images')).length;
  await world.json(['spawn', 'a', '/publish', '--command', '--harness', 'demo', '--headless', '--', '--pace', '0']);
  expect(await settle()).toMatchObject({ mode: 'edit', question: { kind: 'permission' } });

  await expect(show('cut')).rejects.toMatchObject({ code: 'not_an_image' });
  const picture = 'ffd8ffe000040000ffc0000b080001000101011100ffda0008010100003f0012';
  const photo = `ffd8ffe10024${picture}ffd9${picture.slice(4)}`;
  write(world.base, { 'photo cut after its thumbnail': Buffer.from(photo, 'hex') });
  await expect(show('photo cut after its thumbnail')).rejects.toThrow('cut short');
  write(world.base, { large: unlike(' '.repeat(6_000_000)) });
  const twice = ['large', 'large'].map((name) => join(world.base, name));
  await expect(show('large', { image: twice })).rejects.toMatchObject({ code: 'image_too_large' });
  await show('back');
  await act('send', { withdraw: (await act('send', { list: true })).messages[0].id });
  await act('send', { mode: 'plan' });
  await world.json(['send', 'a', 'Look', '--image', 'shown', '--interrupt']);
  expect(await settle()).toMatchObject({ mode: 'plan', question: { kind: 'plan' } });
  await act('answer', { choice: 'edit' });
  await settle();
  await act('send', { model: 'scripted-mini' });
  expect(await world.refusal(['retry', 'a', '--yes'])).toMatchObject({ code: 'no_images' });
  await act('send', { model: 'scripted' });
  expect(kept()).toBe(2);
  await act('gc');
  expect(kept()).toBe(1);

  await act('killswitch');
  await world.json(['send', 'a', 'Look', '--image', 'secret']);
  expect(await settle()).toMatchObject({ status: 'done' });
  expect(kept()).toBe(1);
});

test('an agent is not steered while a release records it that knows no modes and no commands', async () => {
  const world = makeWorld();
  await world.json(['spawn', 'a', '/publish', '--command', '--harness', 'demo', '--headless', '--', '--pace', '0']);
  await world.json(['wait', 'a']);
  const file = '.git/mission-control/saved-state.json';
  write(world.dir('a'), { [file]: JSON.stringify({ ...JSON.parse(read(world.dir('a'), file)), revision: undefined }) });
  expect(await world.refusal(['send', 'a', 'Only plan.', '--mode', 'plan'])).toMatchObject({ code: 'older_recorder' });
  await world.json(['stop', 'a']);
  await world.json(['send', 'a', 'Only plan.', '--mode', 'plan']);
  expect((await world.json(['wait', 'a'])).agents).toMatchObject([{ question: { kind: 'plan' } }]);
});

test('a prompt that another program reports is never marked as a command', async () => {
  const world = makeWorld();
  await world.record('a', [{ event: 'turn_start', prompt: '/publish', isCommand: true }]);
  expect(world.events('a').at(-1)).toMatchObject({ prompt: '/publish' });
  expect(world.events('a').at(-1)).not.toHaveProperty('isCommand');
});

test('an agent that was started by hand in plan mode is launched again in it', async () => {
  const world = makeWorld();
  await world.record('a', [{ event: 'session_start' }]);
  const agent = new AgentPaths(world.workspace, 'a');
  withRecording(agent, (recording) => noteSettings(recording, { mode: 'plan' }));
  expect(specOf(agent).mode).toBe('plan');
});
