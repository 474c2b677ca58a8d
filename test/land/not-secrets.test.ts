import { expect, test } from 'vitest';
import { oneAgent } from './support';

const EXAMPLE = 'API_KEY=changeme\n';
const RULES = { '.gitignore': '.env\n.env.local\nnode_modules/\n', '.worktreeinclude': '.env\n.env.local\n' };

type One = Awaited<ReturnType<typeof oneAgent>>;

async function expectLanded({ land, user }: One, path: string, text: string) {
  expect((await land()).warnings).toEqual([]);
  expect(`${user(`git show HEAD:${path}`)}\n`).toBe(text);
}

test.each([
  ['.env.example', 'cp web/.env.example web/.env', 'cp -r web site'],
  ['.env.development', 'echo KEY=swordfish > web/.env.local', 'git mv web site'],
  ['.npmrc', '', 'git mv web site'],
])("a package's tracked %s lands in its new place, and its secrets do not", async (name, before, line) => {
  const one = await oneAgent({ files: { ...RULES, [`web/${name}`]: EXAMPLE }, before });
  one.a.turn('mkdir web/node_modules; touch web/node_modules/x');
  await one.a.act('checkpoint');
  one.a.turn(line);
  await expectLanded(one, `site/${name}`, EXAMPLE);
  expect(one.user('git ls-files site')).toBe(`site/${name}`);
});

test.each([
  ['rm', (one: One) => one.a.turn('rm .env.example')],
  ['a rollback', (one: One) => one.a.act('rollback', { turn: '0' })],
])('a clean example lands where %s has removed a copy of the secret', async (_, remove) => {
  const one = await oneAgent({ files: RULES, before: 'echo API_KEY=swordfish > .env' });
  one.a.turn('true');
  one.a.turn('cp .env .env.example');
  await remove(one);
  one.a.turn('echo API_KEY=changeme > .env.example');
  await expectLanded(one, '.env.example', EXAMPLE);
});

async function agentThatIgnoredTrackedFile() {
  const one = await oneAgent({ files: { '.env.development': EXAMPLE } });
  one.a.turn('true');
  one.a.turn('git rm -q --cached .env.development; echo .env.development > .gitignore');
  return one;
}

test("an edit of the project's file lands though git ignored it for a while", async () => {
  const one = await agentThatIgnoredTrackedFile();
  await one.a.act('rollback', { turn: '0' });
  one.a.turn('echo PORT=1 >> .env.development');
  await expectLanded(one, '.env.development', `${EXAMPLE}PORT=1\n`);
});

test('a key that the user put into it meanwhile does not land', async () => {
  const { a, land, user } = await agentThatIgnoredTrackedFile();
  a.sh('echo API_KEY=swordfish > .env.development');
  await a.act('checkpoint');
  a.turn('rm .gitignore; git add -A; echo new > g');
  await land();
  expect(user('git log -p')).not.toContain('swordfish');
});

test('an edit of an ignored file lands once the project has committed that file', async () => {
  const one = await oneAgent({ files: { '.gitignore': '.npmrc\n' } });
  one.a.turn('echo a=b > .npmrc');
  one.user('echo a=b > .npmrc; : > .gitignore; git add -A; git commit -qm Share');
  one.a.turn('git merge -q main; echo c=d >> .npmrc');
  await expectLanded(one, '.npmrc', 'a=b\nc=d\n');
});

test('a new example from which the agent made .env lands after a rollback was undone', async () => {
  const one = await oneAgent({ files: RULES });
  one.a.turn('true');
  one.a.turn('echo API_KEY=changeme > .env.example; cp .env.example .env');
  await one.a.act('rollback', { turn: '0' });
  await one.a.act('undo');
  await expectLanded(one, '.env.example', EXAMPLE);
});
