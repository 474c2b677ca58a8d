import { expect, test } from 'vitest';
import { endRunsAfter } from '../pipeline/project';
import { makeWorld, write } from '../support/world';

test('a loop says when it ends, --for moves that, and a filter that names no agent is warned of', async () => {
  const world = makeWorld();
  endRunsAfter(world);
  await world.record('nobody', [{ event: 'turn_end' }]);
  const add = (...flags: string[]) => world.json(['loop', 'add', 'nobody', 'Go', ...flags]);
  const nightly = ['--cron', '0 3 * * *', '--max-fires', '365'];
  expect((await add(...nightly)).message).toMatch(/ends after 7d, on \d{4}-.*before it has fired 365 times.*--for/);
  const { message, createdAt, expiresAt } = await add(...nightly, '--for', '366d');
  expect([message.includes('before it has'), expiresAt - createdAt]).toEqual([false, 366 * 86_400_000]);
  expect((await add('--on', 'agent_end:nobdy')).message).toMatch(/no agent nobdy.*nearest is nobody/);
});

test('a stopped agent lets go of its claim', async () => {
  const world = makeWorld();
  await world.json(['spawn', 'a', 'Work', '--harness', 'demo', '--headless']);
  await world.json(['task', 'add', 'Sweep', '--scope', 'project']);
  await world.json(['task', 'claim', '1', '--agent', 'a']);
  await world.json(['stop', 'a']);
  expect(await world.json(['task', 'show', '1'])).toMatchObject({ status: 'pending', claimedBy: null });
});

test('a config may have comments, in UTF-16 too, and a mistyped harness is refused with the nearest name', async () => {
  const world = makeWorld();
  const text = '\ufeff{\r\n  // Mine\r\n  "args": { "Claude": ["-x"], },\r\n}';
  write(world.workspace, { 'config.json': Buffer.from(text, 'utf16le') });
  expect((await world.json(['config'])).values.args).toEqual({ claude: ['-x'] });
  world.configure({ args: { 'claude-code': [] } });
  for (const args of [['config'], ['spawn', 'a', 'Work', '--harness', 'demo']])
    expect((await world.refusal(args)).message).toMatch(/args\.claude-code.*nearest is claude/);
});
