import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { read, write } from '../support/world';
import { makeFleet, step } from './conformance';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const KEY = 'key-that-stays-in-opencode';
const SETTINGS = '.config/opencode/opencode.json';
const MEMORY = '.local/state/opencode/model.json';
const PLANNING = /Plan mode (is )?active/i;
const PROPOSING = { tool: 'plan_exit', input: {} };
const ODD = '/greet\tyou @a.txt !`touch ran`  ';

const writing = (name: string) => ({ tool: 'write', input: { filePath: `${name}.txt`, content: name } });
const delegating = (agent: string) => ({
  tool: 'task',
  input: { description: 'Write', subagent_type: agent, prompt: script('Write.', writing(agent)) },
});

/** A user with a second model that takes no images, three commands and a skill. */
async function makeUser(mode: string, more = {}) {
  const fleet = await makeFleet('opencode', mode);
  const settings = { ...JSON.parse(read(fleet.home, SETTINGS)), ...more };
  const { models, options } = settings.provider.scripted;
  options.apiKey = KEY;
  models.blind = { cost: models.s1.cost, limit: { context: 50_000, output: 8000 }, variants: { deep: {} } };
  write(fleet.home, {
    [SETTINGS]: JSON.stringify(settings),
    '.config/opencode/command/greet.md': '---\ndescription: Greets\n---\nSay hello to $ARGUMENTS.',
    '.config/opencode/command/once.md': '---\nmodel: scripted/blind\n---\nJust this time.',
    '.config/opencode/command/apart.md': '---\nsubtask: true\nagent: general\n---\n$ARGUMENTS',
    '.config/opencode/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies\n---\nSweep the floor.',
  });
  write(fleet.base, { 'shot.png': Buffer.from(PNG, 'base64') });
  return {
    ...fleet,
    image: ['--image', join(fleet.base, 'shot.png')],
    async send(...args: string[]) {
      await fleet.json('send', 'a', ...args);
      return fleet.settle('a');
    },
    lastPrompt: () => fleet.lastRequest().prompts.at(-1),
    lastModel: () => fleet.model.served.at(-1).model,
  };
}

test('OpenCode in a pane takes commands, modes, models and images, and its terminal follows', async () => {
  const user = await makeUser('pane', { permission: { '*': 'allow', edit: { '*.lock': 'deny' } } });
  const { send, lastPrompt, lastModel, terminal } = user;
  const memory = { recent: [{ providerID: 'scripted', modelID: 's1' }], variant: { 'scripted/blind': 'deep' } };
  write(user.home, { [MEMORY]: JSON.stringify(memory) });
  const settings = read(user.home, SETTINGS);
  user.env.OPENCODE_EXPERIMENTAL_PLAN_MODE = '1';
  user.env.MISSION_CONTROL_LOG = join(user.workspace, 'debug.log');

  // A plan changes nothing, although the user's rule for everything would let it.
  const attempts = script('Plan.', { calls: [writing('early'), delegating('general'), delegating('explore')] });
  await user.spawn('a', attempts, ['--mode', 'plan', '--model', 'scripted/blind']);
  const context = { used: 1100, size: 50_000 };
  expect(await user.settle('a')).toMatchObject({ mode: 'plan', model: 'scripted/blind', context });
  expect(['early', 'general', 'explore'].filter((name) => user.has('a', `${name}.txt`))).toEqual([]);
  const pane = terminal.paneOf('a');
  await terminal.sees(/Plan · blind/, pane);

  // What it cannot take is refused.
  expect((await user.refusal(['send', 'a', 'Look.', ...user.image])).hint).toContain('scripted/s1');
  expect(await user.refusal(['send', 'a', '--model', 's1'])).toMatchObject({ code: 'no_such_model' });
  expect(await user.refusal(['send', 'a', '/compact well', '--command'])).toMatchObject({ code: 'not_supported' });

  // A plan is shown and approved, and the terminal keeps the model.
  const plan = user.lastRequest().raw.match(/[^ ]+\/plans\/[\w-]+\.md/)[0];
  const planned = { tool: 'write', input: { filePath: plan, content: 'First this, then that.' } };
  expect(await send(script('Propose.', planned, PROPOSING), '--model', 'scripted/s1')).toMatchObject({
    question: { kind: 'plan', text: 'First this, then that.', choices: ['allow', 'edit', 'ask', 'deny'] },
  });
  await user.json('answer', 'a', 'allow');
  expect(await user.settle('a')).toMatchObject({ status: 'idle', mode: 'edit' });
  await terminal.sees(/┃ +Build · s1/, pane);
  await send('Once more.', '--model', 'scripted/blind');

  // A prompt that is typed in the pane keeps the new mode and model, and a draft there survives the change.
  terminal.tmux('send-keys', '-t', pane, '-l', 'Begun');
  await terminal.sees('Begun', pane);
  const chosenElsewhere = JSON.stringify({ ...memory, favorite: memory.recent });
  write(user.home, { [MEMORY]: chosenElsewhere });
  const switched = await send('--mode', 'ask', '--model', 'scripted/s1');
  expect(switched).toMatchObject({ mode: 'ask', model: 'scripted/s1', context: null });
  expect(read(user.home, MEMORY), 'what another OpenCode remembers').toBe(chosenElsewhere);
  await user.enter(pane, ` ${script('and typed.', writing('one'), writing('two'))}`);
  await user.becomes('a', 'waiting');
  expect([lastModel(), lastPrompt()]).toEqual(['s1', expect.stringMatching(/^Begun and typed/)]);
  expect(user.lastRequest().raw).not.toContain('Switched to');

  // "Always" holds for the next edit too, but not in a plan.
  expect((await user.agent('a')).question.always.allows).toBe('every edit, even if your settings deny it');
  await user.json('answer', 'a', 'always');
  expect(await user.settle('a')).toMatchObject({ status: 'idle' });
  expect(await send(script('Think.', writing('three'), PROPOSING), '--mode', 'plan')).toMatchObject({ mode: 'plan' });
  expect(['one', 'two', 'three'].map((name) => user.has('a', `${name}.txt`))).toEqual([true, true, false]);

  // A plan goes on in the mode that its answer names.
  await user.json('answer', 'a', 'ask', '--message', script('Briefly.', writing('three')));
  expect(await user.settle('a')).toMatchObject({ mode: 'ask', question: { tool: 'write' } });
  await user.json('answer', 'a', 'allow');
  await user.settle('a');

  // Text stays text, and commands and skills run.
  await send(ODD, '--mode', 'edit');
  expect(lastPrompt()).toBe(ODD);
  await send('/greet the world', '--command', ...user.image);
  expect(lastPrompt()).toContain('Say hello to the world.');
  expect(user.lastRequest().raw).toContain(`data:image/png;base64,${PNG}`);
  expect(await send('/once', '--command')).toMatchObject({ model: 'scripted/s1', context: { size: 200_000 } });
  expect(lastModel()).toBe('blind');
  await send('/tidy', '--command');
  expect([lastModel(), lastPrompt()]).toEqual(['s1', expect.stringContaining('Sweep the floor.')]);

  // A command's subagent works in a whole turn.
  await send(`/apart ${script('Apart.', step('four'))}`, '--command');
  expect((await user.turns('a')).at(-2)).toMatchObject({ files: ['four.txt'], endedAt: expect.any(Number) });

  expect(await send('/compact', '--command')).toMatchObject({ status: 'idle', context: null });
  await send('Next.');
  expect(user.lastRequest().raw).toContain('The work so far.');
  expect(await send('/clear', '--command')).toMatchObject({ status: 'idle', context: null });
  await user.enter(pane, 'Afresh.');
  await expect.poll(() => user.lastRequest().prompts).toEqual(['Afresh.']);
  await user.settle('a');

  // Nothing of the user's has changed, and the key is nowhere in the record.
  expect(read(user.home, SETTINGS)).toBe(settings);
  expect(JSON.parse(read(user.home, MEMORY))).toMatchObject(memory);
  expect(await user.exec(['grep', '-rl', KEY, user.workspace])).toMatchObject({ code: 1, stdout: '' });
  expect((await user.json('status')).quotas).toEqual([]);
});

