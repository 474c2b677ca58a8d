import { expect, test } from 'vitest';
import { read } from '../support/world';
import { oneAgent } from './support';

const EXAMPLE = 'API_KEY=\nDB_PASSWORD=postgres\n';
const SECRET = 'API_KEY=swordfish\nDB_PASSWORD=postgres\n';

/** The project tracks `.env.example`, and its worktrees get the user's `.env`. */
async function agentWithExample(env = SECRET) {
  const files = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n', '.env.example': EXAMPLE };
  const config = { checks: { test: '! grep swordfish .env.example' } };
  const one = await oneAgent({ files, config, before: `printf '${env}' > .env` });
  return { ...one, landed: () => `${one.user('git show HEAD:.env.example')}\n` };
}

test.each([
  'cp .env .env.example',
  'mv .env .env.example',
  'echo MORE=1 >> .env; cp .env .env.example; git commit -qam Copy',
])('a secret over a tracked file is in no diff and does not land: %s', async (line) => {
  const { a, world, land, landed } = await agentWithExample();
  a.turn(`${line}; echo new > g`);
  a.turn('echo PORT=1 >> .env.example');
  for (const turn of [[], ['0'], ['1']]) {
    const { code, stdout } = await world.run(['diff', 'a', ...turn]);
    expect([code, stdout], `diff ${turn}`).toEqual([0, expect.not.stringContaining('swordfish')]);
  }
  expect((await land()).warnings, 'the landing names it').toEqual([expect.stringContaining('.env.example')]);
  expect(landed()).toBe(EXAMPLE);
});

test('a further copy is no more public for it', async () => {
  const { a, world } = await agentWithExample();
  a.turn('cp .env .env.example');
  a.turn('cp .env env.txt');
  expect((await world.run(['diff', 'a', '1'])).stdout).not.toContain('swordfish');
});

test('the checks see the tracked file as it would land', async () => {
  const { a, passes } = await agentWithExample();
  a.turn('cp .env .env.example');
  expect(await passes()).toBe(true);
});

test('a branch has the tracked file as it was', async () => {
  const { a } = await agentWithExample();
  a.turn('cp .env .env.example');
  const { targets } = await a.act('branch', { name: 'b' });
  expect(read(targets[0], '.env.example')).toBe(EXAMPLE);
});

test('a rollback takes the secret out of the tracked file', async () => {
  const { a } = await agentWithExample();
  a.turn('true');
  a.turn('cp .env .env.example');
  await a.act('rollback', { turn: '0' });
  expect(read(a.cwd, '.env.example')).toBe(EXAMPLE);
});

test('the tracked file lands once the keys are taken out of it', async () => {
  const { a, land, landed } = await agentWithExample();
  a.turn('cp .env .env.example');
  a.turn('sed -i s/swordfish/yours/ .env.example');
  await land();
  expect(landed()).toBe('API_KEY=yours\nDB_PASSWORD=postgres\n');
});

test('a setting that the agent adds to .env, and then to its example, lands', async () => {
  const { a, land, landed } = await agentWithExample(EXAMPLE);
  a.turn('echo TOKEN=changeme >> .env');
  a.turn('echo TOKEN=changeme >> .env.example');
  await land();
  expect(landed()).toBe(`${EXAMPLE}TOKEN=changeme\n`);
});

test("a newer example of the project's is no secret, though .env is a copy of it", async () => {
  const newer = `${EXAMPLE}TOKEN=changeme\n`;
  const { a, user, land, landed } = await agentWithExample(newer);
  user('cp .env .env.example; git commit -qam Newer');
  a.turn('git merge -q main');
  a.turn('echo PORT=1 >> .env.example');
  await land();
  expect(landed()).toBe(`${newer}PORT=1\n`);
});
