import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { read, write } from '../support/world';
import { HELD, makeFleet, PNG, step } from './conformance';

const AWKWARD = '/clear\tnot a command, nor @secret.txt a file \n';
const PLANNING = 'Plan mode is active';

async function makeClaude(mode: string) {
  const fleet = await makeFleet('claude', mode);
  Object.assign(fleet.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'made-up' });
  const settings = JSON.stringify({ statusLine: { type: 'command', command: 'echo my own line' } });
  write(fleet.home, { '.claude/settings.json': settings, '.claude/commands/greet.md': 'Say hello to $ARGUMENTS.' });
  write(fleet.base, { 'a dot.png': Buffer.from(PNG, 'base64'), 'secret.txt': 'hush-hush' });
  const body = () => JSON.parse(fleet.lastRequest().raw);
  return {
    ...fleet,
    image: join(fleet.base, 'a dot.png'),
    awkward: AWKWARD.replace('secret.txt', join(fleet.base, 'secret.txt')),
    body,
    /** The blocks of the last message that the model got from its user. */
    said() {
      const { content } = body().messages.findLast(({ role }) => role === 'user');
      return typeof content === 'string' ? [content] : content.map(({ text, type }) => text ?? type);
    },
    async send(...args: string[]) {
      await fleet.json('send', 'a', ...args);
      return fleet.settle('a');
    },
    refusal: async (...args: string[]) => (await fleet.run(['send', ...args], { env: fleet.terminal?.env })).stderr,
    hasKeptSettings: () => read(fleet.home, '.claude/settings.json') === settings,
  };
}

test('Claude Code in a pane is driven through our mod, and keeps its draft', async () => {
  const claude = await makeClaude('pane');
  const { tmux, sees, paneOf } = claude.terminal;
  const hasDraft = () => sees(/^❯\smy draft$/m, paneOf('a'));

  // The first prompt is exact, and the model is told that it is to plan.
  await claude.spawn('a', claude.awkward, ['--mode', 'plan', '--image', claude.image], []);
  expect(await claude.settle('a')).toMatchObject({ status: 'idle', turns: 1, mode: 'plan', context: { used: 1000 } });
  expect(claude.said().at(-1)).toBe(claude.awkward);
  expect(claude.said()).toContain('image');
  expect(claude.lastRequest().raw).toContain(PLANNING);
  expect(claude.lastRequest().raw).not.toContain('hush-hush');
  await sees('my own line', paneOf('a'));
  tmux('send-keys', '-t', paneOf('a'), '-l', 'my draft');
  await hasDraft();

  // Later ones too, and they are the user's.
  await claude.send('!ls\tnow', '--image', claude.image);
  expect(claude.said().at(-1)).toBe('!ls\tnow');
  expect(claude.said()).toContain('image');
  const shown = JSON.stringify(await claude.json('show', 'a', '1'));
  expect(shown).toContain('"role":"user","text":"!ls\\tnow\\n[image/png]"');
  expect(shown).not.toContain('system-reminder');

  // What it asks during a plan can be answered, and an interruption keeps its process.
  const { pid } = await claude.agent('a');
  await claude.json('send', 'a', script('Try.', HELD));
  await expect.poll(claude.watch('a')).toMatchObject({ status: 'waiting', question: { kind: 'permission' } });
  await claude.json('answer', 'a', 'allow');
  await claude.isHeld('a');
  expect(await claude.send('/stop\tthat', '--interrupt')).toMatchObject({ status: 'idle', pid, waitsFor: [] });
  expect(claude.said().at(-1)).toBe('/stop\tthat');
  await hasDraft();

  // So does one while the model has yet to answer.
  await claude.json('send', 'a', script('Slow.', { hangs: true }));
  await expect.poll(() => claude.lastRequest().raw).toContain('Slow.');
  expect(await claude.send(script('Never mind.'), '--interrupt')).toMatchObject({ status: 'idle', pid });
  await hasDraft();

  // Its mode and model change, alone or with a message.
  expect(await claude.send('--mode', 'edit')).toMatchObject({ status: 'idle', mode: 'edit' });
  const changed = await claude.send(script('On.', { say: 'Fine.', quota: [41, 7] }), '--model', 'sonnet');
  expect(changed).toMatchObject({ status: 'idle', mode: 'edit', model: expect.stringContaining('sonnet') });
  expect(claude.body().model).toContain('sonnet');
  expect(claude.lastRequest().raw).toContain('Never mind.');
  expect((await claude.json('status')).quotas).toMatchObject([
    { harness: 'claude', window: '5h', usedPercent: 41, resetsAt: expect.anything() },
    { harness: 'claude', window: '7d', usedPercent: 7 },
  ]);
  await hasDraft();

  // Commands run, and one that fails says so.
  await claude.send('/greet Ada', '--command');
  expect(claude.lastRequest().raw).toContain('Say hello to Ada.');
  await claude.json('send', 'a', script('Slow again.', { hangs: true }));
  await expect.poll(() => claude.lastRequest().raw).toContain('Slow again.');
  tmux('send-keys', '-t', paneOf('a'), 'Escape');
  await claude.becomes('a', 'idle');
  await hasDraft();
  expect(await claude.send('/compact', '--command')).toMatchObject({ status: 'idle', context: null });
  expect(claude.model.served.at(-1).kind).toBe('compaction');
  expect(await claude.send('/clear', '--command')).toMatchObject({ status: 'idle' });
  await claude.refusal('a', '/compact', '--command');
  await claude.becomes('a', 'error');
  await claude.send('Afresh.');
  expect(claude.lastRequest().raw).not.toContain('Say hello to Ada.');
  expect(claude.lastRequest().raw).toContain('skills are available');
  expect(await claude.refusal('a', '/config', '--command')).toContain('no command /config');
  expect(await claude.refusal('a', '--model', 'nonsense')).toContain('sonnet');

  // What the user changes in the pane shows.
  tmux('send-keys', '-t', paneOf('a'), 'BTab');
  await expect.poll(claude.watch('a')).toMatchObject({ mode: 'plan' });
  await hasDraft();
  expect(claude.hasKeptSettings()).toBe(true);
});