test('a headless OpenCode takes commands, modes and images, and text stays text', async () => {
  const user = await makeUser('headless', { permission: { edit: 'ask' } });
  const { send, lastPrompt } = user;

  await user.spawn('a', '/greet "all"  of you', ['--command', '--mode', 'plan', ...user.image]);
  expect(await user.settle('a')).toMatchObject({ status: 'done', mode: 'plan', context: { size: 200_000 } });
  expect(lastPrompt()).toContain('Say hello to "all"  of you.');
  expect(lastPrompt()).toMatch(PLANNING);
  expect(user.lastRequest().raw).toContain(`data:image/png;base64,${PNG}`);

  expect(await send('/compact', '--command')).toMatchObject({ status: 'done', mode: 'plan', context: null, turns: 1 });
  expect(await send(script('Do.', writing('one')), '--mode', 'edit')).toMatchObject({ mode: 'edit', errors: 0 });
  expect(user.lastRequest().raw).toContain('The work so far.');
  expect(user.has('a', 'one.txt')).toBe(true);

  expect(await send('/clear', '--command')).toMatchObject({ status: 'done', context: null });
  expect(await user.refusal(['send', 'a', '/compact', '--command'])).toMatchObject({ code: 'no_conversation' });
  await send(ODD);
  expect(user.lastRequest().prompts).toEqual([ODD]);

  // OpenCode quotes settings that it cannot read: when it is asked for a list, is launched, and imports a cut.
  write(user.home, { [SETTINGS]: read(user.home, SETTINGS).replace('"apiKey"', ',"apiKey"') });
  const said = [(await user.refusal(['send', 'a', '--models'])).message];
  for (const args of [
    ['send', 'a', 'More.'],
    ['retry', 'a', '--yes'],
  ]) {
    await user.run(args);
    await user.run(['wait', 'a']);
    said.push((await user.agent('a')).detail);
    expect(await user.exec(['grep', '-rl', KEY, user.workspace])).toMatchObject({ code: 1, stdout: '' });
  }
  expect(said).toEqual(said.map(() => expect.stringMatching(/cannot read its settings in .+opencode\.json/)));
  expect(said.join()).not.toContain(KEY);
});
