import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { read, write } from '../support/world';
import { askingStep, makeFleet, step } from './conformance';

const DOT = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const PLAN = { say: '<proposed_plan>\n# Tidy up\n</proposed_plan>' };
/** As it starts with this one, Codex would offer a newer one. */
const OTHER_MODEL = 'gpt-5.6-sol';

async function makeCodex(mode: string) {
  const fleet = await makeFleet('codex', mode);
  write(fleet.home, {
    '.codex/skills/greet/SKILL.md': '---\nname: greet\ndescription: Greets\n---\nSay the-greeting.',
  });
  write(fleet.base, { 'dot.png': Buffer.from(DOT, 'base64') });
  const last = () => JSON.parse(fleet.lastRequest().raw);
  return {
    ...fleet,
    last,
    count: (word: string) => fleet.lastRequest().raw.split(word).length - 1,
    /** The mode that the model was last told of. */
    told: () =>
      fleet
        .lastRequest()
        .raw.match(/(?<=<collaboration_mode># )(Plan|Collaboration Mode: \w+)/g)
        ?.at(-1),
    async send(...args: string[]) {
      await fleet.json('send', 'a', ...args);
      await fleet.settle('a');
      return fleet.agent('a');
    },
    async question() {
      await fleet.becomes('a', 'waiting');
      return (await fleet.json('answer', 'a')).question;
    },
  };
}

test('Codex in a pane takes commands, images, modes and models, and its plans and questions are answered', async () => {
  const codex = await makeCodex('pane');
  const { send, json, count } = codex;
  const config = read(codex.home, '.codex/config.toml');
  const screen = () => codex.terminal.screen(codex.terminal.paneOf('a'));

  // It starts in plan mode, with an image and a text that only looks like commands.
  const first = script('/status\t$greet', { ...PLAN, quota: [40, 10] }).replace('SCRIPT', '\nSCRIPT');
  await codex.spawn('a', first, ['--mode', 'plan', '--image', 'dot.png'], ['-s', 'workspace-write', '--search']);
  expect(await codex.question()).toMatchObject({ kind: 'plan', text: expect.stringContaining('Tidy up') });
  expect(codex.lastRequest().prompts.join()).toContain(first);
  expect([codex.told(), count('the-greeting'), count('data:image/')]).toEqual(['Plan', 0, 1]);
  await expect.poll(screen).toContain('Implement this plan?');
  expect(await json('status')).toMatchObject({
    agents: [{ status: 'waiting', mode: 'plan', context: { used: 1100 } }],
    quotas: [{ usedPercent: 40 }, { usedPercent: 10 }],
  });

  // A plan that is declined leaves it planning, and one that is approved sets the mode.
  await json('answer', 'a', 'deny');
  expect(await codex.settle('a')).toMatchObject({ status: 'idle' });
  expect(screen()).not.toContain('Implement this plan?');
  expect(await send(script('Again.', PLAN))).toMatchObject({ status: 'waiting', mode: 'plan' });
  await json('answer', 'a', 'ask');
  await codex.settle('a');
  expect(await codex.agent('a')).toMatchObject({ status: 'idle', mode: 'ask' });
  expect([codex.told(), codex.lastRequest().prompts.at(-1)]).toEqual([
    'Collaboration Mode: Default',
    'Implement the plan.',
  ]);
  expect(screen()).not.toContain('Implement this plan?');

  // "Always" holds for the next patch to that file, and the next such command.
  const patch = (change: string) => ({ tool: 'apply_patch', input: `*** Begin Patch\n${change}\n*** End Patch` });
  const edit = (from: string, to: string) => patch(`*** Update File: a.txt\n@@\n-${from}\n+${to}`);
  const touch = (file: string) => ({
    tool: 'exec_command',
    input: {
      cmd: `touch ${file}`,
      login: false,
      sandbox_permissions: 'require_escalated',
      justification: 'May I?',
      prefix_rule: ['touch'],
    },
  });
  await json('send', 'a', script('Edit.', edit('one', 'two'), edit('two', 'three'), touch('x'), touch('y')));
  expect((await codex.question()).always.allows).toMatch(/patches to .*a\.txt$/);
  await json('answer', 'a', 'always');
  expect((await codex.question()).always).toMatchObject({
    allows: expect.stringContaining('`touch`'),
    lasts: expect.stringContaining('every repo'),
  });
  await json('answer', 'a', 'always');
  expect(await codex.settle('a')).toMatchObject({ status: 'idle' });
  expect([read(codex.tree('a'), 'a.txt'), codex.has('a', 'y')]).toEqual(['three\n', true]);
  expect(read(codex.home, '.codex/rules/default.rules')).toContain('"touch"');

  // Questions that it does not wait for stay open after its turn.
  const questions = [{ title: 'Which store?', options: ['Redis', 'Postgres'] }];
  const asides = [
    { tool: 'request_user_input_async', input: { questions } },
    { tool: 'send_message_to_user_async', input: { message: 'Which port?' } },
  ];
  await json('send', 'a', script('Ask.', ...asides, { say: 'Asked both.' }));
  await expect.poll(() => codex.events('a').findLast(({ reply }) => reply)?.reply).toBe('Asked both.');
  expect(await codex.question()).toMatchObject({ kind: 'choice', choices: ['Redis', 'Postgres'] });
  await json('answer', 'a', 'postgres');
  await expect.poll(() => codex.lastRequest().prompts).toContain('> Which store?\n\nPostgres');
  expect(await codex.question()).toMatchObject({ kind: 'text', text: 'Which port?' });
  await json('answer', 'a', '5432');
  await expect.poll(() => codex.lastRequest().raw).toMatch(/Which port\?\W+n\W+n5432/);
  await codex.becomes('a', 'idle');

  // The answer to a subagent leaves no dialog in the pane either.
  await json(
    'send',
    'a',
    script('Hand over.', {
      tool: 'spawn_agent',
      input: { task_name: 'help', message: script('Help.', askingStep('codex')) },
    }),
  );
  await expect.poll(screen).toContain('to open thread');
  expect(await codex.question()).toMatchObject({ kind: 'permission' });
  await json('answer', 'a', 'deny');
  await expect.poll(screen).not.toContain('to open thread');
  await codex.becomes('a', 'idle');

  // A skill runs only as a command.
  await send('/greet Ann', '--command');
  expect([count('the-greeting'), codex.lastRequest().prompts]).toEqual([1, expect.arrayContaining(['$greet Ann'])]);
  expect(await send('/compact', '--command')).toMatchObject({ status: 'idle', context: null });
  expect(codex.model.served.at(-1).kind).toBe('compaction');

  // A rollback and /clear keep the channel, the mode and the model.
  expect(await send('--model', OTHER_MODEL)).toMatchObject({ status: 'idle', model: OTHER_MODEL });
  await json('rollback', 'a', '0', '--yes');
  expect(await send('!\tResumed.')).toMatchObject({ status: 'idle', mode: 'ask', model: OTHER_MODEL });
  expect(codex.lastRequest().prompts).toContain('!\tResumed.');
  expect(await send('/clear', '--command')).toMatchObject({ status: 'idle', mode: 'ask', context: null });
  await send(script('?\tCleared.', step('one')));
  expect([count('Resumed.'), count('?\\tCleared.'), codex.last().model, codex.has('a', 'one.txt')]).toEqual([
    0,
    1,
    OTHER_MODEL,
    false,
  ]);
  expect(await send(script('Write.', step('one')), '--mode', 'edit')).toMatchObject({ mode: 'edit' });
  expect(codex.has('a', 'one.txt')).toBe(true);
  expect(read(codex.home, '.codex/config.toml')).toContain(config);
  expect(read(codex.home, '.codex/config.toml')).not.toMatch(/^(model|sandbox_mode) /m);
});

test('a headless Codex takes commands, images, modes and models', async () => {
  const codex = await makeCodex('headless');
  const { send, json, count } = codex;
  const escalated = { ...askingStep('codex', step('one')), quota: [40, 10] };
  const first = script('Plan $greet.', step('one'), escalated);
  await codex.spawn('a', first, ['--mode', 'plan', '--image', 'dot.png'], ['-c', 'approvals_reviewer=auto_review']);
  await codex.settle('a');
  expect(await json('status')).toMatchObject({
    agents: [{ status: 'done', mode: 'plan', context: { used: 1100 } }],
    quotas: [
      { window: '5h', usedPercent: 40 },
      { window: '7d', usedPercent: 10 },
    ],
  });
  expect([codex.told(), count('the-greeting'), count('data:image/'), codex.has('a', 'one.txt')]).toEqual([
    'Plan',
    0,
    1,
    false,
  ]);

  const flags = ['--command', '--mode', 'edit', '--model', OTHER_MODEL, '--image', 'dot.png'];
  expect(await send(script('/greet', step('one')), ...flags)).toMatchObject({ mode: 'edit', model: OTHER_MODEL });
  expect([codex.told(), count('the-greeting'), count('data:image/'), codex.has('a', 'one.txt')]).toEqual([
    'Collaboration Mode: Default',
    1,
    2,
    true,
  ]);

  expect(await codex.refusal(['send', 'a', '/compact briefly', '--command'])).toMatchObject({ code: 'not_supported' });
  expect(await send('/compact', '--command')).toMatchObject({ status: 'done', context: null });
  await send(`Go on with [$this](${codex.home}/.codex/skills/greet/SKILL.md).`);
  expect([count('The work so far'), count('did-one'), count('the-greeting')]).toEqual([1, 0, 0]);

  // Any sandbox would take the place of the user's own profile.
  const locked = `[permissions.locked]\nextends = ":workspace"\nfilesystem = { "${codex.base}/secret" = "deny" }\n`;
  const config = `default_permissions = "locked"\n${read(codex.home, '.codex/config.toml')}\n${locked}`;
  write(codex.base, { 'secret/key': 'the-key', 'home/.codex/config.toml': config });
  expect(await codex.refusal(['send', 'a', '--mode', 'ask'])).toMatchObject({ code: 'not_supported' });
  expect(await send(script('Read.', `cat ${codex.base}/secret/key`))).toMatchObject({ mode: 'locked' });
  expect([count('Permission denied'), count('the-key')]).toEqual([1, 0]);
});

test.each(['headless', 'pane'])('a conversation goes on in Codex with the provider that is named, %s', async (mode) => {
  const codex = await makeCodex(mode);
  codex.env.CODEX_OSS_BASE_URL = `${codex.model.url}/ollama/v1`;
  const provider = `name = "other"\nbase_url = "${codex.model.url}/v1"\nenv_key = "SCRIPTED_KEY"\nwire_api = "responses"`;
  const profile = `model_provider = "other"\ndeveloper_instructions = "Be profiled."\n[model_providers.other]\n${provider}\n`;
  write(codex.home, { '.codex/other.config.toml': profile });
  await codex.json('spawn', 'old', script('Begin.', step('one')), '--harness', 'pi', '--target', codex.project);
  await codex.settle('old');
  await codex.json(
    'branch',
    'old',
    'a',
    '--harness',
    'codex',
    '--yes',
    '--',
    '-p',
    'other',
    '-s',
    'workspace-write',
    '--add-dir',
    codex.project,
  );
  await codex.send(script('/\tGo on.', `touch ${codex.project}/added`));
  expect([codex.shown(), codex.count('Be profiled.'), codex.count('/\\tGo on.')]).toEqual([['one'], 1, 1]);
  expect(existsSync(join(codex.project, 'added'))).toBe(true);

  // A branch's arguments go before those of its source.
  const byFlag = ['-c', 'model_provider=ollama', '-m', 'local', '-s', 'read-only'];
  for (const [name, args, model] of [
    ['b', byFlag, 'local'],
    ['c', ['--oss', '--local-provider', 'ollama', '-s', 'read-only'], 'gpt-oss:20b'],
  ] as const) {
    await codex.json('branch', 'a', name, '--yes', '--prompt', `On in ${name}.`, '--', ...args);
    await codex.settle(name);
    expect(await codex.agent(name)).toMatchObject({ mode: 'ask', model });
    expect(codex.lastRequest()).toMatchObject({ path: '/ollama/v1/responses' });
    expect([codex.shown(), codex.lastRequest().prompts.at(-1)]).toEqual([['one'], `On in ${name}.`]);
    // Codex has written to the profile meanwhile, which must not cost it its server.
    expect(existsSync(join(codex.dir(name), '.git/mission-control/codex.sock'))).toBe(mode === 'pane');
  }
});