test('a headless Claude Code takes exact texts, images, commands, a mode and a model', async () => {
  const claude = await makeClaude('headless');
  await claude.spawn('a', '/greet Ada', ['--command', '--mode', 'edit'], ['--permission-mode', 'plan']);
  expect(await claude.settle('a')).toMatchObject({ status: 'done', mode: 'edit', context: { used: 1000 } });
  expect(claude.lastRequest().raw).toContain('Say hello to Ada.');

  const text = `${claude.awkward}${script('', { say: 'Fine.', quota: [12, 3] })}`;
  expect(await claude.send(text, '--image', claude.image, '--mode', 'plan', '--model', 'opus')).toMatchObject({
    status: 'done',
    mode: 'plan',
  });
  expect(claude.said()).toEqual(expect.arrayContaining([`${text}\n`, 'image']));
  expect(claude.body().model).toContain('opus');
  expect(claude.lastRequest().raw).toContain(PLANNING);
  expect(claude.lastRequest().raw).not.toContain('hush-hush');
  expect((await claude.json('status')).quotas).toMatchObject([{ usedPercent: 12 }, { usedPercent: 3 }]);

  expect(await claude.send('/compact', '--command')).toMatchObject({ status: 'done', context: null });
  expect(claude.model.served.at(-1).kind).toBe('compaction');
  expect(claude.hasKeptSettings()).toBe(true);
});

