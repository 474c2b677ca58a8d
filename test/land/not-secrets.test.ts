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
