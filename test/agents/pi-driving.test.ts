import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { read, write } from '../support/world';
import { MODES, makeFleet, PNG } from './conformance';

const EXTENSION = `import { writeFileSync } from 'node:fs';
export default (pi) => {
  pi.registerCommand('slow', { handler: (args, { cwd }) => new Promise((done) => setTimeout(() => done(writeFileSync(cwd + '/slow', args)), 600)) });
  pi.registerCommand('ask', { handler: async (args) => pi.sendUserMessage('Asked: ' + args) });
  pi.registerCommand('pick', { handler: async (_, { ui }) => { throw new Error('No ' + await ui.select('Which?', ['red', 'blue'])); } });
};`;

/** A pi with a template, a skill, an extension's commands and two more models, one of which takes no images. */
async function makePi(program: string, mode: string) {
  const fleet = await makeFleet(program, mode);
  const models = JSON.parse(read(fleet.home, '.pi/agent/models.json'));
  const [first] = models.providers.scripted.models;
  models.providers.scripted.models.push({ ...first, id: 's2', contextWindow: 50_000 }, { id: 'blind' });
  write(join(fleet.home, '.pi/agent'), {
    'models.json': JSON.stringify(models),
    'prompts/review.md': 'Review $1 with care.',
    'skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies\n---\nPut all in its place.',
    'extensions/own.js': EXTENSION,
  });
  write(fleet.base, { 'shot.png': Buffer.from(PNG, 'base64') });
  const send = async (...args: string[]) => {
    await fleet.json('send', 'a', ...args);
    return fleet.settle('a');
  };
  return {
    ...fleet,
    send,
    image: ['--image', join(fleet.base, 'shot.png')],
    refused: (...args: string[]) => fleet.refusal(['send', 'a', ...args]),
    lastPrompt: () => fleet.lastRequest().prompts.at(-1),
    lastModel: () => fleet.model.served.at(-1).model,
    defaultModel: () => JSON.parse(read(fleet.home, '.pi/agent/settings.json')).defaultModel,
  };
}

test.each(MODES)('pi (%s) takes commands, exact text, a model and images', async (mode) => {
  const pi = await makePi('pi', mode);
  const { send, refused, lastPrompt, rested } = pi;

  await pi.spawn('a', '/review\tauth', ['--command', ...pi.image]);
  expect(await pi.settle('a'), 'a template at the start').toMatchObject({
    status: rested,
    model: 'scripted/s1',
    mode: null,
    context: { used: 1100, size: 128_000 },
  });
  expect([lastPrompt().trim(), pi.lastRequest().raw.includes(PNG)]).toEqual(['Review auth with care.', true]);

  for (const text of ['/review\tthis ', ' /slow text']) {
    await send(text);
    expect(lastPrompt(), 'text').toBe(text);
  }
  expect(pi.lastRequest().raw).not.toContain('this is text');

  await send('/skill:tidy the desk', '--command', '--model', 's2');
  expect([lastPrompt(), pi.lastModel()]).toEqual([expect.stringMatching(/its place.*the desk/s), 's2']);
  expect((await send('/slow done', '--command')).status).toBe(rested);
  expect(read(pi.tree('a'), 'slow'), 'a command that begins no turn').toBe('done');
  expect(await send('/ask why', '--command')).toMatchObject({ status: rested, turns: 5, context: { size: 50_000 } });
  expect(lastPrompt()).toBe('Asked: why');

  await pi.run(['send', 'a', '/pick', '--command']);
  if (mode === 'pane') {
    expect((await pi.settle('a')).question, "a command's dialog").toMatchObject({ choices: ['red', 'blue'] });
    await pi.json('answer', 'a', 'blue');
  }
  await pi.run(['wait', 'a']);
  const thrown = expect.stringContaining(mode === 'pane' ? 'No blue' : 'No undefined');
  expect(await pi.agent('a'), 'a command that throws').toMatchObject({ status: 'error', detail: thrown });

  expect(await refused('Look', '--model', 'blind', ...pi.image)).toMatchObject({ code: 'no_images' });
  expect(await refused('--model', 'script')).toMatchObject({ hint: expect.stringContaining('scripted/s2') });

  expect(await send('/compact', '--command')).toMatchObject({ status: rested, context: null });
  expect(pi.model.served.at(-1).kind).toBe('compaction');
  expect(await send('/clear', '--command')).toMatchObject({ status: rested, context: null, model: 'scripted/s2' });
  await pi.run(['send', 'a', '/compact', '--command']);
  await pi.run(['wait', 'a']);
  expect(await pi.agent('a'), 'a failure').toMatchObject({ status: 'error', dropped: 1 });
  await send(script('afresh'), ...pi.image);
  expect([pi.lastRequest().prompts.length, pi.lastRequest().raw.includes(PNG)]).toEqual([1, true]);
  expect([pi.lastModel(), pi.defaultModel()]).toEqual(['s2', 's1']);
});

test('the old line takes commands and a model headless, and in a pane says what it cannot take', async () => {
  const pi = await makePi('pi old', 'pane');
  await pi.spawn('b', '/review\tthis ', ['--headless', ...pi.image]);
  await pi.settle('b');
  expect([pi.lastPrompt().split('\n')[0], pi.lastRequest().raw.includes(PNG)]).toEqual(['/review\tthis ', true]);
  await pi.json('send', 'b', '/review auth', '--command', '--model', 's2');
  expect(await pi.settle('b')).toMatchObject({ status: 'done', model: 'scripted/s2', context: { used: 1100 } });
  expect(pi.lastPrompt()).toBe('Review auth with care.');
  expect(pi.lastRequest().raw).not.toContain('this is text');

  await pi.spawn('a', '/review this');
  await pi.settle('a');
  expect(pi.lastPrompt()).toBe('/review this');
  expect(await pi.refused('/review auth', '--command')).toMatchObject({ hint: 'It has /compact.' });
  expect(await pi.refused('--model', 's2')).toMatchObject({ message: expect.stringContaining('your default') });
  expect(await pi.send('/compact', '--command')).toMatchObject({ status: 'idle', context: null });
  expect([pi.model.served.at(-1).kind, pi.defaultModel()]).toEqual(['compaction', 's1']);
});