test('after setup, a Claude Code that is started by hand has our mod too', async () => {
  const claude = await makeClaude('pane');
  await claude.json('setup', 'claude', '--here', '--yes');
  claude.terminal.tmux('setenv', '-g', 'PI_AGENT_NAME', 'a');
  claude.byHand('First.');
  await expect.poll(claude.watch('a')).toMatchObject({ status: 'idle', turns: 1, context: { used: 1000 } });
  await claude.send(claude.awkward);
  expect(claude.said()).toEqual([claude.awkward]);
  expect(await claude.refusal('a', '--mode', 'plan')).toContain('started by hand');
  await claude.json('setup', '--remove', '--yes');
  expect(claude.hasKeptSettings()).toBe(true);
});

test('without mods, a text is typed, and what typing cannot give is refused', async () => {
  const claude = await makeClaude('pane');
  claude.withoutMods();
  await claude.spawn('a', 'update');
  expect(await claude.settle('a')).toMatchObject({ status: 'idle', turns: 1 });
  expect(claude.said().at(-1)).toBe('update');
  expect(await claude.refusal('a', 'Look.', '--image', claude.image)).toContain('only text');
  await claude.json('send', 'a', '/clear');
  await expect.poll(claude.watch('a')).toMatchObject({ status: 'error', turns: 1 });
  await claude.send(script('Go.', step('one')));
  expect(claude.has('a', 'one.txt')).toBe(true);
});

test('a lone word that would end Claude Code in a pane reaches the model', async () => {
  const claude = await makeClaude('pane');
  await claude.spawn('a', ':q');
  expect(await claude.settle('a')).toMatchObject({ status: 'idle', turns: 1 });
  expect(claude.said().at(-1)).toBe(':q');
  expect(await claude.send('exit')).toMatchObject({ status: 'idle', turns: 2 });
  expect(claude.said().at(-1)).toBe('exit');
});

test('messages wait behind a pasted draft, and each arrives once after it', async () => {
  const claude = await makeClaude('pane');
  const { tmux, sees, paneOf } = claude.terminal;
  await claude.spawn('a', script('Slow.', { hangs: true }));
  await expect.poll(() => claude.lastRequest()?.raw).toContain('Slow.');
  tmux('send-keys', '-t', paneOf('a'), 'Escape');
  await claude.becomes('a', 'idle');
  tmux('set-buffer', `${script('Pasted.')}${'\nline'.repeat(30)}`);
  tmux('paste-buffer', '-p', '-t', paneOf('a'));
  await sees('[Pasted text', paneOf('a'));

  await claude.json('send', 'a', 'Mine one.');
  await claude.json('send', 'a', 'Mine two.');
  await expect.poll(claude.watch('a')).toMatchObject({ queued: 1 });
  tmux('send-keys', '-t', paneOf('a'), 'Enter');
  await expect.poll(() => claude.said().at(-1)).toBe('Mine two.');
  await claude.settle('a');
  const prompts = (await claude.turns('a')).map(({ prompt }) => prompt).slice(-3);
  expect(prompts).toEqual([expect.stringContaining('Pasted.'), 'Mine one.', 'Mine two.']);
  expect(claude.lastRequest().raw.match(/Mine (one|two)/g)).toEqual(['Mine one', 'Mine two']);
});

test('the context is measured against the window at which the user has it compact', async () => {
  const claude = await makeClaude('pane');
  write(claude.home, { '.claude/settings.json': JSON.stringify({ autoCompactWindow: 150_000 }) });
  await claude.spawn('a', 'Hello.');
  await expect.poll(claude.watch('a')).toMatchObject({ status: 'idle', context: { used: 1000, size: 150_000 } });
});

test('a change of model keeps the auto mode that the user chose in the pane', async () => {
  const claude = await makeClaude('pane');
  const { tmux, paneOf } = claude.terminal;
  await claude.spawn('a', 'Hello.', [], ['--permission-mode', 'acceptEdits']);
  await claude.settle('a');
  for (const mode of ['plan', 'auto']) {
    tmux('send-keys', '-t', paneOf('a'), 'BTab');
    await expect.poll(claude.watch('a')).toMatchObject({ mode });
  }
  expect(await claude.send('On.', '--model', 'opus')).toMatchObject({ status: 'idle', mode: 'auto' });
});
